"""Find the layers of a GIS file or an archive, and choose those that are meant."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import geopandas as gpd
import shapely
from pyogrio.errors import DataSourceError

from streetdiff.errors import InputError
from streetdiff.sources.formats.completeness import check_not_truncated
from streetdiff.sources.formats.content import DXF, KML, driver_of, xml_root
from streetdiff.sources.formats.gdal import Dataset
from streetdiff.sources.formats.parquet import is_parquet
from streetdiff.sources.formats.staging import COMPANION_SUFFIXES, is_archive
from streetdiff.sources.formats.text_tables import WKT_SHAPES, is_segment_table, is_wkt_table
from streetdiff.sources.osm.stream import is_pbf
from streetdiff.sources.tags.table import listing

LINES, POLYGONS, ANY_ROWS = "LineString", "Polygon", ""
# An archive's unreadable files are skipped, but not these: the wrong layer could be left.
_SURELY_DATA = (".shp", ".gpkg", ".geojson", ".gdb", ".fgb", ".gml", ".kml", ".tab", ".mif")
_ONE_TABLE = ("", "CSV", DXF)  # the drivers of files that list no layers
_DXF_TABLE = "entities"  # what QGIS calls all of a drawing
_QGIS_STYLES = "layer_styles"


@dataclass(frozen=True)
class Layer:
    """A layer of a staged file. Parquet and a table of segments need no driver, and have none."""

    dataset: Dataset
    name: str
    geometry: str  # as the file declares it


def choose_layers(stand_in: Path, path: Path, geometry: str, wanted: Sequence[str]) -> list[Layer]:
    """The layers to read from `stand_in`, which `staged(path)` gave.

    With none `wanted`, that is the only layer that holds `geometry` or, for lines, every folder
    of a KML file.
    """
    layers = _named_layers(stand_in, path)
    listed = list(layers.values())
    if [layer.dataset.driver for layer in listed] == [DXF]:
        return listed  # its reader chooses among the drawing's own layers
    for name in wanted:
        if name not in layers:
            raise InputError(f"{path} has no layer {name!r}. It has: {listing(layers)}.")
    if wanted:
        return [layers[name] for name in wanted]
    fitting = _declaring(layers, geometry)
    datasets = {layer.dataset for layer in fitting.values()}
    if geometry == LINES and len(datasets) == 1 and datasets.pop().driver == KML:
        return list(fitting.values())
    if len(fitting) > 1:
        fitting = {name: layer for name, layer in fitting.items() if _holds(layer, geometry)}
    if len(fitting) > 1:
        raise InputError.of(
            "several_layers",
            "{path} has the layers {layers}.",
            "Choose one with {--layer}, or several by repeating it."
            if geometry == LINES
            else 'Choose one as in "{path}:{first}".',
            path=path,
            layers=listing(fitting),
            first=next(iter(fitting)),
        )
    return list(fitting.values()) or listed[:1]


def layer_names(stand_in: Path, path: Path, geometry: str) -> list[str]:
    """Those that may hold `geometry`, by the names that `choose_layers` takes."""
    return list(_declaring(_named_layers(stand_in, path), geometry))


def _named_layers(stand_in: Path, path: Path) -> dict[str, Layer]:
    listed = _archive_layers(stand_in, path) if is_archive(path) else _layers(stand_in, path)
    if not listed:
        raise InputError(f"{path} has no layers. Export it again or, if it is packed, unpack it.")
    uses = Counter(layer.name for layer in listed)
    return {
        layer.name
        if uses[layer.name] == 1
        else f"{layer.dataset.path.relative_to(stand_in).as_posix()}/{layer.name}": layer
        for layer in listed
    }


def _declaring(layers: dict[str, Layer], geometry: str) -> dict[str, Layer]:
    return {
        name: layer
        for name, layer in layers.items()
        if geometry in layer.geometry or layer.geometry == "Unknown"
    }


def _holds(layer: Layer, geometry: str) -> bool:
    """Whether a layer has such shapes. One that declares their type need only have a row."""
    if layer.dataset.driver in _ONE_TABLE:
        return True
    is_mixed = geometry != ANY_ROWS and layer.geometry == "Unknown"
    rows = layer.dataset.read(layer=layer.name, columns=[], max_features=None if is_mixed else 1)
    if not (is_mixed and isinstance(rows, gpd.GeoDataFrame)):
        return len(rows) > 0
    parts = shapely.get_parts(rows.geometry.to_numpy())
    return bool((shapely.get_dimensions(parts) == (1 if geometry == LINES else 2)).any())


def _dataset(file: Path) -> Dataset | None:
    if is_wkt_table(file, WKT_SHAPES):
        return Dataset(file, "CSV")
    driver = "" if is_parquet(file) or is_segment_table(file) else driver_of(file)
    return None if driver is None else Dataset(file, driver)


def _layers(file: Path, path: Path) -> list[Layer]:
    dataset = _dataset(file)
    if dataset is not None and dataset.driver in _ONE_TABLE:
        return [Layer(dataset, _DXF_TABLE if dataset.driver == DXF else file.stem, "Unknown")]
    try:
        if dataset is not None:
            check_not_truncated(dataset, path)
            return [
                Layer(dataset, name, kind)
                for name, kind in dataset.layers().items()
                if name != _QGIS_STYLES
            ]
    except DataSourceError as error:
        if "not recognized as" not in str(error):
            raise
    called = f"{file.name} in {path}" if is_archive(path) else path
    raise _UnknownFormatError(
        f"{called} is not in a format that streetdiff reads: OpenStreetMap, GraphML, GMNS, "
        "Parquet, or a common GIS format. It does not follow a file that points to other files "
        "or to a server. Export the shapes from a GIS as a GeoPackage."
    )


class _UnknownFormatError(InputError):
    """No allowed driver reads the file."""


def _archive_layers(folder: Path, path: Path) -> list[Layer]:
    layers = []
    for member in sorted(folder.rglob("*")):
        suffix = member.suffix.lower()
        is_dataset = suffix == ".gdb" if member.is_dir() else suffix not in COMPANION_SUFFIXES
        if not is_dataset or member.parent.suffix.lower() == ".gdb":
            continue
        is_osm = xml_root(member) == "osm" or is_pbf(member)
        if is_osm or member.name == "link.csv" or suffix in (".zip", ".kmz", ".graphml"):
            raise InputError(f"{path} holds {member.name}. Unpack it, and give that file.")
        try:
            layers += _layers(member, path)
        except (DataSourceError, _UnknownFormatError):
            if suffix in _SURELY_DATA:
                raise
    return layers
