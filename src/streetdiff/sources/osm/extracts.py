"""Streets from OpenStreetMap files: PBF, and XML plain or compressed.

Each extract is streamed once for its nodes and once for its ways, for all cities together. Memory
follows the cities, not the file.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from itertools import chain, islice
from pathlib import Path

import numpy as np

from streetdiff.arrays import find, owner_of
from streetdiff.errors import InputError
from streetdiff.geometry.earth import Box
from streetdiff.geometry.paths import check_point_count
from streetdiff.settings import Reading
from streetdiff.sources.formats.content import json_head, xml_root
from streetdiff.sources.osm.stream import OsmStream, is_pbf
from streetdiff.sources.osm.way_tags import OplTags
from streetdiff.sources.osm.ways import Nodes, OsmWays, assemble
from streetdiff.sources.raw import RawStreets
from streetdiff.sources.tables import check_file

# Nodes this far outside a box are kept, to tell a way that leaves it from one with a gap.
_GAP_MARGIN_M = 2000
_BATCHES_AHEAD = 30  # of nodes, read on a second core while the ways are read


def is_osm_file(path: Path) -> bool:
    """Whether a file is OpenStreetMap's PBF or XML, or is named so and may be a damaged one."""
    if root := xml_root(path):
        return root in ("osm", "osmchange")
    is_named_so = path.name.lower().endswith((".pbf", ".osm", ".osm.gz", ".osm.bz2"))
    return is_pbf(path) or (is_named_so and path.is_file() and not json_head(path))


def read_osm_file(path: Path, reading: Reading) -> RawStreets:
    stream = OsmStream(path)
    parts, steps = [], 0
    with ThreadPoolExecutor(1) as helper, closing(stream.nodes()) as nodes:
        head_start = helper.submit(lambda: list(islice(nodes, _BATCHES_AHEAD)))
        try:
            for part in stream.ways(reading.network):
                parts.append(part)
                steps += len(part.node)
                check_point_count(steps)
        finally:
            wait([head_start])
        ways = OsmWays.join(parts)
        needed = np.sort(ways.node)
        batches = chain(head_start.result(), nodes)
        used = Nodes.join([part.take(find(part.id, needed) >= 0) for part in batches])
    return assemble(ways, used, OplTags, reading, stream.date)


def check_extract(path: Path) -> None:
    """Refuse a file that `--osm` cannot take."""
    check_file(path)
    if not is_osm_file(path):
        raise InputError.of(
            "not_an_extract",
            "{--osm} takes an OpenStreetMap extract (.pbf or .osm), not {path}.",
            path=path,
        )


class Extracts:
    """Large files cut into boxes, all in one reading. Memory follows the boxes."""

    def __init__(self, paths: Sequence[Path], boxes: Sequence[Box], network: str) -> None:
        streams = [OsmStream(path) for path in paths]
        self._boxes = boxes
        grown = [box.grown(_GAP_MARGIN_M) for box in boxes]
        by_stream = [_nodes_in(stream, grown) for stream in streams]
        self._ways: list[list[OsmWays]] = [[] for _ in boxes]
        # A way is placed by its own file's nodes: a renumbered file uses another's ids elsewhere.
        for stream, by_box in zip(streams, by_stream, strict=True):
            for ways in stream.ways(network):
                way = owner_of(ways.offsets)
                for found, nodes in zip(self._ways, by_box, strict=True):
                    found.append(ways.take(np.unique(way[find(ways.node, nodes.id) >= 0])))
        self._nodes = [Nodes.join(parts) for parts in zip(*by_stream, strict=True)]
        self._date = min((stream.date for stream in streams if stream.date), default=None)

    def streets(self, index: int, reading: Reading) -> RawStreets:
        ways = OsmWays.join(self._ways[index])
        return assemble(ways, self._nodes[index], OplTags, reading, self._date, self._boxes[index])


def _nodes_in(stream: OsmStream, boxes: Sequence[Box]) -> list[Nodes]:
    parts: list[list[Nodes]] = [[] for _ in boxes]
    for nodes in stream.nodes():
        for found, box in zip(parts, boxes, strict=True):
            found.append(nodes.take(box.holds(nodes.points)))
    return [Nodes.join(found) for found in parts]
