"""Read a plan as it was drawn: its lines, and any polygons among them.

- Lines: a centreline per street, in any format and coordinate system. Up to 20 plans, as
  `[LABEL=]FILE[:LAYER]`.
- Options: `--plan-crs` and `--plan-where` are for the plans. `--crs`, `--where` and `--layer` are
  for the city. `--network` is for both. Plans are judged by shape alone, so `--attribute` is
  refused.
- No coordinate system: give `--plan-crs`. For metres from a known point:
  `"+proj=aeqd +lat_0=41.15 +lon_0=-8.61"`.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from streetdiff.arrays import Array
from streetdiff.errors import InputError
from streetdiff.geometry.levels import line_levels, parted_by_level
from streetdiff.geometry.paths import Paths
from streetdiff.notes import Note, Option, about
from streetdiff.settings import Reading
from streetdiff.sources import files
from streetdiff.sources.boundary import split_layer
from streetdiff.sources.formats.crs import parse_crs, to_degrees
from streetdiff.sources.formats.dxf import CAD_LAYER, HIDDEN, UNIT
from streetdiff.sources.formats.layer_choice import LINES, POLYGONS
from streetdiff.sources.formats.layers import FOLDER, read_layers
from streetdiff.sources.formats.lines import line_parts, no_streets_message
from streetdiff.sources.request import checked_label
from streetdiff.sources.tags import filters
from streetdiff.sources.tags.levels import end_levels
from streetdiff.sources.tags.table import listing, tags_of, with_plain_names
from streetdiff.sources.where import chosen_rows
from streetdiff.studies.fit.drawing_layers import (
    layers_note,
    rings_round,
    street_layers,
    structures,
)

MOST_PLANS = 20
_KML_SHOWN = "visibility"
_DEFAULT_UNITS = ("inches", "millimeters", "centimeters")  # programs write these into any header
_LOCAL_M, _LARGEST_SIDE_M = 30_000, 10_000
_OWN_OPTIONS = {"crs": "plan_crs", "where": "plan_where"}  # readers name those of a city


@dataclass(frozen=True)
class Drawing:
    """A plan before it is joined to anything. Shapes are Shapely's, in degrees."""

    label: str
    lines: Array  # (lines,)
    levels: Array  # (lines,) 0 on the ground
    classes: Array  # (lines,) OpenStreetMap's, and "road" where the plan states none
    polygons: Array  # one of them may be the site's outline
    notes: tuple[Note, ...] = ()


def read_plans(plans: Any, reading: Reading) -> list[Drawing]:
    """One plan, a list of them, or a mapping by label. `reading` has the plans' own options."""
    sources = _labelled(plans)
    if not 1 <= len(sources) <= MOST_PLANS:
        raise InputError(f"Give 1 to {MOST_PLANS} plans, not {len(sources)}.")
    labels = [label for label, _ in sources]
    if twice := [label for label in labels if labels.count(label) > 1]:
        statement, remedy = "Two plans have the label {label!r}.", "Give each its own: LABEL=FILE."
        raise InputError.of("label_twice", statement, remedy, label=twice[0])
    drawings = []
    for label, source in sources:
        try:
            drawings.append(_read(label, source, reading))
        except InputError as error:
            note = error.note.renamed(_OWN_OPTIONS)
            if note.code == "several_layers":
                note = note.with_remedy("Name one, as FILE:LAYER.")
            elif note.code == "unknown_source":
                note = note.with_remedy("Give a plan as a path, a GeoDataFrame or a graph.")
            raise InputError(about(label, note)) from None
    return drawings


def _labelled(plans: Any) -> list[tuple[str, Any]]:
    is_one = isinstance(plans, str | Mapping | pd.DataFrame | pd.Series) or (
        hasattr(plans, "is_multigraph") or not isinstance(plans, Iterable)
    )
    found: list[tuple[str, Any]] = []
    for item in [plans] if is_one else plans:
        for label, source in item.items() if isinstance(item, Mapping) else [(None, item)]:
            default = f"Plan {len(found) + 1}"
            if isinstance(source, str | os.PathLike):
                default, source = _split_label(os.fspath(source))
            found.append((checked_label(default if label is None else label), source))
    return found


def _split_label(text: str) -> tuple[str, str]:
    """The label and the rest of [LABEL=]FILE[:LAYER]. A file's own name may hold "="."""
    label, _, rest = text.partition("=")
    path, layers = split_layer(text)
    if label.strip() and rest and not os.path.exists(path):  # noqa: PTH110 (never raises)
        return label, rest
    stem = files.stem(path.stem if path.suffix.lower() == ".dxf" else path.name)
    return "".join(layers) or stem or path.resolve().name, text


def _read(label: str, source: Any, reading: Reading) -> Drawing:
    if isinstance(source, gpd.GeoSeries):
        source = gpd.GeoDataFrame(geometry=source)
    if isinstance(source, gpd.GeoDataFrame):
        return _of_table(label, source, chosen_rows(source, reading.where), reading)
    source, layers = split_layer(source) if isinstance(source, str) else (source, ())
    if isinstance(source, Path) and files.format_of(source) == "lines":
        return _of_file(label, source, layers, reading)
    for name, value in (("crs", reading.crs), ("where", reading.where), ("layer", layers or None)):
        if value is not None and name not in files.options_taken(source):
            raise InputError.of(
                "idle_option",
                "{option} would have no effect on a plan of this format.",
                "Drop it.",
                option="A layer" if name == "layer" else Option(name),
            )
    read = files.read_file if isinstance(source, Path) else files.read_object
    streets = read(source, reading)
    paths = streets.paths
    if not len(paths):
        raise InputError.of(
            "no_streets",
            "It has no {network} streets.",
            "Check the file and {--network}.",
            network=reading.network,
        )
    classes = streets.attributes.get("highway", np.full(len(paths), "road", object))
    levels = np.zeros(len(paths), np.int64)
    return Drawing(label, paths.lines(), levels, classes, np.zeros(0, object))


def _of_file(label: str, path: Path, layers: Sequence[str], reading: Reading) -> Drawing:
    """The site may be on any layer of a drawing, or on a GIS file's only layer of polygons."""
    whole = read_layers(path, LINES, layers)
    is_wanted, column = chosen_rows(whole, reading.where), _layer_column(whole)
    if layers and column:
        others = read_layers(path, LINES)
        others = others[~others[column].isin(whole[column])]
        attrs, whole = whole.attrs, pd.concat([whole, others], ignore_index=True)
        whole.attrs, is_wanted = attrs, np.append(is_wanted, np.zeros(len(others), bool))
    drawing = _of_table(label, whole, is_wanted, reading, is_chosen=bool(layers))
    if len(drawing.polygons) or column:
        return drawing
    try:
        site = read_layers(path, POLYGONS)
    except InputError:  # there are several, and nothing says which is the site
        return drawing
    return replace(drawing, polygons=_polygons(site.geometry.to_numpy(), reading.crs or site.crs))


def _layer_column(frame: gpd.GeoDataFrame) -> str | None:
    """That of a CAD drawing's layers or a KML file's folders. Other tables have none."""
    if {CAD_LAYER, "EntityHandle"} <= set(frame):
        return CAD_LAYER
    return FOLDER if FOLDER in frame else None


def _of_table(
    label: str,
    whole: gpd.GeoDataFrame,
    is_wanted: Array,
    reading: Reading,
    is_chosen: bool = False,
) -> Drawing:
    """The streets are among the wanted rows, and the site among all.

    `is_chosen` says that the user named their layer.
    """
    column, hidden = _layer_column(whole), list(whole.attrs.get(HIDDEN, []))
    is_chosen = is_chosen or reading.where is not None
    is_shown = np.ones(len(whole), bool)
    if column == FOLDER and _KML_SHOWN in whole and (whole[_KML_SHOWN] != 0).any():
        is_shown = (whole[_KML_SHOWN] != 0).to_numpy() | (is_wanted & is_chosen)
        hidden += whole[column][~is_shown].unique().tolist()
    shapes = whole.geometry.where(is_shown).to_numpy()
    lines, row = line_parts(shapes)
    layers = whole[column].to_numpy(object)[row] if column else np.full(len(row), "", object)
    is_ring, rings = rings_round(lines, layers)
    is_taken = is_wanted[row] & ~is_ring
    if not is_taken.any():
        off = f" These layers are off or frozen: {listing(hidden)}." * bool(hidden)
        remedy = "Draw each street of the plan as its centreline.{off}"
        raise InputError.of("no_lines", "It holds no lines.", remedy, off=off)

    table = pd.DataFrame(whole.drop(columns=whole.geometry.name)).reset_index(drop=True)
    notes: list[Note] = []
    if column:
        names = pd.unique(layers[is_taken]).tolist()
        names = names if is_chosen else street_layers(names, reading.network, column)
        is_taken &= np.isin(layers, names)
        others = [name for name in pd.unique(layers[~is_ring]) if name not in names]
        notes.append(layers_note(names, others, [name for name in hidden if name not in names]))
        named = pd.DataFrame(structures(table.pop(column).to_numpy(object)))
        table = table.join(named.drop(columns=list(with_plain_names(table)), errors="ignore"))
    rows, row = np.unique(row[is_taken], return_inverse=True)
    tags = tags_of(with_plain_names(table.iloc[rows]), reading.network)
    is_street = filters.wanted_lines(tags, reading.network, reading.where)[row]
    if not is_street.any():
        raise InputError(no_streets_message(tags, reading.network, "It"))
    notes += filters.left_out_note(tags, np.unique(row[~is_street]), reading.network, "lines")

    crs, row = reading.crs or whole.crs, row[is_street]
    paths = Paths.of_lines(lines[is_taken][is_street])
    scale = _scale(whole.attrs.get(UNIT), paths.points, crs, notes)
    paths = replace(paths, points=to_degrees(paths.points * scale, crs))
    levels = end_levels(tags)[row]
    if levels.any():
        paths, _ = parted_by_level(paths.welded(), levels)
    polygons = shapely.transform(np.append(shapes, rings), lambda points: points * scale)
    return Drawing(
        label,
        paths.lines(),
        line_levels(levels),
        tags("highway").to_numpy(object)[row],
        _polygons(polygons, crs, near=shapely.box(*shapely.total_bounds(lines[is_taken]) * scale)),
        tuple(notes),
    )


def _polygons(shapes: Array, crs: Any, near: shapely.Geometry | None = None) -> Array:
    """In degrees. With `near`, only those that touch it: a legend may lie anywhere."""
    is_kept = (shapely.get_dimensions(shapes) == 2) & (shapely.area(shapely.envelope(shapes)) > 0)
    if near is not None:
        is_kept &= shapely.intersects(shapely.envelope(shapes), near)
    flat = shapely.force_2d(shapes[is_kept])
    polygons: Array = shapely.transform(flat, lambda points: to_degrees(points, crs))
    return polygons


def _scale(unit: tuple[str, float] | None, points: Array, crs: Any, notes: list[Note]) -> float:
    """What a drawing's numbers are multiplied by, to be in the metres of its coordinate system.

    Its header's unit is often a template's. That is believed where the plan would otherwise be
    too large or, for a unit that no template has, where it is drawn from a local origin. On a
    national grid a wrong unit cannot pass, as it moves the plan far from its city.
    """
    if unit is None or crs is None or parse_crs(crs).axis_info[0].unit_conversion_factor != 1:
        return 1
    name, metres = unit
    is_too_large = np.ptp(points, axis=0).max() > _LARGEST_SIDE_M
    is_local = np.abs(points).max() * metres < _LOCAL_M and name not in _DEFAULT_UNITS
    if metres == 1 or not (is_too_large or is_local):
        return 1
    notes.append(Note("drawing_unit", "It was read in {unit}, as its header says.", unit=name))
    return metres
