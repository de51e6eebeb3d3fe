"""Read the layers of a GIS file as one table, filtered by the user's condition.

Where a file or an archive has several layers of lines, choose the streets with `--layer`. Repeat it
to read several together. The folders of a KML are read together by default, and the column
`kml_folder` names each line's. One layer may also stand after its file, as in `city.gpkg:roads`,
and for a boundary, districts or indicators it must.

QGIS's `"city.gpkg|layername=outline"` works too.

Text that is not in its stated encoding, as with a wrong `.cpg`, does not stop the streets from
being read. It cannot name streets, tiles or districts, and `--where` cannot match its accented
letters, until you mend the `.cpg` or save as UTF-8.
"""

import re
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import groupby
from pathlib import Path

import geopandas as gpd
import pandas as pd
import pyarrow as pa
import shapely

from streetdiff import limits
from streetdiff.errors import InputError
from streetdiff.sources.formats.completeness import check_not_one_page
from streetdiff.sources.formats.content import DXF, KML, SHAPEFILE, driver_of
from streetdiff.sources.formats.dxf import CAD_LAYER, read_drawing
from streetdiff.sources.formats.gdal import Dataset
from streetdiff.sources.formats.layer_choice import (
    ANY_ROWS,
    LINES,
    Layer,
    choose_layers,
    layer_names,
)
from streetdiff.sources.formats.parquet import is_parquet, read_parquet
from streetdiff.sources.formats.staging import files_read_with, staged
from streetdiff.sources.formats.text_tables import read_segment_table, read_wkt_table
from streetdiff.sources.tables import check_file
from streetdiff.sources.tags.table import MAPS, listing
from streetdiff.sources.where import filter_rows, names_in

GARBLED = "columns in an unknown encoding"  # a key of a frame's `attrs`
FOLDER = "kml_folder"  # the column that says which folder of a KML file a row is from
ENCODING_REMEDY = "Save it as UTF-8, or put a Shapefile's true encoding, such as 1251, in its .cpg."
_UNREADABLE = (RuntimeError, ValueError, OSError, KeyError, TypeError, shapely.errors.ShapelyError)
_DAMAGED = (EOFError, zlib.error, zipfile.BadZipFile, tarfile.TarError, pa.ArrowException)
_INDEXED = ("GPKG", "SQLite", "OpenFileGDB", SHAPEFILE)  # quick to give rows by their ids
_FOLDERS_AT_ONCE = 200


def read_layers(
    path: Path, geometry: str, layers: Sequence[str] = (), where: str | None = None
) -> gpd.GeoDataFrame:
    """The named layers together, or those that `choose_layers` takes for `geometry`.

    Text that is not in its stated encoding is read as Latin-1, and `attrs[GARBLED]` lists the
    columns that this may have spoilt.
    """
    frame = _read_file(path, geometry, layers, where)
    if not isinstance(frame, gpd.GeoDataFrame):
        raise InputError(f"{path} has no geometry. Give the file or the layer with the shapes.")
    return frame


def read_attribute_table(path: Path, layers: Sequence[str] = ()) -> pd.DataFrame:
    """The columns of a GIS file's only layer, or of the named ones, without any shapes."""
    frame = _read_file(path, ANY_ROWS, layers, None)
    if garbled := frame.attrs.get(GARBLED):
        raise InputError(f"{path}: {garbled[0]} is in an unknown encoding. {ENCODING_REMEDY}")
    shapes = [frame.geometry.name] if isinstance(frame, gpd.GeoDataFrame) else []
    return pd.DataFrame(frame.drop(columns=shapes)).reset_index(drop=True)


def _read_file(path: Path, geometry: str, wanted: Sequence[str], where: str | None) -> pd.DataFrame:
    with _explaining_damage(path):
        if is_parquet(path):
            if wanted:
                raise InputError(f"{path} is Parquet, which has no layers. Name none.")
            return filter_rows(read_parquet(path), where)
        with staged(path) as stand_in:
            layers = choose_layers(stand_in, path, geometry, wanted)
            if len(layers) == 1 and layers[0].dataset.driver == DXF:
                named = [name for name in wanted if name != layers[0].name]
                drawing = read_drawing(layers[0].dataset.path, path, named)
                return filter_rows(_on_layers(drawing, named, path), where)
            if len(layers) == 1 and (layers[0].dataset.driver, geometry) != (KML, LINES):
                return _read_layer(layers[0], where, path)
            frames = []
            for dataset, its_layers in groupby(layers, lambda layer: layer.dataset):
                if dataset.driver == KML:
                    frames += _read_folders(dataset, [layer.name for layer in its_layers])
                else:
                    frames += [_read_whole(layer, path) for layer in its_layers]
            return _filtered(_together(frames, path), where, path)


def layers_in(path: Path, geometry: str) -> list[str]:
    """The names of the layers that may hold `geometry`. A CAD drawing's are its own."""
    with _explaining_damage(path):
        if is_parquet(path):
            return []
        with staged(path) as stand_in:
            if stand_in.is_file() and driver_of(stand_in) == DXF:
                return list(read_drawing(stand_in, path)[CAD_LAYER].unique())
            return layer_names(stand_in, path, geometry)


@contextmanager
def _explaining_damage(path: Path) -> Iterator[None]:
    if not path.is_dir():
        check_file(path, limits.UNPACKED_BYTES)
    suffixes = [part.suffix.lower() for part in files_read_with(path)]
    if suffixes[:1] == [".shp"] and ".shx" not in suffixes:
        raise InputError(
            f"{path} lacks its .shx file. A Shapefile is several files of one name: "
            "keep the .shp, .shx, .dbf and .prj together."
        )
    try:
        yield
    except InputError:
        raise
    except (*_UNREADABLE, *_DAMAGED) as error:
        scratch = re.escape(tempfile.gettempdir()) + r"[/\\]tmp\w{8}[/\\]"
        cause = re.sub(scratch, "", str(error)).split(";")[0].rstrip(".")
        raise InputError(
            f"Cannot read {path}: {cause}. If it is truncated or damaged, export it again."
        ) from None


def _on_layers(frame: pd.DataFrame, wanted: Sequence[str], name: Path) -> pd.DataFrame:
    """The rows of a drawing that are on the named layers, or all of them if none is named."""
    for layer in wanted:
        if layer not in (layers := frame[CAD_LAYER].unique()):
            raise InputError(f"{name} has no layer {layer!r}. It has: {listing(layers)}.")
    return frame[frame[CAD_LAYER].isin(wanted)] if wanted else frame


def _read_layer(layer: Layer, where: str | None, name: Path) -> pd.DataFrame:
    if where is not None and layer.dataset.driver in _INDEXED:
        with suppress(UnicodeDecodeError):  # a whole layer can be read in another encoding
            return _read_matching(layer, where)
    return _filtered(_read_whole(layer, name), where, name)


def _filtered(frame: pd.DataFrame, where: str | None, name: Path) -> pd.DataFrame:
    if frame.attrs.get(GARBLED) and where is not None and not where.isascii():
        raise InputError.of(
            "unknown_encoding",
            "{--where} cannot match the text of {path}, whose encoding is unknown.",
            ENCODING_REMEDY,
            path=name,
        )
    return filter_rows(frame, where)


def _read_whole(layer: Layer, name: Path) -> pd.DataFrame:
    dataset = layer.dataset
    if dataset.driver == DXF:
        return read_drawing(dataset.path, name)
    if not dataset.driver:
        is_table = not is_parquet(dataset.path)
        return read_segment_table(dataset.path, name) if is_table else read_parquet(dataset.path)
    is_csv = dataset.driver == "CSV"
    read = partial(read_wkt_table, dataset) if is_csv else partial(dataset.read, layer=layer.name)
    try:
        frame = read()
    except UnicodeDecodeError:
        frame = read(encoding="ISO-8859-1")
        text = frame.select_dtypes("str")
        frame.attrs[GARBLED] = [c for c in text if text[c].str.contains(r"[^\x00-\x7f]").any()]
    check_not_one_page(dataset, len(frame), name)
    return frame


def _read_matching(layer: Layer, where: str) -> pd.DataFrame:
    """Only the rows that match, so that a city can be taken from a country's file."""
    dataset = layer.dataset
    info = dataset.info(layer.name)
    id_column = info["fid_column"] or "fid"
    needed = names_in(where) | set(MAPS)
    columns = [column for column in info["fields"] if column.lower() in needed]
    cells = dataset.read(layer=layer.name, columns=columns, read_geometry=False)
    cells = cells.reindex(columns=info["fields"]).rename_axis(id_column)  # errors list them all
    ids = filter_rows(cells, where).index.to_numpy()
    return dataset.read(layer=layer.name, fids=ids).rename_axis(id_column)


def _read_folders(dataset: Dataset, names: list[str]) -> list[pd.DataFrame]:
    """Many folders in each call, since GDAL parses the whole file for a call."""
    unquotable = [name for name in names if re.search(r'["\\]', name)]
    frames = [dataset.read(layer=name).assign(**{FOLDER: name}) for name in unquotable]
    selects = [
        f'SELECT *, {number} AS {FOLDER} FROM "{name}"'
        for number, name in enumerate(names)
        if name not in unquotable
    ]
    for start in range(0, len(selects), _FOLDERS_AT_ONCE):
        frame = dataset.read(sql=" UNION ALL ".join(selects[start : start + _FOLDERS_AT_ONCE]))
        frames.append(frame.assign(**{FOLDER: [names[number] for number in frame[FOLDER]]}))
    return frames


def _together(frames: list[pd.DataFrame], name: Path) -> pd.DataFrame:
    """One table, in the first layer's coordinate system. Columns are matched in any case."""
    if not all(isinstance(frame, gpd.GeoDataFrame) for frame in frames):
        raise InputError(f"A layer of {name} has no geometry. Name only those with the shapes.")
    if len({frame.crs is None for frame in frames}) > 1:
        raise InputError(f"Only some layers of {name} have a coordinate system. Set it in a GIS.")
    spelling: dict[str, str] = {}
    alike = [
        (frame if frame.crs == frames[0].crs else frame.to_crs(frames[0].crs)).rename(
            columns=lambda column: spelling.setdefault(column.lower(), column)
        )
        for frame in frames
    ]
    whole = pd.concat(alike, ignore_index=True)
    whole.attrs[GARBLED] = [column for frame in frames for column in frame.attrs.get(GARBLED, ())]
    return whole
