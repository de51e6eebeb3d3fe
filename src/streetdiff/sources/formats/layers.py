"""Open one layer of a GIS file, filtered by the user's SQL."""

import re
import sqlite3
import tarfile
import tempfile
import zipfile
import zlib
from collections import deque
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd
import pyarrow as pa
import pyogrio
import shapely

from streetdiff import limits
from streetdiff.errors import InputError
from streetdiff.sources.formats.content import is_wkt_table
from streetdiff.sources.formats.gdal_guard import offline_gdal
from streetdiff.sources.formats.layer_choice import WKT_SHAPES, choose_layer
from streetdiff.sources.formats.parquet import is_parquet, read_parquet
from streetdiff.sources.formats.staging import staged
from streetdiff.tables import check_file

GARBLED = "columns in an unknown encoding"  # a key of a frame's `attrs`
ENCODING_REMEDY = "Save it as UTF-8, or put a Shapefile's true encoding, such as 1251, in its .cpg."
_UNREADABLE = (RuntimeError, ValueError, OSError, KeyError, TypeError, shapely.errors.ShapelyError)
_DAMAGED = (EOFError, zlib.error, zipfile.BadZipFile, tarfile.TarError, sqlite3.Error)


def read_layer(
    path: Path, geometry: str, layer: str | None = None, where: str | None = None
) -> gpd.GeoDataFrame:
    """The named layer, or the only one that may hold `geometry` ("LineString" or "Polygon").

    Text that is not in its stated encoding is read as Latin-1, and `attrs[GARBLED]` lists the
    columns that this may have spoilt.
    """
    if not path.is_dir():
        check_file(path, limits.UNPACKED_BYTES)
    try:
        with offline_gdal():
            if is_parquet(path):
                if layer is not None:
                    raise InputError(f"{path} is Parquet, which has no layers. Name none.")
                return filter_rows(read_parquet(path), where)
            with staged(path) as stand_in:
                frame = _read_dataset(*choose_layer(stand_in, path, geometry, layer), where, path)
    except InputError:
        raise
    except (*_UNREADABLE, *_DAMAGED, pa.ArrowException) as error:
        scratch = re.escape(tempfile.gettempdir()) + r"[/\\]tmp\w{8}[/\\]"
        cause = re.sub(scratch, "", str(error)).split(";")[0].rstrip(".")
        raise InputError(
            f"Cannot read {path}: {cause}. If it is truncated or damaged, export it again."
        ) from None
    if not isinstance(frame, gpd.GeoDataFrame):
        raise InputError(f"{path} has no geometry. Give the file or the layer with the shapes.")
    return frame


def _read_dataset(dataset: Path, layer: str, where: str | None, name: Path) -> pd.DataFrame:
    if is_parquet(dataset):
        return filter_rows(read_parquet(dataset), where)
    if dataset.suffix.lower() == ".shp":
        _check_whole_shapefile(dataset, name)
    read = _read_wkt_table if is_wkt_table(dataset, WKT_SHAPES) else _read
    try:
        return read(dataset, layer, where)
    except UnicodeDecodeError:
        if where is not None and not where.isascii():
            raise InputError(
                f"--where cannot match the text of {name}, whose encoding is unknown. "
                + ENCODING_REMEDY
            ) from None
    frame = read(dataset, layer, where, encoding="ISO-8859-1")
    text = frame.select_dtypes("str")
    frame.attrs[GARBLED] = [c for c in text if text[c].str.contains(r"[^\x00-\x7f]").any()]
    return frame


def _check_whole_shapefile(path: Path, name: Path) -> None:
    """GDAL reads the records that a truncated Shapefile has lost as empty shapes."""
    with path.open("rb") as file:
        stated_bytes = 2 * int.from_bytes(file.read(28)[24:], "big")
    if path.stat().st_size < stated_bytes:
        raise InputError(f"{name} is truncated. Download or export it again.")


def _read_wkt_table(path: Path, _: str, where: str | None, **options: Any) -> gpd.GeoDataFrame:
    table = pyogrio.read_dataframe(
        f"CSV:{path}", read_geometry=False, AUTODETECT_TYPE="YES", AUTODETECT_SIZE_LIMIT="0",
        **{"encoding": "UTF-8"} | options,
    )  # fmt: skip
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
    crs = f"EPSG:{codes[0]}" if len(codes) else None
    if crs is None and path.with_suffix(".prj").is_file():
        crs = path.with_suffix(".prj").read_text("utf-8-sig")
    cells = cells.str.replace(r"^SRID=\d+;", "", regex=True)
    shapes = shapely.from_wkt(cells.to_numpy(object, na_value=None))
    return filter_rows(gpd.GeoDataFrame(table, geometry=shapes, crs=crs), where)


def _is_cut_in_a_row(path: Path, last_has_shape: bool) -> bool:
    """GDAL pads a short last row, and drops one that ends inside quotes."""
    with path.open("rb") as file:
        last_line = deque(file, maxlen=1)[0]
    is_open_ended = not last_line.endswith((b"\n", b"\r"))
    return is_open_ended and (last_line.count(b'"') % 2 == 1 or not last_has_shape)


def _read(path: Path, layer: str, where: str | None, **options: Any) -> gpd.GeoDataFrame:
    if where is None:
        return pyogrio.read_dataframe(path, layer=layer, on_invalid="ignore", **options)
    columns = ", ".join(pyogrio.read_info(path, layer=layer, **options)["fields"]) or "none"
    try:
        frame = pyogrio.read_dataframe(
            path, layer=layer, where=where, on_invalid="ignore", **options
        )
    except UnicodeDecodeError:
        raise
    except _UNREADABLE:
        raise InputError(
            f"Cannot apply --where {where!r}. Write SQL, such as \"class IN ('local', 'main')\". "
            f"The columns: {columns}."
        ) from None
    if frame.empty:
        raise InputError(f"No row matches --where {where!r}. The columns: {columns}.")
    return frame


def filter_rows(frame: gpd.GeoDataFrame, where: str | None) -> gpd.GeoDataFrame:
    """Apply --where to a table in memory, through GDAL, so that every format has one dialect."""
    if where is None:
        return frame
    attributes = frame.drop(columns=frame.geometry.name).reset_index(drop=True)
    plain = attributes.infer_objects().select_dtypes(["number", "bool", "str", "category"])
    plain = plain.loc[:, plain.columns.str.lower() != "fid"].assign(row_number=range(len(frame)))
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder, "rows.gpkg")
        pyogrio.write_dataframe(plain, scratch, layer="rows")
        return frame.iloc[_read(scratch, "rows", where)["row_number"].to_numpy()]
