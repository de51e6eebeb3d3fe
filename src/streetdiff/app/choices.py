"""The cities, files and settings that the page chose, as the public functions take them.

Every text that a function could take for a path is made here, from a dropped file's name.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from streetdiff.app.problems import Json, about_field
from streetdiff.app.workspace import Workspace
from streetdiff.errors import InputError, check_choice, checked
from streetdiff.notes import Option

_NUMBER = r"-?\d+(\.\d+)?"
# PROJ reads files that other spellings name.
_CRS = re.compile(
    rf"(EPSG|ESRI):\d{{1,6}}|lat,lon|lon,lat|\+proj=aeqd \+lat_0={_NUMBER} \+lon_0={_NUMBER}"
)
_KEY = re.compile(r"\w[\w-]{0,199}")
_WAY_UP = re.compile(r"[/\\]\.\.")
_SETTINGS = {"network": str, "area": str, "size": float, "all_tiles": bool, "tile_size": float}
_READING = ("crs", "where", "direction_column")


@dataclass(frozen=True)
class ChosenCity:
    """
    Attributes:
        card: Names its field on the form.
        kind: "sample", "atlas", "place" or "file".
        source: As on the command line, without a label or a layer.
        reading: The options that are about its file alone.
        is_downloaded: Whether its streets come from Overpass.
    """

    card: str
    kind: str
    label: str
    source: str
    layer: str = ""
    reading: Mapping[str, str] = field(default_factory=dict)
    is_downloaded: bool = False

    @property
    def text(self) -> str:
        """As on the command line, without a label."""
        return with_layer(self.source, self.layer)


def chosen_city(
    workspace: Workspace, card: Any, has_extract: bool, needs_streets: bool
) -> ChosenCity:
    """The city of a card. One that would be downloaded is refused, until the user has agreed."""
    card = checked("A city", card, dict)
    name = text_in(card, "id")
    with about_field(name):
        kind, label = card.get("kind"), checked_label(text_in(card, "label"))
        check_choice("kind of city", kind, ("sample", "atlas", "place", "file"))
        if kind == "file":
            path = str(workspace.dropped(card.get("file")))
            return ChosenCity(name, kind, label, path, layer_in(card), reading_in(card))
        if kind == "place":
            lat, lon = (checked(axis, card.get(axis), float) for axis in ("lat", "lon"))
            source = f"{lat:.5f},{lon:.5f}"
        elif _KEY.fullmatch(key := text_in(card, "key")):
            source = f"{kind}:{key}"
        else:
            raise InputError(f"There is no such city as {key!r:.80}. Choose one from the list.")
        is_downloaded = not has_extract and (kind == "place" or (kind == "atlas" and needs_streets))
        if is_downloaded and card.get("download") is not True:
            raise InputError.of(
                "download_needed",
                "The streets of {city} must be downloaded from OpenStreetMap first.",
                city=label or source,
            )
        return ChosenCity(name, kind, label, source, is_downloaded=is_downloaded)


def text_in(values: Mapping[str, Any], name: str) -> str:
    """Empty for one that is absent."""
    return checked(Option(name), values.get(name) or "", str).strip()


def list_in(values: Mapping[str, Any], name: str) -> list[Any]:
    """Empty for one that is absent."""
    return checked(name, values.get(name) or [], list)


def checked_label(label: str) -> str:
    """One that the repeating command reads as a label, and no spreadsheet as a formula."""
    if "=" in label or label.startswith(("+", "-", "@")):
        raise InputError.of(
            "bad_label",
            "A name cannot hold = or start with +, - or @.",
            "Change it.",
        )
    return label


def layer_in(choice: Mapping[str, Any]) -> str:
    """The layer that was chosen for a file, or "" for the one that the file suggests."""
    layer = checked(Option("layer"), choice.get("layer") or "", str)
    if _WAY_UP.search(layer) or "\0" in layer:
        raise InputError(f"The app cannot take a layer called {layer!r:.80}. Rename it in a GIS.")
    return layer


def reading_in(choice: Mapping[str, Any]) -> dict[str, str]:
    """The options that were chosen for a file, other than its layer."""
    reading = {name: text for name in _READING if (text := text_in(choice, name))}
    if "crs" in reading and not _CRS.fullmatch(reading["crs"]):
        statement, remedy = (
            "Unknown coordinate system {crs!r:.80}.",
            "Choose from the list: {--crs}.",
        )
        raise InputError.of("unknown_crs", statement, remedy, crs=reading["crs"])
    return reading


def with_layer(file: str, layer: str) -> str:
    """FILE:LAYER or, with no layer, FILE."""
    return f"{file}:{layer}" if layer else file


def chosen_file(workspace: Workspace, choice: Any) -> str:
    """A dropped file as FILE or FILE:LAYER."""
    path = workspace.dropped(checked("A file", choice, dict).get("file"))
    return with_layer(str(path), layer_in(choice))


def chosen_settings(workspace: Workspace, form: Mapping[str, Any]) -> Json:
    """The options that are about every city of a form. Those left at their default are absent."""
    settings: Json = {}
    for name, kind in _SETTINGS.items():
        if form.get(name) not in (None, "") and form[name] is not False:  # 0 is a value
            with about_field(name):
                settings[name] = checked(Option(name), form[name], kind)
    with about_field("area"):  # the third kind would ask Nominatim, unannounced
        check_choice("area", settings.get("area", "urban"), ("urban", "square"))
    for name in ("boundary", "osm"):
        if form.get(name):
            with about_field(name):
                settings[name] = chosen_file(workspace, form[name])
    return settings
