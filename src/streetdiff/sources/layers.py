"""Open one layer of a GIS file, filtered by the user's SQL."""

import json
import tempfile
import warnings
from pathlib import Path

import geopandas as gpd
import pyarrow as pa
import pyarrow.parquet as pq
import pyogrio
import shapely

from streetdiff import limits
from streetdiff.errors import InputError
from streetdiff.tables import check_file

PARQUET = (".parquet", ".geoparquet")
SUFFIXES = (*PARQUET, ".gpkg", ".shp", ".geojson", ".json", ".zip", ".fgb", ".gdb", ".kml")
_UNREADABLE = (RuntimeError, ValueError, OSError, KeyError, TypeError, shapely.errors.ShapelyError)


def read_layer(
    path: Path, geometry: str, layer: str | None = None, where: str | None = None
) -> gpd.GeoDataFrame:
    """The named layer, or the only one that may hold `geometry` ("LineString" or "Polygon")."""
    if not path.is_dir():
        check_file(path, limits.UNPACKED_BYTES)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # GDAL remarks on measures and odd field types
            if path.suffix.lower() in PARQUET:
                return filter_rows(_read_parquet(path), where)
            frame = _read(path.resolve(), _choose_layer(path, geometry, layer), where)
    except InputError:
        raise
    except (*_UNREADABLE, pa.ArrowException) as error:
        raise InputError(
            f"Cannot read {path}: {str(error).split(';')[0].rstrip('.')}. "
            "If it is truncated or damaged, export it again."
        ) from None
    if not isinstance(frame, gpd.GeoDataFrame):
        raise InputError(f"{path} has no geometry. Give the file or --layer with the shapes.")
    if path.suffix.lower() == ".shp":
        _check_whole_shapefile(path)
    return frame


def _check_whole_shapefile(path: Path) -> None:
    """GDAL reads the records that a truncated Shapefile has lost as empty shapes."""
    with path.open("rb") as file:
        stated_bytes = 2 * int.from_bytes(file.read(28)[24:], "big")
    if path.stat().st_size < stated_bytes:
        raise InputError(f"{path} is truncated. Download or export it again.")


def _choose_layer(path: Path, geometry: str, layer: str | None) -> str:
    layers = dict(pyogrio.list_layers(path.resolve()).tolist())
    if layer is not None:
        if layer not in layers:
            raise InputError(f"{path} has no layer {layer!r}. It has: {', '.join(layers)}.")
        return layer
    fitting = [name for name, kind in layers.items() if geometry in str(kind) or kind == "Unknown"]
    if len(fitting) > 1:
        raise InputError(f"{path} has the layers {', '.join(fitting)}. Choose one with --layer.")
    if not layers:
        raise InputError(f"{path} has no layers. Export it again.")
    return str((fitting or list(layers))[0])


def _read(path: Path, layer: str, where: str | None) -> gpd.GeoDataFrame:
    if where is None:
        return pyogrio.read_dataframe(path, layer=layer, on_invalid="ignore")
    columns = ", ".join(pyogrio.read_info(path, layer=layer)["fields"]) or "none"
    try:
        frame = pyogrio.read_dataframe(path, layer=layer, where=where, on_invalid="ignore")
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


def _read_parquet(path: Path) -> gpd.GeoDataFrame:
    with pq.ParquetFile(path) as file:
        groups = range(file.num_row_groups)
        unpacked = sum(file.metadata.row_group(group).total_byte_size for group in groups)
        schema, rows = file.schema_arrow, file.metadata.num_rows
    if unpacked > limits.UNPACKED_BYTES or rows > limits.STREET_POINTS:
        raise InputError(
            f"{path} is over the limit of {limits.UNPACKED_BYTES / 1e9:g} GB unpacked or "
            f"{limits.STREET_POINTS:,} rows. Export only the city."
        )
    if json.loads((schema.metadata or {}).get(b"geo", "{}")):
        return gpd.read_parquet(path)
    if "geometry" not in schema.names:
        raise InputError(f"{path} has no geometry column. Export it as GeoParquet.")
    table = pq.read_table(path).to_pandas()  # Overture's own files: plain WKB
    return gpd.GeoDataFrame(table.assign(geometry=shapely.from_wkb(table["geometry"].to_numpy())))
