"""Streets from GMNS tables: a folder with node.csv and link.csv."""

from pathlib import Path

import numpy as np
import pandas as pd

from streetdiff import limits
from streetdiff.arrays import Array
from streetdiff.errors import InputError
from streetdiff.settings import Reading
from streetdiff.sources import filters
from streetdiff.sources.edges import parse_lines, paths_of_edges
from streetdiff.sources.raw import RawStreets, ways_of
from streetdiff.tables import numbers, read_table

TABLES = ("node.csv", "link.csv", "geometry.csv", "config.csv")
_COLUMNS = (
    *("node_id", "x_coord", "y_coord", "node_type", "zone_id", "from_node_id", "to_node_id"),
    *("directed", "geometry_id", "geometry", "facility_type", "allowed_uses", "crs"),
)
# A trip through a Shapefile cuts names to ten characters.
_ALIASES = {name[:10]: name for name in _COLUMNS} | {name: name for name in _COLUMNS}
_USES = {"drive": "auto|car|sov|hov|drive", "walk": "walk|ped", "bike": "bike|bicycle", "all": ""}


def _table(path: Path, *required: str) -> pd.DataFrame:
    keys = [required[0], required[0][:10]]
    table = read_table(path, dict.fromkeys(keys), _ALIASES, limits.UNPACKED_BYTES)
    if missing := [name for name in required if name not in table]:
        raise InputError(f"{path} has no column {missing[0]}, which GMNS requires. Add it.")
    return table.reindex(columns=_COLUMNS, fill_value="").astype(str)


def read_gmns(folder: Path, reading: Reading) -> RawStreets:
    nodes = _table(folder / "node.csv", "node_id", "x_coord", "y_coord")
    links = _table(folder / "link.csv", "from_node_id", "to_node_id")
    ids = pd.Index(nodes["node_id"])
    if ids.has_duplicates:
        raise InputError(f"node.csv has node {ids[ids.duplicated()][0]} twice. Remove one.")
    ends = np.column_stack([ids.get_indexer(links[end]) for end in ("from_node_id", "to_node_id")])
    known = np.logical_and(*(ends.T >= 0))
    keep = known.copy()
    keep[known] = ~_centroids(nodes)[ends[known]].any(axis=1)
    keep &= _wanted(links, reading.network)
    if not keep.any():
        raise InputError(
            f"link.csv has no {reading.network} streets between the nodes of node.csv."
        )
    notes = []
    if not known.all():
        notes.append(f"{(~known).sum():,} links name absent nodes and were left out.")
    if other := (known & ~keep).sum():
        notes.append(
            f"{other:,} links are centroid connectors or not {reading.network} streets, "
            "and were left out."
        )
    links = links[keep]
    axes = [numbers(nodes[axis], "node.csv", grouped=False) for axis in ("x_coord", "y_coord")]
    paths = paths_of_edges(
        np.column_stack(axes), ends[keep], _shapes(folder, links), reading.crs or _crs(folder)
    )
    one_way = ~links["directed"].str.lower().isin(["0", "0.0", "false", "no"]).to_numpy(bool)
    ways = ways_of(one_way * (reading.network != "walk"))
    return RawStreets(paths.compact(), ways, "GMNS", notes=tuple(notes))


def _centroids(nodes: pd.DataFrame) -> Array:
    """The made-up nodes where a travel model loads its trips, marked or numbered as their zone."""
    marked = nodes["node_type"].str.contains("centroid", case=False)
    numbered = nodes["node_id"] == nodes["zone_id"]
    return np.array(marked | (numbered & ~numbered.all()), bool)


def _wanted(links: pd.DataFrame, network: str) -> Array:
    uses, facility = links["allowed_uses"].str.lower(), links["facility_type"].str.lower()
    allowed = (uses == "") | uses.str.contains(rf"\ball\b|{_USES[network]}")
    keep = np.array(allowed & ~facility.str.contains("centroid|^connector$"), bool)
    if filters.has_osm_classes(facility):
        keep &= filters.wanted_rows(pd.DataFrame({"highway": facility}), network)
    return keep


def _shapes(folder: Path, links: pd.DataFrame) -> Array:
    text = links["geometry"]
    if (folder / "geometry.csv").exists():
        shared = _table(folder / "geometry.csv", "geometry_id", "geometry")
        by_id = dict(zip(shared["geometry_id"], shared["geometry"], strict=True))
        text = text.where(text != "", links["geometry_id"].map(by_id))
    return parse_lines(text)


def _crs(folder: Path) -> str | None:
    if not (folder / "config.csv").exists():
        return None
    config = read_table(folder / "config.csv", ("crs", "dataset_name"), _ALIASES)
    return next(iter(config.get("crs", ())), None) or None
