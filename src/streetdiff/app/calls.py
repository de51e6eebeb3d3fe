"""From a filled form to one call of a public function, and the command that does the same."""

import csv
import io
import os
import shlex
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from streetdiff.app.choices import (
    ChosenCity,
    checked_label,
    chosen_city,
    chosen_file,
    chosen_settings,
    list_in,
    text_in,
)
from streetdiff.app.plans import Plans
from streetdiff.app.problems import Json, about_field
from streetdiff.app.workspace import Workspace
from streetdiff.errors import InputError, check_choice, checked
from streetdiff.notes import Option

_QUESTIONS = ("compare", "describe", "similar", "within", "resemble", "fit", "change")
_NEEDS_STREETS = ("within", "fit", "change")  # which the atlas does not hold
_OTHERS = {"similar": "among", "resemble": "to"}
_TABLE_COLUMNS = ("name", "lat", "lon", "file", "layer", "crs", "where", "direction_column")


@dataclass
class Call:
    """
    Attributes:
        function: Its name, which is also the command's.
        labels: Of its cities.
        arguments: The positional ones. A city is a text, or a mapping from its label to that.
        words: The same arguments, as the command takes them.
        options: The keywords, which are the command's options too.
        files: Those that must be written for it, with their content.
    """

    function: str
    labels: list[str]
    arguments: list[Any] = field(default_factory=list)
    words: list[str] = field(default_factory=list)
    options: Json = field(default_factory=dict)
    files: dict[Path, bytes] = field(default_factory=dict)

    @property
    def command(self) -> str:
        """As this system's shell takes it."""
        words = ["streetdiff", self.function, *self.words, *self._flags()]
        return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)

    def _flags(self) -> Iterator[str]:
        for name, value in self.options.items():
            flag = Option(name).flag
            if value is True:
                yield flag
            elif name == "dates":
                yield from (flag, *value)
            elif str(value).startswith("-"):
                yield f"{flag}={value}"
            else:
                yield from (flag, str(value))


def call_of(workspace: Workspace, form: Mapping[str, Any]) -> Call:
    """Nothing is written yet.

    Raises:
        ProblemError: A field cannot be used.
    """
    function = text_in(form, "command")
    check_choice("question", function, _QUESTIONS)
    settings, folder = chosen_settings(workspace, form), workspace.new_drop()
    cities, others = (
        [_city_in(workspace, card, settings, function) for card in list_in(form, name)]
        for name in ("cities", "others")
    )
    with about_field("cities"):
        if not cities or (cities[1:] and function not in ("compare", "describe", "change")):
            raise InputError("Choose one city." if cities else "Choose a city.")
    with about_field("others"):
        if function == "resemble" and not others:
            raise InputError("Choose the cities that its parts should be compared with.")

    call = Call(function, [city.label for city in cities], options=settings)
    if function in ("compare", "describe"):
        _add_cities(call, [], cities, folder)
    else:
        _add_cities(call, cities, others if function in _OTHERS else [], folder)
    if function == "within":
        call.options |= _district_options(workspace, form)
    elif function == "fit":
        _add_plans(call, Plans(workspace), form, folder)
    elif function == "similar" and form.get("own_ground") is True:
        call.options["own_ground"] = True
    elif function == "change" and not cities[1:]:
        call.options["dates"] = _dates_in(form)
    return call


def loading_of(workspace: Workspace, form: Mapping[str, Any]) -> tuple[Json, bool]:
    """The arguments of `load` for a form's `city`, and whether it may be downloaded."""
    settings, function = chosen_settings(workspace, form), text_in(form, "command")
    city = _city_in(workspace, form.get("city"), settings, function)
    if city.kind == "atlas" and function in _NEEDS_STREETS:
        settings["streets"] = True
    elif city.kind != "place":
        settings.pop("osm", None)  # it is for the form's other cities
    return {"city": city.text, **settings, **city.reading}, city.is_downloaded


def _city_in(workspace: Workspace, card: Any, settings: Json, function: str) -> ChosenCity:
    return chosen_city(workspace, card, "osm" in settings, function in _NEEDS_STREETS)


def _labelled(city: ChosenCity) -> Any:
    """As the public functions take it. A label is kept apart, so that it can name no file."""
    return {city.label: city.text} if city.label else city.text


def _word(city: ChosenCity) -> str:
    return f"{city.label}={city.text}" if city.label else city.text


def _add_cities(
    call: Call, named: Sequence[ChosenCity], listed: Sequence[ChosenCity], folder: Path
) -> None:
    """An option reaches every file. Where they need different ones, the `listed` go in a table."""
    reading = _first_reading([*named, *listed])
    has_table = any(_misreads(reading, city) for city in (*named, *listed))
    if has_table:
        reading = _first_reading(named)
        for city in named:
            _check_read_rightly(reading, city)
        for city in listed:  # a row's cells override the options
            _check_read_rightly({**reading, **city.reading}, city)
    call.options |= reading
    call.arguments += map(_labelled, named)
    call.words += map(_word, named)
    if has_table:
        call.files[table := folder / "cities.csv"] = _table_of(listed)
        call.arguments.append(str(table))
        call.words += ["--cities", str(table)]
    elif listed:
        call.arguments.append(list(map(_labelled, listed)))
        call.words += [
            *([Option(_OTHERS[call.function]).flag] if named else []),
            *map(_word, listed),
        ]


def _first_reading(cities: Sequence[ChosenCity]) -> Mapping[str, str]:
    return next((city.reading for city in cities if city.reading), {})


def _misreads(reading: Mapping[str, str], city: ChosenCity) -> bool:
    if city.kind == "file":
        return reading != city.reading
    return "where" in reading and city.kind != "atlas"


def _check_read_rightly(reading: Mapping[str, str], city: ChosenCity) -> None:
    if _misreads(reading, city):
        with about_field(city.card):
            raise InputError(
                "This question reads all its files with one coordinate system, filter and column "
                "of directions, and this city's differ from another's. Choose the same for both, "
                "or save the files from a GIS so that they need none."
            )


def _table_of(cities: Sequence[ChosenCity]) -> bytes:
    table = csv.DictWriter(text := io.StringIO(), _TABLE_COLUMNS)
    table.writeheader()
    for city in cities:
        cells = {"name": city.label or Path(city.source).name, "layer": city.layer, **city.reading}
        with about_field(city.card):
            if any(cell.startswith(("=", "+", "-", "@")) for cell in cells.values()):
                raise InputError("Its name, layer and filter cannot start with =, +, - or @.")
        if city.kind == "place":
            cells["lat"], cells["lon"] = city.source.split(",")
        else:
            cells["file"] = city.source
        table.writerow(cells)
    return text.getvalue().encode("utf-8-sig")


def _district_options(workspace: Workspace, form: Mapping[str, Any]) -> Json:
    options: Json = {}
    for name in ("districts", "indicators"):
        if form.get(name):
            with about_field(name):
                options[name] = chosen_file(workspace, form[name])
    for name in ("district_column", "by", "weight"):
        if form.get(name):
            with about_field(name):
                options[name] = checked(Option(name), form[name], str)
    return options


def _dates_in(form: Mapping[str, Any]) -> list[str]:
    with about_field("dates"):
        days = [checked(Option("dates"), day, str) for day in list_in(form, "dates")]
        if len(days) < 2 or not all(days):
            raise InputError("Add the city's later streets, or give two days to download it on.")
    return days


def _add_plans(call: Call, plans: Plans, form: Mapping[str, Any], folder: Path) -> None:
    """They are copied, so that the command repeats the study after further edits too."""
    labels: dict[Path, str] = {}
    with about_field("plans"):
        for name in list_in(form, "plans"):
            copy = folder / plans.path(name).name
            labels[copy] = checked_label(plans.read(name)["label"].strip() or name)
            call.files[copy] = plans.path(name).read_bytes()
        if not labels:
            raise InputError("Draw a plan, or drop a drawing.")
    call.arguments.insert(0, [{label: str(copy)} for copy, label in labels.items()])
    call.words[:0] = [*(f"{label}={copy}" for copy, label in labels.items()), "--in"]
    if limits := limits_in(form):
        lines = [f"{name} = {value}\n" for name, value in limits.items()]
        call.files[file := folder / "limits.toml"] = "".join(lines).encode()
        call.options["limits"] = str(file)


def limits_in(form: Mapping[str, Any]) -> dict[str, float]:
    """The town's own limits that were filled in."""
    with about_field("limits"):
        given = checked("limits", form.get("limits") or {}, dict)
        if not all(map(str.isidentifier, given)):
            raise InputError("A limit has an unknown name.")
        return {name: checked(name, one, float) for name, one in given.items() if one is not None}
