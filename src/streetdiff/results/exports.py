"""The copies of a result's tables that spreadsheets and GIS programs open."""

import io
import re
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio

from streetdiff.arrays import Array

_FORMULA = re.compile(r"[=+\-@\t\r](?![\d.]+, ?-?[\d.]+$)")  # a southern lat,lon is no formula


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """With ten significant digits, and no cell that a spreadsheet would run."""
    columns = [_as_cells(column) for _, column in table.items()]
    safe = pd.DataFrame(dict(enumerate(columns))).set_axis(list(map(_as_text, table)), axis=1)
    text = safe.to_csv(index=False, lineterminator="\n")
    # Excel reads UTF-8 only after a byte-order mark.
    path.write_text(text, "ascii" if text.isascii() else "utf-8-sig")


def _as_cells(column: pd.Series) -> Array:
    """Each distinct value is formatted once, since a table of pairs repeats most of them."""
    codes, values = pd.factorize(column)
    as_cell = "{:.10g}".format if column.dtype.kind == "f" else _as_text
    cells: Array = np.array([*map(as_cell, values.tolist()), ""], object)[codes]
    return cells


def write_geopackage(tiles: gpd.GeoDataFrame, path: Path) -> None:
    content = io.BytesIO()  # GDAL's errors carry no errno, so Python does the writing
    pyogrio.write_dataframe(tiles, content, layer=path.stem, driver="GPKG", geometry_type="Polygon")
    path.write_bytes(content.getbuffer())
