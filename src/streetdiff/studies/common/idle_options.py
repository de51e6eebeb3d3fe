"""One rule for every option: it takes effect, or it is refused."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from streetdiff.cities.city import City
from streetdiff.errors import InputError
from streetdiff.models.interface import Model, traits_of
from streetdiff.notes import Note, Option
from streetdiff.settings import Settings
from streetdiff.sources import files
from streetdiff.sources.request import Request
from streetdiff.studies.common.from_atlas import is_from_atlas

_NEURAL = Note("", "neural models, such as {--model:edgecnn}")
_GIS = "GIS files that are read in this run"
_NEW = "cities that are read in this run"
_SIZED = "cities without a boundary, as a square round their centre"
_GRID = "cities that streetdiff cuts itself, not to those that come cut"
_RATES = "commands that give rates"
_APPLIES_TO = {
    "area": "cities without a boundary",
    "size": _SIZED,
    "boundary": _NEW,
    "date": "downloads, not to files",
    "osm": "cities given by name or as lat,lon, and to entries whose streets are needed",
    "atlas": "cities given as atlas:NAME, and to commands that give percentiles",
    "crs": "GIS files and graphs that are read in this run",
    **dict.fromkeys(("layer", "tile_column", "direction_column"), _GIS),
    "where": "streets that are read in this run",
    **dict.fromkeys(("tile_size", "degrees", "grid_offset"), _GRID),
    **dict.fromkeys(("split", "balanced", "test_share", "seed", "scheduler"), _RATES),
    "distance_only": "commands that compare pairs",
    "grids": "commands that compare cities with whole networks, not tiles that come cut",
    "attribute": "commands that describe or compare whole cities that you name",
    "all_folds": "a random split",
    **dict.fromkeys(("layers", "width", "epochs", "learning_rate", "recipe"), _NEURAL),
    **dict.fromkeys(("training", "inputs", "device"), _NEURAL),
    "precision": "edgecnn",
    "rounds": "the model wl",
}
# Values that say what happens anyway, where the option itself has nothing to act on.
_TRUE_ANYWAY: dict[str, tuple[object, ...]] = {
    "osm": ([], ()),
    "training": ("pair",),
    "grids": (1,),
    "distance_only": (False,),
    "device": ("auto", "cpu"),
    "precision": ("auto", "float32"),
}


def idle_options(
    settings: Settings, entries: Sequence[City | Request], models: Sequence[Model], has_pairs: bool
) -> set[str]:
    """The options that no city and no model of this study would act on."""
    active = {name for entry in entries for name in _options_of_entry(entry, settings)}
    active |= {name for model in models for name in traits_of(model).options}
    if models:
        active |= {"split", "balanced", "test_share", "scheduler"}
    if models or (settings.evaluation.distance_only and has_pairs):
        active |= {"seed", "distance_only"}
        active.add("attribute")
        active |= {"grids"} if all(map(_will_have_windows, entries)) else set()
    if models and settings.evaluation.split == "random":
        active.add("all_folds")
    return _APPLIES_TO.keys() - active


def refuse_idle(given: Mapping[str, Any], idle: Collection[str]) -> None:
    """Raise for the first option that was given and would do nothing."""
    for name, value in given.items():
        if name in idle and value not in _TRUE_ANYWAY.get(name, ()):
            raise InputError.of(
                "idle_option",
                "{option} applies to {scope}, so it would have no effect here.",
                "Drop it.",
                option=Option(name),
                scope=_APPLIES_TO[name],
            )


def reading_options(request: Request) -> set[str]:
    """The options of `Reading` that shape this city."""
    reading = request.reading
    names = {"network", "largest_component", "boundary", "all_tiles"}
    if reading.boundary is None:
        names |= {"area"} if reading.area == "admin" else {"area", "size"}
    if request.source is None:
        return names | {"where", "osm" if reading.osm else "date"}
    return names | files.options_taken(request.source)


def _options_of_entry(entry: City | Request, settings: Settings) -> set[str]:
    if isinstance(entry, City):  # the study has checked that it was read as the options ask
        names = {"all_tiles", *({"area", "size"} & entry.facts.reading.keys())}
        names |= {"atlas"} if is_from_atlas(entry) else set()
        is_precut = entry.facts.precut
    else:  # a table's column overrides the option for its own city
        names = {
            name
            for name in reading_options(entry)
            if _is_same(getattr(entry.reading, name), getattr(settings.reading, name))
            or name == "area"
        }
        names |= {"atlas", "area", "size"} if entry.entry else set()  # checked, as for a `City`
        is_precut = entry.reading.tile_column is not None
    return names if is_precut else names | {"tile_size", "degrees", "grid_offset"}


def _will_have_windows(entry: City | Request) -> bool:
    return entry.has_windows if isinstance(entry, City) else entry.reading.tile_column is None


def _is_same(one: object, other: object) -> bool:
    return one is other or (isinstance(one, str | tuple | float | int) and one == other)
