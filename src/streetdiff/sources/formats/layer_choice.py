"""Find the layers of a GIS file or an archive, and choose the one that is meant."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pyogrio
from pyogrio.errors import DataSourceError

from streetdiff.errors import InputError
from streetdiff.sources.formats.content import is_wkt_table, xml_root
from streetdiff.sources.formats.gdal_guard import check_text, points_elsewhere
from streetdiff.sources.formats.parquet import is_parquet
from streetdiff.sources.formats.staging import COMPANION_SUFFIXES, is_archive
from streetdiff.sources.osm.stream import is_pbf

WKT_SHAPES = "LINESTRING|POLYGON"
# In an archive, such a file is no README: passing over a damaged one could leave the wrong layer.
_SURELY_DATA = (".shp", ".gpkg", ".geojson", ".gdb", ".fgb", ".gml", ".kml", ".tab", ".mif")


@dataclass(frozen=True)
class _Layer:
    dataset: Path
    name: str
    geometry: str


def choose_layer(stand_in: Path, path: Path, geometry: str, wanted: str | None) -> tuple[Path, str]:
    """The dataset and the layer to read from `stand_in`, which `staged(path)` gave.

    Without a `wanted` name, it is the only layer that may hold `geometry`.
    """
    listed = _archive_layers(stand_in, path) if is_archive(path) else _file_layers(stand_in, path)
    if not listed:
        raise InputError(f"{path} has no layers. Export it again or, if it is packed, unpack it.")
    uses = Counter(layer.name for layer in listed)
    layers = {
        layer.name
        if uses[layer.name] == 1
        else f"{layer.dataset.relative_to(stand_in).as_posix()}/{layer.name}": layer
        for layer in listed
    }
    if wanted is None:
        fitting = [
            name
            for name, layer in layers.items()
            if geometry in layer.geometry or layer.geometry == "Unknown"
        ]
        if len(fitting) > 1:
            how = f'as in "{path}:{fitting[0]}"' if geometry == "Polygon" else "with --layer"
            raise InputError(f"{path} has the layers {', '.join(fitting)}. Choose one {how}.")
        wanted = (fitting or list(layers))[0]
    if wanted not in layers:
        raise InputError(f"{path} has no layer {wanted!r}. It has: {', '.join(layers)}.")
    return layers[wanted].dataset, layers[wanted].name


def _file_layers(dataset: Path, path: Path) -> list[_Layer]:
    if points_elsewhere(dataset):
        raise InputError(
            f"{path} points to other files or to a server, which streetdiff does not follow. "
            "Give the file with the shapes, or export them from a GIS as a GeoPackage."
        )
    try:
        return _layers(dataset, path)
    except DataSourceError as error:
        if "not recognized as" not in str(error):
            raise
        raise InputError(
            f"{path} is not in a format that streetdiff reads: OpenStreetMap, GraphML, GMNS, "
            "Parquet, or a GIS format such as GeoPackage. If it is damaged, export it again."
        ) from None


def _layers(dataset: Path, path: Path) -> list[_Layer]:
    if is_parquet(dataset) or is_wkt_table(dataset, WKT_SHAPES):
        return [_Layer(dataset, dataset.stem, "Unknown")]
    check_text(dataset, path)
    return [_Layer(dataset, name, str(kind)) for name, kind in pyogrio.list_layers(dataset)]


def _archive_layers(folder: Path, path: Path) -> list[_Layer]:
    layers = []
    for member in sorted(folder.rglob("*")):
        suffix = member.suffix.lower()
        is_dataset = suffix == ".gdb" if member.is_dir() else suffix not in COMPANION_SUFFIXES
        if not is_dataset or member.parent.suffix.lower() == ".gdb" or points_elsewhere(member):
            continue
        is_osm = xml_root(member) == "osm" or is_pbf(member)
        if is_osm or member.name == "link.csv" or suffix in (".zip", ".kmz", ".graphml"):
            raise InputError(f"{path} holds {member.name}. Unpack it, and give that file.")
        if is_archive(member):  # a spreadsheet or a letter
            continue
        try:
            layers += _layers(member, path)
        except DataSourceError:
            if suffix in _SURELY_DATA:
                raise
    return layers
