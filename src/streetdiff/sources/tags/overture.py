"""Overture's transportation segments, and their rules, as OpenStreetMap's tags."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import shapely

from streetdiff.arrays import Array, norm
from streetdiff.errors import InputError
from streetdiff.sources.tags import classes
from streetdiff.sources.tags.cell_text import as_map, as_text, nested

KIND = "Overture"
Rule = dict[str, Any]

_CLASSES = classes.OSM_CLASSES | {"unknown", "sidewalk", "crosswalk", "driveway", "parking_aisle"}
_RAILS = frozenset({"standard_gauge", "narrow_gauge", "light_rail", "subway", "tram", "monorail"})
_RENAMED = {"": "road", "unknown": "road", "sidewalk": "footway", "crosswalk": "footway"} | {
    "driveway": "service",
    "parking_aisle": "service",
}
_SUBTYPES = frozenset({"road", "rail", "water"})
_OWN_COLUMNS = ("connectors", "connector_ids", "access_restrictions", "access_res", "road_flags")
_MODES = {
    "motor_vehicle": {"car", "motor_vehicle", "vehicle"},
    "bicycle": {"bicycle", "vehicle"},
    "foot": {"foot"},
}
_POSITION = "overture position"  # how far along its segment a piece's middle lies
_AT_VERTEX = 1e-3  # of a segment's length: a rule that ends this near a vertex ends at it


def is_overture(table: pd.DataFrame) -> bool:
    """Whether the table holds Overture's segments, alone or among its connectors."""
    if "class" not in table or "highway" in table or "osm_id" in table:
        return False
    text = as_text(table["class"])
    is_marked = any(name in table for name in _OWN_COLUMNS) or (
        "subtype" in table and classes.share_among(as_text(table["subtype"]), _SUBTYPES) == 1
    )
    has_jargon = classes.share_among(text, classes.OSM_JARGON) > 0
    share = classes.share_among(text, _CLASSES | _RAILS)
    return share > 0.5 if is_marked else has_jargon and share > 0.95 and "oneway" not in table


def _access_column(table: pd.DataFrame) -> str:
    return "access_res" if "access_res" in table else "access_restrictions"


def has_rules(table: pd.DataFrame) -> bool:
    return _access_column(table) in table


def _rules(table: pd.DataFrame, column: str) -> Iterator[tuple[int, list[Rule]]]:
    """The rows that have rules in this column, and their rules."""
    cells = table[column].dropna() if column in table else pd.Series()
    for row, cell in zip(cells.index.tolist(), cells.tolist(), strict=True):
        rules = nested(cell)
        if rules is None and str(cell).strip() in ("", "null", "None", "nan"):
            continue
        if not isinstance(rules, list) or not all(isinstance(rule, dict) for rule in rules):
            raise InputError(
                f"Overture's {column} cannot be read: {str(cell)[:60]!r}. "
                "Download the segments as GeoParquet, which keeps the rules whole."
            )
        yield row, rules


def _rules_in_force(table: pd.DataFrame, column: str) -> Iterator[tuple[int, list[Rule]]]:
    position = np.asarray(table.get(_POSITION, np.full(len(table), 0.5)))
    for row, rules in _rules(table, column):
        yield row, [rule for rule in rules if _span(rule)[0] <= position[row] <= _span(rule)[1]]


def _span(rule: Rule) -> list[float]:
    return nested(rule.get("between")) or [0.0, 1.0]


def tags(table: pd.DataFrame, network: str) -> dict[str, pd.Series]:
    """The tags of each row. `oneway` is that for the network's mode of travel."""
    blank = pd.Series("", index=table.index, dtype=str)
    named = as_text(table["class"])
    is_road = as_text(table["subtype"]) == "road" if "subtype" in table else named.isin(_CLASSES)
    subclass = as_text(table.get("subclass", blank))
    highway = named.replace(_RENAMED)
    is_link = (subclass == "link") & (named + "_link").isin(classes.OSM_CLASSES)
    highway = highway.mask(is_link, named + "_link")
    keys = (*_MODES, "oneway", "bridge", "tunnel")
    stated = {key: np.full(len(table), "", object) for key in keys}
    stated["highway"] = np.array(highway, object)
    stated["oneway"][:] = "no"
    traveller = "bicycle" if network == "bike" else "motor_vehicle"
    for row, rules in _rules_in_force(table, _access_column(table)):
        for key, modes in _MODES.items():
            forward, backward = _open_headings(rules, modes)
            if not (forward or backward):
                stated[key][row] = "no"
            elif key == traveller and forward != backward:
                stated["oneway"][row] = "yes" if forward else "-1"
    for row, rules in _rules_in_force(table, "road_flags"):
        flags = {flag for rule in rules for flag in nested(rule.get("values")) or ()}
        for key in ("bridge", "tunnel"):
            stated[key][row] = "yes" * (f"is_{key}" in flags)
        if "is_under_construction" in flags:
            stated["highway"][row] = "construction"
        if "is_abandoned" in flags:
            stated["highway"][row] = "abandoned"
    stated["highway"][~is_road.to_numpy(bool)] = ""
    names = table.get("names", blank).map(lambda cell: as_map(cell).get("primary"))
    return {key: pd.Series(values, dtype=str) for key, values in stated.items()} | {
        "name": as_text(names if "names" in table else table.get("name", blank)),
        "service": subclass.where(named == "service", ""),
    }


def _open_headings(rules: list[Rule], modes: set[str]) -> tuple[bool, bool]:
    """Whether the public may always travel forward, and backward. Later rules override.

    A rule that allows access but names no heading does not lift a one-way rule.
    """
    is_open, by_heading = True, dict[str, bool]()
    for rule in rules:
        when = {key: value for key, value in (rule.get("when") or {}).items() if _is_set(value)}
        heading = when.pop("heading", None)
        if not modes & set(when.pop("mode", modes)):
            continue
        allows = rule.get("access_type") != "denied"
        if allows and "as_private" in list(when.get("recognized", ())):
            allows = False
        elif when and not (allows and heading is None and set(when) == {"using"}):
            continue  # it holds only at some hours, or for some vehicles or people
        if heading is not None:
            by_heading[heading] = allows
        else:
            is_open = allows
            by_heading = {key: was for key, was in by_heading.items() if allows or not was}
    return by_heading.get("forward", is_open), by_heading.get("backward", is_open)


def _is_set(condition: Any) -> bool:
    return condition is not None and len(condition) > 0


def cut_at_rules(
    table: pd.DataFrame, shapes: Array, in_degrees: bool
) -> tuple[pd.DataFrame, Array]:
    """The table and its shapes, with a row for each stretch over which the same rules hold.

    The pieces of one segment keep its label in the index.
    """
    cuts: dict[int, set[float]] = {}
    for column in (_access_column(table), "road_flags"):
        for row, rules in _rules(table, column):
            inner = {end for rule in rules for end in _span(rule) if 0 < end < 1}
            if inner and shapely.get_num_points(shapes[row]) > 1:
                cuts.setdefault(row, {0.0, 1.0}).update(inner)
    counts = np.ones(len(table), np.int64)
    counts[list(cuts)] = [len(ends) - 1 for ends in cuts.values()]
    origin, first = np.repeat(np.arange(len(table)), counts), np.cumsum(counts) - counts
    pieces, position = shapes[origin], np.full(len(origin), 0.5)
    for row, ends in cuts.items():
        stretch, along = slice(first[row], first[row] + counts[row]), np.array(sorted(ends))
        pieces[stretch] = _cut(shapely.get_coordinates(shapes[row]), along, in_degrees)
        position[stretch] = (along[1:] + along[:-1]) / 2
    return table.iloc[origin].assign(**{_POSITION: position}), pieces


def _cut(points: Array, ends: Array, in_degrees: bool) -> list[shapely.LineString | None]:
    """The line between each two successive shares of its length; None where they coincide."""
    x_scale = np.cos(np.radians(points[0, 1])) if in_degrees else 1
    along = np.append(0, np.cumsum(norm(np.diff(points, axis=0) * (x_scale, 1))))
    along /= along[-1] or 1
    nearest = along[np.abs(along - ends[:, None]).argmin(axis=1)]
    pieces = []
    for start, end in pairwise(np.where(np.abs(nearest - ends) < _AT_VERTEX, nearest, ends)):
        stops = np.concatenate([[start], along[(along > start) & (along < end)], [end]])
        line = np.column_stack([np.interp(stops, along, axis) for axis in points.T])
        pieces.append(shapely.LineString(line) if start < end else None)
    return pieces
