"""Read a plan as it was drawn: its lines, and any polygons among them."""

import os
from collections.abc import Iterable, Mapping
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
from streetdiff.sources.formats.crs import to_degrees
from streetdiff.sources.formats.layer_choice import LINES, POLYGONS
from streetdiff.sources.formats.layers import read_layers
from streetdiff.sources.formats.lines import line_parts, no_streets_message
from streetdiff.sources.request import checked_label
from streetdiff.sources.tags import filters
from streetdiff.sources.tags.levels import end_levels
from streetdiff.sources.tags.table import tags_of, with_plain_names
from streetdiff.sources.where import filter_rows

MOST_PLANS = 20
_OWN_OPTIONS = {"crs": "plan_crs", "where": "plan_where"}  # readers name those of a city


@dataclass(frozen=True)
class Drawing:
    """A plan before it is joined to anything. Shapes are Shapely's, in degrees."""

    label: str
    lines: Array  # (lines,)
    levels: Array  # (lines,) 0 on the ground
    polygons: Array  # one of them may be the site's outline
    notes: tuple[Note, ...] = ()


def read_plans(plans: Any, reading: Reading) -> list[Drawing]:
    """One plan, a list of them, or a mapping by label. `reading` has the plans' own options."""
    sources = _labelled(plans)
    if not 1 <= len(sources) <= MOST_PLANS:
        raise InputError(f"Give 1 to {MOST_PLANS} plans, not {len(sources)}.")
    labels = [label for label, _ in sources]
    if twice := [label for label in labels if labels.count(label) > 1]:
        raise InputError(f"Two plans have the label {twice[0]!r}. Give each its own: LABEL=FILE.")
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
        return _of_table(label, filter_rows(source, reading.where), source, reading)
    source, layers = split_layer(source) if isinstance(source, str) else (source, ())
    if isinstance(source, Path) and files.format_of(source) == "lines":
        frame = read_layers(source, LINES, layers, reading.where)
        return _of_table(label, frame, _with_polygons(source, frame), reading)
    for name, value in (("crs", reading.crs), ("where", reading.where), ("layer", layers or None)):
        if value is not None and name not in files.options_taken(source):
            raise InputError.of(
                "idle_option",
                "{option} would have no effect on a plan of this format.",
                "Drop it.",
                option="A layer" if name == "layer" else Option(name),
            )
    read = files.read_file if isinstance(source, Path) else files.read_object
    paths = read(source, reading).paths
    if not len(paths):
        raise InputError.of(
            "no_streets",
            "It has no {network} streets.",
            "Check the file and {--network}.",
            network=reading.network,
        )
    return Drawing(label, paths.lines(), np.zeros(len(paths), np.int64), np.zeros(0, object))


def _with_polygons(path: Path, chosen: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """The rows of the lines or, if those have no polygon, the file's only layer of polygons."""
    if (shapely.get_dimensions(chosen.geometry.to_numpy()) == 2).any():
        return chosen
    try:
        return read_layers(path, POLYGONS)
    except InputError:  # there are several, and nothing says which is the site
        return chosen


def _of_table(
    label: str, frame: gpd.GeoDataFrame, with_polygons: gpd.GeoDataFrame, reading: Reading
) -> Drawing:
    frame = frame[shapely.get_dimensions(frame.geometry.to_numpy()) == 1]
    lines, row = line_parts(frame.geometry.to_numpy())
    if not len(lines):
        raise InputError("It holds no lines. Draw each street of the plan as its centreline.")
    table = pd.DataFrame(frame.drop(columns=frame.geometry.name)).reset_index(drop=True)
    tags = tags_of(with_plain_names(table), reading.network)
    is_street = filters.wanted_lines(tags, reading.network, reading.where)[row]
    if not is_street.any():
        raise InputError(no_streets_message(tags, reading.network, "It"))
    notes = filters.left_out_note(tags, np.unique(row[~is_street]), reading.network, "lines")
    levels = end_levels(tags)[row[is_street]]
    paths = Paths.of_lines(lines[is_street])
    paths = replace(paths, points=to_degrees(paths.points, reading.crs or frame.crs))
    if levels.any():
        paths, _ = parted_by_level(paths.welded(), levels)
    shapes = with_polygons.geometry.to_numpy()
    polygons = shapely.force_2d(shapes[shapely.area(shapely.envelope(shapes)) > 0])
    return Drawing(
        label,
        paths.lines(),
        line_levels(levels),
        shapely.transform(
            polygons[shapely.get_dimensions(polygons) == 2],
            lambda points: to_degrees(points, reading.crs or with_polygons.crs),
        ),
        tuple(notes),
    )
