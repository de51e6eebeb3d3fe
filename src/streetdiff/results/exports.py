"""The copies of a result's tables that spreadsheets and GIS programs open."""

import io
import re
from pathlib import Path

import geopandas as gpd
import pandas as pd
import pyogrio

_FORMULA = re.compile(r"[=+\-@\t\r](?![\d.]+, ?-?[\d.]+$)")  # a southern lat,lon is no formula


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def write_csv(table: pd.DataFrame, path: Path) -> None:
    texts = table.select_dtypes(["str", "object"]).columns
    safe = table.copy()
    safe[texts] = safe[texts].map(_as_text)
    text = safe.rename(columns=_as_text).to_csv(
        index=False, float_format="%.10g", lineterminator="\n"
    )
    # Excel reads UTF-8 only after a byte-order mark.
    path.write_text(text, "ascii" if text.isascii() else "utf-8-sig")


def write_geopackage(tiles: gpd.GeoDataFrame, path: Path) -> None:
    content = io.BytesIO()  # GDAL's errors carry no errno, so Python does the writing
    pyogrio.write_dataframe(tiles, content, layer=path.stem, driver="GPKG", geometry_type="Polygon")
    path.write_bytes(content.getbuffer())
