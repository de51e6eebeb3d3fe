"""Every option, in frozen groups that are checked once and passed down."""

import datetime
import os
from collections.abc import Collection
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self, get_args

from streetdiff import keywords, limits
from streetdiff.errors import InputError, check_choice, check_range, checked, wrong_type
from streetdiff.notes import Note, Option

AREAS = get_args(keywords.AreaName)
CLEANINGS = get_args(keywords.CleaningName)
NETWORKS = get_args(keywords.NetworkName)
NODE_INPUTS = get_args(keywords.InputsName)
EXPERIMENTS = get_args(keywords.ExperimentName)
PROTOCOLS = get_args(keywords.ProtocolName)
DEFAULT_SIZE_KM = 20.0
_FIRST_OVERPASS_DAY = datetime.date(2012, 9, 13)


def _check_types(group: Any) -> None:
    """Refuse a flag, a number or a text of another type, and keep Python's own for NumPy's."""
    for option in fields(group):
        value = getattr(group, option.name)
        for kind in (bool, int, float, str):
            if value is not None and option.type in (kind, kind | None):
                object.__setattr__(group, option.name, checked(Option(option.name), value, kind))


@dataclass(frozen=True)
class Reading:
    """Which streets to take from a source."""

    area: str | None = None
    size: float | None = None  # km
    boundary: Any = None  # a path, a GeoDataFrame, or a Shapely polygon in degrees
    all_tiles: bool = False  # also those of countryside, and those that the data's edge cuts
    date: str | None = None
    osm: tuple[Path, ...] = ()
    atlas: keywords.FilePath | None = (
        None  # where atlas:NAME is looked up; None for the packaged one
    )
    crs: Any = None  # whatever pyproj reads, or the order of degrees
    layer: str | tuple[str, ...] | None = None  # several are read together
    where: str | None = None
    network: str = "drive"
    tile_column: str | None = None
    direction_column: str | None = None
    attribute: tuple[str, ...] = ()  # columns or tags whose values describe each street
    largest_component: bool = False  # for a city's indicators, as OSMnx does by default

    def __post_init__(self) -> None:
        if self.date is not None:
            object.__setattr__(self, "date", checked_day(str(self.date)))
        _check_types(self)
        check_choice("network", self.network, NETWORKS)
        if self.area is not None:
            check_choice("area", self.area, AREAS)
        if self.size is not None:
            check_range("size", self.size, 0.05, limits.AREA_SIDE_KM, "km")
        object.__setattr__(self, "osm", _checked_extracts(self.osm))
        object.__setattr__(self, "attribute", _checked_names("attribute", self.attribute))
        layers = _checked_names("layer", () if self.layer is None else self.layer)
        object.__setattr__(self, "layer", layers[0] if len(layers) == 1 else layers or None)
        if not isinstance(self.atlas, str | os.PathLike | None):
            raise wrong_type(Option("atlas"), "a path", self.atlas)

    @property
    def layers(self) -> tuple[str, ...]:
        """The layers that are named, if any."""
        return (self.layer,) if isinstance(self.layer, str) else self.layer or ()


def _checked_extracts(given: Any) -> tuple[Path, ...]:
    try:
        paths = [given] if isinstance(given, str | os.PathLike) else given
        return tuple(Path(path).expanduser() for path in paths)
    except TypeError:
        raise wrong_type(Option("osm"), "a path or a list of paths", given) from None


def _checked_names(option: str, given: Any) -> tuple[str, ...]:
    """Sorted, so that their order changes no figure. An empty one stands for none."""
    names = [given] if isinstance(given, str) else given
    if not isinstance(names, Collection) or not all(isinstance(name, str) for name in names):
        raise wrong_type(Option(option), "a name or a list of names", given)
    return tuple(sorted({str(name) for name in names} - {""}))


def checked_day(text: str) -> str:
    """A day of which OpenStreetMap has a map, as 2018-01-31, from any spelling that is clear."""
    from dateutil.parser import parse

    # Read in both orders, and with two sets of defaults, so that nothing is guessed.
    is_year_first = text[:4].isdecimal()
    orders = (not is_year_first and "." in text, not is_year_first)
    try:
        days = {
            parse(
                text, dayfirst=order, default=datetime.datetime(2000 + n, n, n), ignoretz=True
            ).date()
            for n, order in enumerate(orders, 1)
        }
    except (ValueError, OverflowError):
        days = set()
    if len(days) != 1:
        problem = "could be more than one day" if days else "is not a date"
        raise InputError(f"{text!r} {problem}. Write it as 2018-01-31.")
    day: datetime.date = days.pop()
    if not _FIRST_OVERPASS_DAY <= day <= datetime.date.today():
        raise InputError(f"No map of {day}. Give a date from {_FIRST_OVERPASS_DAY} to today.")
    return day.isoformat()


@dataclass(frozen=True)
class Tiling:
    """How streets become tiles."""

    clean: str = "merge"
    tile_size: float = 1000.0  # metres; with `degrees`, 1000 stands for 0.01 degrees
    degrees: bool = False
    grid_offset: float = 0.0  # share of a tile, to the north-east

    def __post_init__(self) -> None:
        _check_types(self)
        check_choice(Note("", "{--clean} value"), self.clean, CLEANINGS)
        check_range("tile_size", self.tile_size, 100, 5000, "metres")
        object.__setattr__(self, "tile_size", float(self.tile_size))


@dataclass(frozen=True)
class Evaluation:
    """How tiles are split and a rate is scored."""

    split: str = "blocks"
    balanced: bool = True
    training: str = "joint"
    test_share: float | None = None
    all_folds: bool = False  # a random split also tests every tile once
    seed: int = 0
    grids: int = 4  # positions of the grid at which windows are laid
    distance_only: bool = False

    def __post_init__(self) -> None:
        _check_types(self)
        check_choice("split", self.split, get_args(keywords.SplitName))
        check_choice("training", self.training, get_args(keywords.TrainingName))
        check_range("grids", self.grids, 1, 16)
        check_range("seed", self.seed, 0, 2**32 - 1)
        if self.test_share is not None:
            check_range("test_share", self.test_share, 0.05, 0.5)


@dataclass(frozen=True)
class Learning:
    """The settings of the neural models, and the rounds of `wl`."""

    layers: int = 3
    width: int = 128
    epochs: int = 20
    learning_rate: float | None = None  # None takes the recipe's own
    recipe: str = "conditioned"
    inputs: str = "coordinates"
    device: str = "auto"
    precision: str = "auto"
    rounds: int | None = None  # None searches 1 to 5

    def __post_init__(self) -> None:
        _check_types(self)
        check_range("layers", self.layers, 1, 16)
        check_range("width", self.width, 2, 2048)
        check_range("epochs", self.epochs, 1, 1000)
        check_choice("recipe", self.recipe, get_args(keywords.RecipeName))
        check_choice("inputs", self.inputs, NODE_INPUTS)
        check_choice("device", self.device, get_args(keywords.DeviceName))
        check_choice("precision", self.precision, get_args(keywords.PrecisionName))
        if self.learning_rate is not None:
            check_range("learning_rate", self.learning_rate, 1e-6, 1)
        if self.rounds is not None:
            check_range("rounds", self.rounds, 1, 5)


@dataclass(frozen=True)
class Execution:
    """Where the work runs. No result depends on it."""

    jobs: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        _check_types(self)
        if self.jobs is not None:
            check_range("jobs", self.jobs, 1, 1024)


GROUPS = (Reading, Tiling, Evaluation, Learning, Execution)
_PAPER = {
    "degrees": True,
    "split": "random",
    "balanced": False,
    "training": "pair",
    "learning_rate": 0.001,
}


@dataclass(frozen=True)
class Settings:
    protocol: str = "standard"
    reading: Reading = field(default_factory=Reading)
    tiling: Tiling = field(default_factory=Tiling)
    evaluation: Evaluation = field(default_factory=Evaluation)
    learning: Learning = field(default_factory=Learning)
    execution: Execution = field(default_factory=Execution)

    @classmethod
    def from_options(cls, **options: Any) -> Self:
        """Sort flat keyword options into their groups. None means the protocol's default."""
        given = {name: value for name, value in options.items() if value is not None}
        protocol = given.pop("protocol", "standard")
        check_choice("protocol", protocol, PROTOCOLS)
        names = [[option.name for option in fields(group)] for group in GROUPS]
        for name in given:
            check_choice("option", name, ["protocol", *(n for group in names for n in group)])
        given = (_PAPER if protocol == "paper" else {}) | given
        groups: list[Any] = [
            group(**{name: given[name] for name in of_group if name in given})
            for group, of_group in zip(GROUPS, names, strict=True)
        ]
        return cls(protocol, *groups)
