"""What the user means by a city: a name, a point, a file, a sample or an object.

A CITY is a place name, `lat,lon`, a file, `sample:NAME` or `atlas:NAME`, with an optional `LABEL=`
in front. A file's label defaults to its name without suffixes. Where that says nothing, as
`roads.shp` or `centerlines.gpkg`, it is the town that the gazetteer knows there, unless another
city has that label. A name in lower case that starts with its own town's is spelt as a name:
`sao-paulo-2021.gpkg` is São Paulo 2021. `--pair` and a result's methods find a label whatever its
case, accents and hyphens.

Text that looks like a path, or is the name of a street file in the current folder without its
suffix, is never sent to a server.
"""

import glob
import os
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from streetdiff.errors import InputError
from streetdiff.notes import Note, inform, warn
from streetdiff.settings import Reading
from streetdiff.sources import files, samples
from streetdiff.sources.atlas_names import EntryGround
from streetdiff.sources.boundary import split_layer
from streetdiff.sources.places import gazetteer
from streetdiff.sources.places.towns import Place
from streetdiff.sources.where import is_about

_NUMBER = r"\s*([-+−]?\d+(?:\.\d*)?)°?\s*"
_POINT = re.compile(f"{_NUMBER},{_NUMBER}")
_COMMONPLACE = re.compile(
    r"(street|road|highway)?(s|(cent(er|re))?lines?|networks?|segments?|links?|map)|street|road"
    r"|highway|cent(er|re)|edges?|graph|data|export|output|layer|untitled|download|osm|gis|free"
    r"|drive|\d|calles|ejes|viario|vias|ruas|rues|routes|voirie|troncon|de|strassen|strade|wegen"
)
_SLUG = re.compile(r"[a-z]{3,}([-_][a-z0-9]+)*")
_FILE_LIKE = re.compile(r"[/\\]|^[~.]|\.[a-z0-9]{2,10}$")


@dataclass(frozen=True)
class Request:
    label: str
    source: Any  # a Path, a graph or a GeoDataFrame; None for OpenStreetMap round the place
    place: Place | None
    reading: Reading
    attributes: Mapping[str, str] = field(default_factory=dict)
    entry: EntryGround | None = None
    stand_in_label: str | None = None  # a file's name, such as "centerlines" or "new-york"


def parse_city(city: Any, reading: Reading, label: str | None = None) -> Request:
    place = None
    if isinstance(city, tuple) and len(city) == 2 and not files.is_node_edge_pair(city):
        city = f"{city[0]},{city[1]}"
    if isinstance(city, str):
        own_label, city = _split_label(city.strip())
        label = label or own_label
    if isinstance(city, os.PathLike) or (isinstance(city, str) and names_a_file(city)):
        path, layers = split_layer(city)
        source, default = locate_file(os.fspath(path if layers else city), Path())
        reading = replace(reading, layer=layers) if layers else reading
    elif isinstance(city, str):
        if not reading.osm:
            _check_not_a_file_stem(city)
        source, place = None, locate_place(city)
        default = city
    elif isinstance(city, Place):
        source, place, default = None, city, city.name
    else:
        source, default = city, "City"
    request = Request(checked_label(label or default), source, place, reading)
    if (
        label is None
        and isinstance(source, Path)
        and (says_nothing(default) or _SLUG.fullmatch(default))
    ):
        return replace(request, stand_in_label=request.label)
    return request


def says_nothing(name: str) -> bool:
    """Whether a file's name is one that any file of streets might have."""
    words = gazetteer.fold(re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", name)).split()
    return all(map(_COMMONPLACE.fullmatch, words)) and not all(map(str.isdecimal, words))


def with_fitting_where(requests: Sequence[Request]) -> list[Request]:
    """The requests, where a condition on a GIS file's columns filters only the GIS files."""
    filtered = [request for request in requests if request.reading.where is not None]
    for_files = {
        where
        for request in filtered
        if (where := request.reading.where) and _is_table(request) and not is_about(where)
    }
    fitted = []
    for request in requests:
        if request.reading.where in for_files and not _is_table(request):
            warn(
                Note(
                    "where_not_applied",
                    "{--where} names a GIS file's columns, so it does not filter {city}.",
                    city=request.label,
                )
            )
            request = replace(request, reading=replace(request.reading, where=None))
        fitted.append(request)
    return fitted


def _is_table(request: Request) -> bool:
    return "tile_column" in files.options_taken(request.source)


def checked_label(label: object) -> str:
    text = " ".join(unicodedata.normalize("NFC", str(label)).split())
    if not text or len(text) > 200 or any(unicodedata.category(c) in ("Cc", "Cs") for c in text):
        raise InputError(f"{text[:40]!r} cannot be a label. Use 1 to 200 printable characters.")
    return text


def _split_label(text: str) -> tuple[str | None, str]:
    """Labels and paths may both hold "=", so a split that leaves an existing file comes first."""
    if "=" not in text or _exists(text):
        return None, text
    signs = [at for at, letter in enumerate(text) if letter == "="]
    at = next((at for at in signs if _exists(text[at + 1 :])), signs[-1])
    return text[:at].strip() or None, text[at + 1 :].strip()


def _exists(text: str) -> bool:
    return bool(text) and os.path.exists(split_layer(text)[0])  # noqa: PTH110 (never raises)


def names_a_file(text: str, folder: Path = Path()) -> bool:
    if text.lower().startswith("sample:") or _FILE_LIKE.search(text) or files.stem(text) != text:
        return not _POINT.fullmatch(text)
    # A folder that only shares a city's name, such as an earlier result, is not the city.
    path = split_layer(folder / text)[0]
    return _exists(str(path)) and (path.is_file() or files.holds_streets(path))


def locate_file(text: str, folder: Path) -> tuple[Path, str]:
    """The path, and its default label."""
    if text.lower().startswith("sample:"):
        label = samples.sample_label(text.partition(":")[2])
        return samples.sample_path(label), label
    if "://" in text:
        raise InputError(f"{text} is a web address. Download the file, and give its path.")
    path = folder / os.path.expanduser(text)  # noqa: PTH111
    if files.format_of(path) == "gmns":
        return path, (path if path.is_dir() else path.parent).resolve().name
    if path.is_dir():  # "." has no name
        return path, files.stem(path.resolve().name)
    return path, files.stem(path.name) or path.name


def locate_place(text: str) -> Place:
    if match := _POINT.fullmatch(text):
        lat, lon = (float(part.replace("−", "-")) for part in match.groups())
        place = place_at(lat, lon)
        inform(gazetteer.whereabouts(place.point))
        return place
    if not gazetteer.fold(text):
        raise InputError(f"{text!r} is not a city. Give a name, lat,lon, a file or sample:NAME.")
    place = gazetteer.find_place(text)
    inform(Note("place_found", "{name} is {place}.", name=text, place=place))
    return place


def _check_not_a_file_stem(text: str) -> None:
    """Windows hides suffixes, so "porto" may well mean porto.osm.pbf."""
    for path in Path().glob(f"{glob.escape(text)}.*"):
        if files.stem(path.name) == text and (
            path.suffix[1:] not in ("csv", "tsv") or files.holds_streets(path)
        ):
            raise InputError(
                f"{text!r} could be the file {path} or a place to download. "
                f'Give the whole file name, or add the country, as in "{text}, CC".'
            )


def place_at(lat: float, lon: float, name: str | None = None) -> Place:
    if abs(lat) > 85 or abs(lon) > 180:
        swapped = abs(lon) <= 85 and abs(lat) <= 180
        hint = f"Are latitude and longitude swapped? Try {lon:g},{lat:g}." if swapped else ""
        raise InputError(
            f"{lat:g},{lon:g} is off the map: latitude comes first and ends at 85, "
            f"longitude at 180. {hint}".strip()
        )
    return Place(name or "", lat, lon)
