"""Read an Overpass reply in JSON, from the server or from a file."""

from typing import Any

import numpy as np

from streetdiff.arrays import offsets_of
from streetdiff.errors import InputError
from streetdiff.settings import Reading
from streetdiff.sources.osm.way_tags import MappedTags
from streetdiff.sources.osm.ways import Nodes, OsmWays, assemble
from streetdiff.sources.raw import RawStreets
from streetdiff.sources.tags import filters


def failure_of(reply: dict[str, Any]) -> str | None:
    """A query that fails midway still gives valid JSON, with part of the data and a remark."""
    remark = str(reply.get("remark", ""))
    return remark if remark.startswith("runtime error") else None


def read_overpass_json(reply: dict[str, Any], reading: Reading) -> RawStreets:
    if failure := failure_of(reply):
        raise InputError(f"This is the reply to a failed query ({failure}). Download it again.")
    try:
        ways, nodes = _elements(reply["elements"], reading.network)
        date = str(reply.get("osm3s", {}).get("timestamp_osm_base", ""))[:10] or None
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise InputError(
            f"This is not a whole Overpass reply ({error!r}). Download ways with their nodes."
        ) from None
    return assemble(OsmWays.join([ways]), Nodes.join([nodes]), MappedTags, reading, date)


def _elements(elements: list[dict[str, Any]], network: str) -> tuple[OsmWays, Nodes]:
    ways = [element for element in elements if element["type"] == "way"]
    places = {e["id"]: (e["lon"], e["lat"]) for e in elements if e["type"] == "node"}
    for way in ways:  # `out geom` puts the positions inside the ways
        for node, place in zip(way["nodes"], way.get("geometry", ()), strict=False):
            if place:
                places[node] = (place["lon"], place["lat"])

    tags = np.fromiter((way.get("tags", {}) for way in ways), object)
    tag = MappedTags(tags)
    every = OsmWays(
        np.array([way["id"] for way in ways], np.int64),
        filters.direction(tag, network),
        np.fromiter((node for way in ways for node in way["nodes"]), np.int64),
        offsets_of(np.array([len(way["nodes"]) for way in ways])),
        tags,
    )
    points = np.array(list(places.values()), float).reshape(len(places), 2)
    return every.take(filters.wanted(tag, network)), Nodes(np.fromiter(places, np.int64), points)
