"""Read Parquet with geometry: one file, or a partitioned folder."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import geopandas as gpd
import pandas as pd
import pyarrow.parquet as pq
import shapely

from streetdiff import limits
from streetdiff.errors import InputError
from streetdiff.sources.formats.content import head_of

_WKB_COLUMNS = ("geometry", "geom", "wkb_geometry")
_NO_VALUE = ("__HIVE_DEFAULT_PARTITION__", "NULL")


def is_parquet(path: Path) -> bool:
    """Whether a path is a Parquet file, or a folder with no other data in it."""
    if path.is_dir():
        return any(_data_files(path)) and all(map(is_parquet, _data_files(path)))
    return path.suffix.lower() in (".parquet", ".geoparquet") or head_of(path)[:4] == b"PAR1"


def parquet_files(path: Path) -> list[Path]:
    """The file itself, or every part in a folder."""
    return sorted(_data_files(path)) if path.is_dir() else [path]


def _data_files(folder: Path) -> Iterator[Path]:
    for entry in folder.iterdir():
        if not entry.name.lower().startswith((".", "_", "readme", "licen")):
            yield from _data_files(entry) if entry.is_dir() else [entry]


def read_parquet(path: Path) -> gpd.GeoDataFrame:
    """All rows. Subfolders named like `class=primary` give a column that their files lack."""
    parts = parquet_files(path)
    _check_size(path, parts)
    if not path.is_dir():
        return _read_part(path)
    frames, partition_columns = [], set()
    for part in parts:
        frame = _read_part(part)
        for folder in part.relative_to(path).parts[:-1]:
            column, sign, value = map(unquote, folder.partition("="))
            if sign and column not in frame:
                frame[column] = None if value in _NO_VALUE else value
                partition_columns.add(column)
        frames.append(frame)
    whole = pd.concat(frames, ignore_index=frames[0].index.names == [None])
    for column in partition_columns:
        if whole[column].dropna().astype(str).str.fullmatch(r"0|-?[1-9]\d*").all():
            whole[column] = pd.to_numeric(whole[column])
    return whole


def _check_size(path: Path, parts: list[Path]) -> None:
    rows = unpacked_bytes = 0
    for part in parts:
        with part.open("rb") as file:
            metadata = pq.read_metadata(file)
        rows += metadata.num_rows
        groups = map(metadata.row_group, range(metadata.num_row_groups))
        unpacked_bytes += sum(group.total_byte_size for group in groups)
    if unpacked_bytes > limits.UNPACKED_BYTES or rows > limits.STREET_POINTS:
        raise InputError(
            f"{path} is over the limit of {limits.UNPACKED_BYTES / 1e9:g} GB unpacked or "
            f"{limits.STREET_POINTS:,} rows. Export only the city."
        )


def _read_part(path: Path) -> gpd.GeoDataFrame:
    # Given a path, Arrow would take the folders above it for partitions.
    with path.open("rb") as file:
        part = pq.ParquetFile(file)
        if json.loads((part.metadata.metadata or {}).get(b"geo", "{}")):
            return gpd.read_parquet(file)
        column, crs = _geometry_column(part, path)
        table = part.read()
    shapes = shapely.from_wkb(table[column].to_numpy())
    return gpd.GeoDataFrame(table.drop_columns(column).to_pandas(), geometry=shapes, crs=crs)


def _geometry_column(part: pq.ParquetFile, path: Path) -> tuple[str, Any]:
    """The column of Parquet's own geometry type and its system, or else one of plain WKB."""
    for column in part.schema:
        if str(column.logical_type).startswith(("Geometry", "Geography")):
            crs = json.loads(column.logical_type.to_json()).get("crs") or "OGC:CRS84"
            if str(crs).startswith("projjson:"):
                crs = part.metadata.metadata[crs.removeprefix("projjson:").encode()].decode()
            return column.name, crs.replace("srid:", "EPSG:") if isinstance(crs, str) else crs
    for name in part.schema_arrow.names:
        if name.lower() in _WKB_COLUMNS:
            return name, None
    raise InputError(f"{path} has no geometry column. Export it as GeoParquet.")
