"""What dropped files hold, so that their layers and columns can be chosen from lists."""

from contextlib import suppress
from pathlib import Path

import pandas as pd
import shapely

from streetdiff.app.choices import with_layer
from streetdiff.app.problems import Json, for_page
from streetdiff.cities.districts import naming_column
from streetdiff.errors import InputError
from streetdiff.sources import files
from streetdiff.sources.boundary import read_polygons
from streetdiff.sources.formats.layer_choice import ANY_ROWS, LINES, POLYGONS
from streetdiff.sources.formats.layers import layers_in, read_layers
from streetdiff.sources.formats.staging import COMPANION_SUFFIXES
from streetdiff.studies.relate.indicator_table import as_numbers, read_indicators

_GEOMETRY = {"streets": LINES, "plan": LINES, "polygons": POLYGONS, "table": ANY_ROWS}
_WITH_SIDECARS = (".shp", ".tab", ".mif")  # also indexes and styles, which nothing reads
_SIDECARS = {*COMPANION_SUFFIXES, ".qml", ".qmd", ".xsd", ".gfs", ".gpkg-shm"}
_OUTLINE_DEG = 5e-5


def sources_in(folder: str) -> list[str]:
    """The names of a drop's main files. A Shapefile's several, or GMNS's tables, are one."""
    return [path.relative_to(Path(folder).parent).as_posix() for path in _sources(Path(folder))]


def _sources(folder: Path) -> list[Path]:
    paths = sorted(folder.iterdir())
    paths.sort(key=lambda path: not path.name.lower().endswith(("link.csv", *_WITH_SIDECARS)))
    sources: list[Path] = []
    taken: set[Path] = set()
    for path in paths:
        if path.is_dir() and not files.holds_streets(path):
            sources += _sources(path)
        elif path not in taken:
            sources.append(path)
            with suppress(InputError):  # reading it will say why
                taken.update(files.parts_of(path))
            if path.suffix.lower() in _WITH_SIDECARS:
                taken.update(one for one in paths if one.name.startswith(f"{path.stem}."))
    return sorted([path for path in sources if path.suffix.lower() not in _SIDECARS] or sources)


def contents(file: str, layer: str, role: str) -> Json:
    """A file's `layers` and the `options` that it takes and, of one layer, the `columns`.

    Polygons and tables also have their columns of `numbers`, and polygons their `outlines`. Where
    the layer cannot be read, `notes` says why, and the rest is still given.
    """
    path, source = Path(file), with_layer(file, layer)
    found: Json = {"layers": [], "options": [], "columns": [], "numbers": [], "notes": []}
    with suppress(InputError):  # as for a spreadsheet
        found["options"] = sorted(files.options_taken(path))
    try:
        if "layer" in found["options"]:
            found["layers"] = layers_in(path, _GEOMETRY[role])
        if role == "table":
            found |= _columns_of(read_indicators(source))
        elif role == "polygons":
            frame = read_polygons(source)
            table = pd.DataFrame(frame.drop(columns=frame.geometry.name)).reset_index(drop=True)
            outlines = shapely.simplify(frame.geometry.to_numpy(), _OUTLINE_DEG)
            found |= _columns_of(table) | {"names": naming_column(table)}
            found["outlines"] = [outline.__geo_interface__ for outline in outlines]
        elif "direction_column" in found["options"] and role == "streets":
            frame = read_layers(path, LINES, [layer] if layer else [])
            found["columns"] = [str(name) for name in frame if name != frame.geometry.name]
    except InputError as error:
        found["notes"] = [for_page(error.note)]
    return found


def _columns_of(table: pd.DataFrame) -> Json:
    numbers = []
    for name, cells in table.items():
        with suppress(InputError):
            numbers += [str(name)] * (as_numbers(cells) is not None)
    return {"columns": list(map(str, table)), "numbers": numbers}
