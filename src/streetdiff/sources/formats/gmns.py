"""Streets from GMNS tables: a folder with node.csv and link.csv."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from streetdiff import limits
from streetdiff.arrays import Array
from streetdiff.errors import InputError
from streetdiff.notes import Note
from streetdiff.settings import Reading
from streetdiff.sources.formats.edges import parse_lines, paths_of_edges, refuse_line_options
from streetdiff.sources.raw import RawStreets, directions_of
from streetdiff.sources.tables import is_blank, numbers, read_table
from streetdiff.sources.tags import filters
from streetdiff.sources.tags.classes import is_connector
from streetdiff.sources.tags.table import Tags, tags_of
from streetdiff.sources.tags.unknown_classes import table_classes_note
from streetdiff.sources.tags.values import table_attributes
from streetdiff.sources.where import chosen_rows

TABLES = ("node.csv", "link.csv", "geometry.csv", "config.csv", "use_group.csv")
_COLUMNS = (
    *("node_id", "x_coord", "y_coord", "node_type", "zone_id", "from_node_id", "to_node_id"),
    *("directed", "geometry_id", "geometry", "facility_type", "allowed_uses", "crs"),
    *("use_group", "uses", "name", "link_type_name"),
)
_IDS = [name for name in _COLUMNS if name.endswith("_id")]
# A trip through a Shapefile cuts names to ten characters.
_ALIASES = {name[:10]: name for name in _COLUMNS} | {name: name for name in _COLUMNS}
_USES = {
    "drive": r"all|auto\w*|cars?|sov|hov.*|drive|motor_?vehicles?|vehicles?",
    "walk": r"all|walk\w*|ped\w*|foot",
    "bike": r"all|bikes?|bicycles?",
    "all": r".*",
}


def _table(path: Path, *required: str) -> pd.DataFrame:
    return _standard_columns(_whole_table(path, *required))


def _whole_table(path: Path, *required: str) -> pd.DataFrame:
    keys = [required[0], required[0][:10]]
    table = read_table(path, dict.fromkeys(keys), _ALIASES, limits.UNPACKED_BYTES)
    if missing := [name for name in required if name not in table]:
        raise InputError(f"{path} has no column {missing[0]}, which GMNS requires. Add it.")
    return table


def _standard_columns(table: pd.DataFrame) -> pd.DataFrame:
    cells = table.reindex(columns=_COLUMNS, fill_value="").astype(str)
    cells = cells.mask(cells.isin(["NaN", "nan", "NAN", "NULL"]), "")
    # A column of ids with gaps is often saved as decimals.
    return cells.assign(**{key: cells[key].str.removesuffix(".0") for key in _IDS})


def read_gmns(folder: Path, reading: Reading) -> RawStreets:
    refuse_line_options(reading, "GMNS tables")
    nodes = _table(folder / "node.csv", "node_id", "x_coord", "y_coord")
    link_table = _whole_table(folder / "link.csv", "from_node_id", "to_node_id")
    links = _standard_columns(link_table)
    tags = _tags(links, reading.network)
    ids = pd.Index(nodes["node_id"])
    if ids.has_duplicates:
        raise InputError(f"node.csv has node {ids[ids.duplicated()][0]} twice. Remove one.")
    ends = np.column_stack([ids.get_indexer(links[end]) for end in ("from_node_id", "to_node_id")])
    known = np.logical_and(*(ends.T >= 0))
    keep = known.copy()
    keep[known] = ~_centroids(nodes, ends[known])[ends[known]].any(axis=1)
    is_chosen = chosen_rows(link_table, reading.where)
    keep &= is_chosen & _wanted(links, tags, _use_groups(folder), reading)
    if not keep.any():
        raise InputError(
            f"link.csv has no {reading.network} streets between the nodes of node.csv."
        )
    notes = []
    if not known.all():
        statement = "{count:,} links name absent nodes and were left out."
        notes.append(Note("absent_nodes", statement, count=(~known).sum()))
    if left_out := (known & is_chosen & ~keep).sum():
        notes.append(
            Note(
                "links_left_out",
                "{count:,} links are centroid connectors or not {network} streets, and were left "
                "out.",
                count=left_out,
                network=reading.network,
            )
        )
    links = links[keep]
    axes = [numbers(nodes[axis], "node.csv", grouped=False) for axis in ("x_coord", "y_coord")]
    paths = paths_of_edges(
        np.column_stack(axes), ends[keep], _shapes(folder, links), reading.crs or _crs(folder)
    )
    rows = np.flatnonzero(keep)
    notes += table_classes_note(tags, paths, rows, reading.network, reading.where)
    one_way = ~links["directed"].str.lower().isin(["0", "0.0", "false", "no"]).to_numpy(bool)
    directions = directions_of(one_way * (reading.network != "walk"))
    attributes, attribute_notes = table_attributes(link_table, tags, rows, reading.attribute)
    return RawStreets(
        paths.compact(), directions, "GMNS", notes=(*notes, *attribute_notes), attributes=attributes
    )


def _centroids(nodes: pd.DataFrame, ends: Array) -> Array:
    """The made-up nodes where a travel model loads its trips, marked or numbered as their zone.

    `zone_id` alone only says where a node lies. A node whose id equals it is a centroid if nearly
    every zone has such a node, and links seldom join two of them.
    """
    marked = np.array(nodes["node_type"].str.contains("centroid", case=False), bool)
    zones = nodes["zone_id"]
    numbered = np.array(nodes["node_id"] == zones, bool)
    at_numbered = numbered[ends]
    in_every_zone = numbered.sum() >= max(2, 0.9 * zones[zones != ""].nunique())
    stand_apart = at_numbered.all(axis=1).sum() < 0.1 * at_numbered.any(axis=1).sum()
    return numbered if in_every_zone and stand_apart and not marked.any() else marked


def _listed(uses: str) -> set[str]:
    return set(re.findall(r"[^\s,;|'\"\[\]]+", uses.lower()))


def _use_groups(folder: Path) -> dict[str, set[str]]:
    if not (folder / "use_group.csv").exists():
        return {}
    table = _table(folder / "use_group.csv", "use_group", "uses")
    return dict(zip(table["use_group"].str.lower(), map(_listed, table["uses"]), strict=True))


def _allows(cell: str, groups: dict[str, set[str]], network: str) -> bool:
    uses = _listed(cell) or {"all"}
    while members := {use for group in uses for use in groups.get(group, ())} - uses:
        uses |= members  # groups may hold groups
    return any(re.fullmatch(_USES[network], use) for use in uses)


def _facility(links: pd.DataFrame) -> pd.Series:
    stated = links["facility_type"]
    return stated.where(stated != "", links["link_type_name"]).str.lower()


def _tags(links: pd.DataFrame, network: str) -> Tags:
    """Facility types may be OpenStreetMap's classes, read as `highway`, or words to translate."""
    facility = _facility(links)
    table = pd.DataFrame({"highway": facility, "type": facility, "name": links["name"]})
    tags = tags_of(table, network)
    column = "facility_type" if (links["facility_type"] != "").any() else "link_type_name"
    return replace(tags, class_column=tags.class_column and column)


def _wanted(
    links: pd.DataFrame, tags: Tags, groups: dict[str, set[str]], reading: Reading
) -> Array:
    codes, cells = pd.factorize(links["allowed_uses"])
    allowed = np.array([_allows(cell, groups, reading.network) for cell in cells], bool)[codes]
    facility = _facility(links)
    allowed &= ~is_connector(facility) & np.asarray(facility != "connector")
    keep: Array = allowed & filters.wanted_lines(tags, reading.network, reading.where)
    return keep


def _shapes(folder: Path, links: pd.DataFrame) -> Array:
    text = links["geometry"]
    if (folder / "geometry.csv").exists():
        shared = _table(folder / "geometry.csv", "geometry_id", "geometry")
        by_id = dict(zip(shared["geometry_id"], shared["geometry"], strict=True))
        text = text.where(text != "", links["geometry_id"].map(by_id).astype(object))
    return parse_lines(text)


def _crs(folder: Path) -> str | None:
    if not (folder / "config.csv").exists():
        return None
    config = read_table(folder / "config.csv", ("crs", "dataset_name"), _ALIASES)
    stated = next(iter(config.get("crs", ())), "")
    return None if is_blank(stated) else stated
