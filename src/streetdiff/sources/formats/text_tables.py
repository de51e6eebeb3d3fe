"""Shapes from a table of text: a column of WKT, or the two ends of straight segments."""

import re
from collections import deque
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from streetdiff import limits
from streetdiff.errors import InputError
from streetdiff.sources.formats.content import head_of, json_head
from streetdiff.sources.formats.gdal import Dataset
from streetdiff.sources.tables import column_called, heading, numbers, read_table

WKT_SHAPES = "LINESTRING|POLYGON"
_SEGMENT_COLUMNS = (
    ("x1", "y1", "x2", "y2"),  # as depthmapX exports axial and segment maps
    ("lon1", "lat1", "lon2", "lat2"),
    ("start_x", "start_y", "end_x", "end_y"),
    ("x_start", "y_start", "x_end", "y_end"),
    ("from_x", "from_y", "to_x", "to_y"),
    ("start_lon", "start_lat", "end_lon", "end_lat"),
)


def _text_head(path: Path) -> bytes:
    is_table = path.suffix.lower() in (".csv", ".tsv", ".txt") and not json_head(path)
    return head_of(path) if is_table else b""


def is_wkt_table(path: Path, shapes: str = "LINESTRING") -> bool:
    """Whether a file is a CSV table with WKT geometry. `shapes` is a pattern for its type."""
    pattern = rf"(?i)(?:{shapes})\s*Z?M?\s*\([\s(]*[-+.\d]".encode()
    return re.search(pattern, _text_head(path)) is not None


def is_segment_table(path: Path) -> bool:
    """Whether a file is a CSV table with columns such as x1, y1, x2 and y2."""
    return _segment_columns(path) is not None


def _segment_columns(path: Path) -> tuple[str, ...] | None:
    start = _text_head(path)[:4096].replace(b"\0", b"").decode("ascii", errors="ignore")
    headings = {heading(cell) for cell in re.split(r'[,;|"\t\r\n]', start)}
    return next((names for names in _SEGMENT_COLUMNS if headings.issuperset(names)), None)


def read_segment_table(path: Path, name: Path) -> gpd.GeoDataFrame:
    """A straight line for each row. Messages call the file `name`."""
    wanted = _segment_columns(path) or ()
    table = read_table(path, wanted, {}, limits.UNPACKED_BYTES)
    columns = [column_called(table.columns, [one]) for one in wanted]
    ends = np.column_stack([numbers(table.pop(column), name, grouped=False) for column in columns])
    if (is_blank := np.isnan(ends).any(axis=1)).any():
        raise InputError(
            f"{name}, line {table.index[is_blank][0]}, lacks one of {', '.join(wanted)}. "
            "Fill it in or, if the file is truncated, export it again."
        )
    lines = shapely.linestrings(ends.reshape(-1, 2, 2))
    return gpd.GeoDataFrame(table, geometry=lines, crs=_crs_beside(path))


def read_wkt_table(dataset: Dataset, **options: Any) -> gpd.GeoDataFrame:
    """The rows, with the one column of WKT as their geometry. `options` go to GDAL."""
    path = dataset.path
    table = dataset.read(
        read_geometry=False,
        AUTODETECT_TYPE="YES",
        AUTODETECT_SIZE_LIMIT="0",
        **{"encoding": "UTF-8"} | options,
    )
    text = table.select_dtypes("str")
    start = rf"(?i)\s*(?:SRID=\d+;)?(?:MULTI)?(?:{WKT_SHAPES})\s*Z?M?\s*\("
    columns = [column for column in text if text[column].str.match(start).any()]
    if len(columns) != 1:
        raise InputError(
            f"{path.name} has {len(columns)} columns of WKT under its first row. "
            "Give it a row of headings and one such column, in quotes."
        )
    cells = table.pop(columns[0]).str.strip().replace("", None)
    if _is_cut_in_a_row(path, last_has_shape=pd.notna(cells.iloc[-1])):
        raise InputError(f"{path.name} is truncated. Download or export it again.")
    codes = cells.str.extract(r"^SRID=(\d+);")[0].dropna().unique()
    if len(codes) > 1:
        raise InputError(f"{path.name} mixes coordinate systems. Export it in one.")
    crs = f"EPSG:{codes[0]}" if len(codes) else _crs_beside(path)
    cells = cells.str.replace(r"^SRID=\d+;", "", regex=True)
    shapes = shapely.from_wkt(cells.to_numpy(object, na_value=None))
    return gpd.GeoDataFrame(table, geometry=shapes, crs=crs)


def _crs_beside(path: Path) -> str | None:
    prj = path.with_suffix(".prj")
    return prj.read_text("utf-8-sig") if prj.is_file() else None


def _is_cut_in_a_row(path: Path, last_has_shape: bool) -> bool:
    """GDAL pads a short last row, and drops one that ends inside quotes."""
    with path.open("rb") as file:
        last_line = deque(file, maxlen=1)[0]
    is_open_ended = not last_line.endswith((b"\n", b"\r"))
    return is_open_ended and (last_line.count(b'"') % 2 == 1 or not last_has_shape)
