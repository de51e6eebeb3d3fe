"""A study's cities, models and settings, gathered and checked before any training."""

import datetime
import os
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from importlib.metadata import version
from typing import Any, NoReturn

import numpy as np

from streetdiff.arrays import Array
from streetdiff.atlases.reader import Atlas, check_described_now, open_atlas
from streetdiff.cities.build import WHOLE_SOURCE
from streetdiff.cities.city import City
from streetdiff.cities.described import STORED_GRIDS, windows_of
from streetdiff.cities.prepare import Preparation
from streetdiff.descriptions.description import SHAPE, mean_of_windows
from streetdiff.errors import (
    InputError,
    ServiceError,
    StreetdiffError,
    checked,
    require_extra,
    some_of,
)
from streetdiff.geometry.paths import Paths
from streetdiff.inference.sides import Side, sides_of
from streetdiff.models.catalogue import ModelChoice, make_models
from streetdiff.models.interface import Model, traits_of
from streetdiff.network.container import Network
from streetdiff.notes import Note, Option, about, inform, joined, log, warn
from streetdiff.progress import SILENT, Progress, stop_if_cancelled
from streetdiff.results.migration import saved_reading
from streetdiff.results.record import Record
from streetdiff.results.result import Result
from streetdiff.settings import Settings, Tiling
from streetdiff.sources.places import gazetteer
from streetdiff.sources.request import Request
from streetdiff.studies.common import attribute_option, from_atlas, saved
from streetdiff.studies.common.entries import (
    CitiesLike,
    Entry,
    as_items,
    check_entries,
    list_entries,
    with_town_labels,
)
from streetdiff.studies.common.from_atlas import is_from_atlas, offer_of_entry
from streetdiff.studies.common.idle_options import idle_options, reading_options, refuse_idle
from streetdiff.tiles import grid
from streetdiff.tiles.cut import LEAST_STREETS, cut
from streetdiff.tiles.grid import FEW_TILES, Grid
from streetdiff.workers import Workers

LEAST_TILES = grid.LEAST_TILES
NO_MODEL: ModelChoice = ("none",)
_MOST_TOLD_ENTRIES = 10  # a country or a continent brings dozens
_ANY_PROTOCOL = ("seed", "attribute")

_SMALLER_SIZES_M = (3000, 2000, 1500, 1000, 750, 600, 500, 400, 300, 250, 200, 150)


class Study:
    """What every question starts from. It refuses bad cities and options before any work."""

    description = SHAPE

    def __init__(
        self,
        cities: CitiesLike,
        model: ModelChoice,
        options: Mapping[str, Any],
        progress: Progress = SILENT,
        arrange: Callable[[list[Entry]], list[Entry]] = list,
        defaults: Mapping[str, Any] | None = None,
        most: int | None = None,  # cities, where that is not the limit of a study
        atlas: Atlas | None = None,  # that is searched, and open already
        uses_atlas: bool = False,  # for percentiles or a search, whatever the cities are
        active: Collection[str] = (),  # options that the command acts on, though no model does
        needs_streets: str | None = None,  # what does, whatever the options: "A plan"
    ) -> None:
        given = {name: value for name, value in options.items() if value is not None}
        checked("progress", progress, Progress)
        self.notes: list[Note] = []
        self.timings: dict[str, float] = {}
        self.failures: dict[str, StreetdiffError] = {}
        self.cities: list[City] = []
        self._checked = self.cities  # whose attributes were last found comparable
        items = as_items(cities)
        earlier = next((item for item in items if isinstance(item, Result)), None)
        saved_options = saved.saved_options(earlier) if earlier else {}
        saved_models = saved.saved_models(earlier) if earlier else None
        # Another protocol brings its own defaults.
        if given.get("protocol", saved_options.get("protocol")) != saved_options.get("protocol"):
            saved_options, saved_models = (
                {name: saved_options.get(name) for name in _ANY_PROTOCOL},
                None,
            )
        is_model_chosen = model is not NO_MODEL and model not in (None, [], ())
        if is_model_chosen and given.get("distance_only"):
            raise InputError.of(
                "model_with_distance_only",
                "{--distance-only} fits no model.",
                "Drop it, or drop {--model}.",
            )
        if is_model_chosen or model is NO_MODEL:
            saved_options.pop("distance_only", None)
        if model is NO_MODEL and "attribute" not in active:
            saved_options.pop("attribute", None)
        self.settings = Settings.from_options(**{**saved_options, **(defaults or {}), **given})
        self.workers = Workers(self.settings.execution.jobs, progress)
        is_fitted = model is not NO_MODEL and not self.settings.evaluation.distance_only
        chosen = model if is_model_chosen else saved_models
        self.models = make_models(chosen, self.settings) if is_fitted else []
        self.entries = arrange(list_entries(items, self.settings.reading, most))
        if earlier:
            reading = saved_reading(earlier.record)
            self.entries = [
                entry if isinstance(entry, City) else saved.read_like_saved(entry, reading, given)
                for entry in self.entries
            ]
        self.needs_streets = needs_streets or from_atlas.need_for_streets(
            self.settings, self.models, self.entries
        )
        self._adopt_loaded(given)
        self.entries = [attribute_option.carrying(entry, self.attribute) for entry in self.entries]
        check_entries(self.entries, self.settings.reading)
        self._idle = idle_options(self.settings, self.entries, self.models, model is not NO_MODEL)
        self._idle -= {"atlas"} if uses_atlas else set()
        self._idle -= set(active)
        if atlas is not None and self.needs_streets and not atlas.has_streets:
            self._idle -= {"osm"}  # for the entries that the search finds
        refuse_idle(given, self._idle)
        if self.attribute:
            attribute_option.check_models(self.models, self.add_note)
        self.other_kinds: set[str] = set()  # of the streets behind it, beside its own cities'
        if uses_atlas:
            self.atlas = atlas or open_atlas(self.settings.reading.atlas)
            self.other_kinds |= set(self.atlas.entries["kind"])
        if self.settings.tiling.clean == "centerlines" and self._requests:
            require_extra("centerlines", "neatnet")
        if self.settings.execution.scheduler:
            require_extra("cluster", "distributed")

    @property
    def attribute(self) -> tuple[str, ...]:
        """The names of the streets' values that join the description."""
        return self.settings.reading.attribute

    @property
    def _requests(self) -> list[Request]:
        return [entry for entry in self.entries if isinstance(entry, Request)]

    def _adopt_loaded(self, given: Mapping[str, Any]) -> None:
        """Cities that are already cut set the tiling, unless the options ask for another."""
        asked = {name: given[name] for name in saved.TILING if name in given}
        loaded = [entry for entry in self.entries if isinstance(entry, City)]
        if not loaded:
            return
        if self.settings.tiling.degrees and all(map(self._can_be_cut_again, loaded)):
            asked["degrees"] = True
        tiling = replace(loaded[0].tiling, **asked)
        if self.settings.tiling.degrees and not tiling.degrees:
            self.note(
                "tiles_stay_in_metres",
                "The saved tiles are in metres, and stay so under the paper's protocol.",
            )
        self.settings = replace(self.settings, tiling=tiling)
        self.entries = [
            self._as_asked(entry, asked, given) if isinstance(entry, City) else entry
            for entry in self.entries
        ]

    def _can_be_cut_again(self, city: City) -> bool:
        return bool(city.request or (self.needs_streets and not city.has_streets))

    def _as_asked(self, city: City, tiling: Mapping[str, Any], given: Mapping[str, Any]) -> Entry:
        if self.needs_streets and not city.has_streets:
            saved.as_asked(city, {}, given)  # refuses other ground
            return from_atlas.streets_request(city, self.settings.reading, self.needs_streets)
        check_described_now(city)
        return saved.as_asked(city, tiling, given)

    def note(self, code: str, statement: str, remedy: str = "", /, **values: Any) -> None:
        """Something that a reader of the result must know, as for `Note`. It is shown and saved."""
        self.add_note(Note(code, statement, remedy, **values))

    def add_note(self, note: Note, *, can_wait: bool = True) -> None:
        """As `note`, for one that is made already. Each is kept once."""
        if note not in self.notes:
            self.notes.append(note)
            warn(note, can_wait=can_wait)

    @contextmanager
    def timing(self, step: str) -> Iterator[None]:
        """Time a step. A study that was cancelled stops before it, and after it."""
        stop_if_cancelled(self.workers.progress)
        start = time.perf_counter()
        yield
        stop_if_cancelled(self.workers.progress)
        self.timings[step] = round(self.timings.get(step, 0) + time.perf_counter() - start, 3)

    def prepare(self, least_cities: int, least_tiles: int = 0) -> None:
        """Fill `cities`. Those that fail go to `failures`, as long as enough remain."""
        if len(self.entries) < least_cities:
            raise InputError.of(
                "too_few_cities",
                "This needs at least {least_cities} {cities}, and got {count}.",
                "Name more, or give a table with {--cities}.",
                least_cities=least_cities,
                cities="cities" if least_cities > 1 else "city",
                count=len(self.entries),
            )
        self.note_fetching(self._requests)
        of_atlas = [e for e in self.entries if isinstance(e, City) and is_from_atlas(e)]
        untold = set(of_atlas) if len(of_atlas) > _MOST_TOLD_ENTRIES else set()
        if untold:
            log.info(f"{len(untold):,} cities are from the atlas. run.json has their sources.")
        self.entries, outcomes = with_town_labels(self.entries, self.outcomes_of(self._requests))
        prepared = iter(outcomes)
        for entry in self.entries:
            city = entry if isinstance(entry, City) else next(prepared)
            if isinstance(city, City):
                if city not in untold:
                    inform(about(city.label, account_of(city)))
                if len(city.tiles) < least_tiles:
                    city = too_few_tiles(city, least_tiles)
                elif lack := attribute_option.lack_in(city, self.attribute):
                    city = lack
                else:
                    self.cities.append(city)
                    continue
            self.failures[entry.label] = self._with_advice(city, entry)
        if len(self.cities) < least_cities:
            self.fail()
        self.cities = self._checked = self.with_attributes(self.cities)

    def windows_of(self, cities: Sequence[City], grids: int | None = None) -> list[Array]:
        """The cities' described windows, by default at the study's positions of the grid."""
        grids = grids or self.settings.evaluation.grids
        return windows_of(cities, grids, self.workers, self.description)

    def sides_of(
        self, cities: Sequence[City], grids: int | None = None, model: Model | None = None
    ) -> list[Side]:
        """As `windows_of`, with all else that distances, or a model's rates, need of the cities."""
        grids, traits = grids or self.settings.evaluation.grids, traits_of(model)
        description = traits.description if traits.on_windows else None
        return sides_of(cities, grids, self.workers, description or self.description)

    def tile_points(self, cities: Sequence[City]) -> list[Array]:
        """For each city, the mean of each tile's windows, as places are matched."""
        means = map(mean_of_windows, self.windows_of(cities))
        return list(map(self.description.match_points, means))

    def outcomes_of(self, requests: Sequence[Request]) -> list[City | StreetdiffError]:
        """Each request's city, or why there is none. They do not join the study."""
        preparation = Preparation([self.settings.tiling], self.workers)
        with self.timing("prepare"):
            outcomes = preparation.run(requests)
        return list(map(_with_reading, outcomes, requests))

    def requests_for_streets(self, matches: Sequence[City], need: str) -> list[Request]:
        """For entries that the study found itself. `--where` is about the user's own cities."""
        reading = replace(self.settings.reading, where=None)
        return [from_atlas.streets_request(city, reading, need) for city in matches]

    def note_fetching(self, requests: Sequence[Request]) -> None:
        """Say whose streets stand in for an atlas's figures, if any do."""
        if note := from_atlas.streets_note(requests):
            self.add_note(note, can_wait=False)  # a download is about to start

    def _with_advice(self, error: StreetdiffError, entry: Entry) -> StreetdiffError:
        place = entry.place if isinstance(entry, Request) else None
        if place is None:
            return error
        if isinstance(error, InputError) and not place.country:  # often a swapped point
            return InputError(error.note.followed_by(gazetteer.whereabouts(place.point)))
        if isinstance(error, ServiceError) and isinstance(entry, Request):
            atlas = open_atlas(self.settings.reading.atlas)
            would_serve = atlas.has_streets or not self.needs_streets
            is_read_alike = entry.reading.network == atlas.reading["network"]
            if would_serve and is_read_alike and not entry.reading.date:
                return ServiceError(error.note.followed_by(offer_of_entry(place, atlas)))
        return error

    def with_attributes(self, cities: Sequence[City]) -> list[City]:
        """These cities as the study's attributes describe them, all alike."""
        return attribute_option.using(cities, self.attribute, self.add_note)

    def fail(self) -> NoReturn:
        """Raise the failures so far as one error."""
        kind = type(next(iter(self.failures.values())))
        notes = [about(label, error.note) for label, error in self.failures.items()]
        raise kind(joined(notes, "\n", notes[0].code) if notes[1:] else notes[0])

    def check_cut_alike(self) -> None:
        """Refuse tiles that differ by the way they were cut."""
        cuts = {
            "already cut" if city.facts.precut else _cut_name(city.tiling): city.label
            for city in self.cities
        }
        if len(cuts) > 1:
            listed = "; ".join(f"{label}: {cut}" for cut, label in cuts.items())
            raise InputError(
                f"Tiles cut in different ways always differ ({listed}). Load all alike."
            )

    def check_comparable(self, *, has_rates: bool = True) -> None:
        """Refuse tiles that were not cut alike, and say what else colours a rate."""
        self.check_cut_alike()
        if self.cities is not self._checked:  # parts of a city have gaps of their own
            self.cities = self._checked = self.with_attributes(self.cities)
        few = [city.label for city in self.cities if len(city.tiles) < FEW_TILES]
        if few and has_rates:
            listed = ("; " if any("," in label for label in few) else ", ").join(few)
            self.note(
                "few_tiles",
                "Under {least} tiles, so rates are less sure and read low: {cities}.",
                least=FEW_TILES,
                cities=listed,
            )
        kinds = Counter(city.facts.kind for city in self.cities)
        if len(kinds) > 1:
            self.note(
                "unlike_sources",
                "The cities come from different kinds of source ({kinds}).",
                "If those count other lines as streets, such as alleys, that is part of the "
                "difference.",
                kinds=", ".join(kinds),
            )
        if len({city.has_windows for city in self.cities}) > 1:
            self.note(
                "described_from_tiles",
                "A city was saved with only its tiles' streets, so all are "
                "described from their tiles alone. Rates read higher from the cities' sources.",
            )
        self._note_unlike_ground()
        has_stored = not all(city.has_streets for city in self.cities)
        if has_stored and self.settings.evaluation.grids < STORED_GRIDS:
            self.note(
                "fewer_grids",
                "The atlas has windows at {stored_grids} positions of the grid, and its cities "
                "take some of those. From their streets, the positions would be others.",
                stored_grids=STORED_GRIDS,
            )
        for what, values in (
            ("cleaned", {city.tiling.clean for city in self.cities}),
            ("read", {city.facts.network for city in self.cities}),
        ):
            if len(values) > 1:
                self.note(
                    "unlike_reading",
                    "The cities were {what} in different ways ({ways}).",
                    what=what,
                    ways=", ".join(sorted(values)),
                )

    def _note_unlike_ground(self) -> None:
        rural = [city.label for city in self.cities if city.facts.keeps_countryside]
        if 0 < len(rural) < len(self.cities):
            self.note(
                "unlike_ground",
                "The countryside is kept for {cities}, and left out for the others, so part of "
                "a difference may be that.",
                cities=some_of(rural, 3),
            )

    def record(self, command: str) -> Record:
        """The content of run.json."""
        settings = self.settings
        groups = (settings.tiling, settings.evaluation, settings.learning)
        applied = {
            name: None if name in self._idle - {"tile_size", "degrees", "grid_offset"} else value
            for group in groups
            for name, value in asdict(group).items()
        }
        applied["attribute"] = list(self.attribute) or None
        return Record(
            streetdiff_version=version("streetdiff"),
            command=command,
            created=datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
            models=[model.name for model in self.models],
            seed=settings.evaluation.seed,
            options={"protocol": settings.protocol} | saved.reading_of_all(self.cities) | applied,
            sources={
                city.label: replace(
                    city.facts, network_file=city.networks.file_name if city.networks else None
                )
                for city in self.cities
            },
            notes=list(self.notes),
            failures={label: error.note for label, error in self.failures.items()},
            timings=dict(self.timings),
            other_kinds=sorted(self.other_kinds) or (),
        )


def account_of(city: City) -> Note:
    """What was read, in a line. The routine notes are left to run.json."""
    area = "" if city.facts.area == WHOLE_SOURCE else f" from {city.facts.area}"
    if any(note.code == "from_atlas" for note in city.facts.notes):
        area = " from the atlas"
    notes = [note for note in city.facts.notes if note.code not in ("cleaned", "from_atlas")]
    return joined([f"{len(city.tiles):,} tiles{area}.", *notes], code="city_ready")


def _with_reading(city: City | StreetdiffError, request: Request) -> City | StreetdiffError:
    """The city with a record of the options that shaped it, and of the place that was asked for."""
    if not isinstance(city, City):
        entry = request.entry if request.source is None else None
        return from_atlas.with_remedies(city, entry) if entry else city
    request = city.request or request  # as it was read: a --where may have been kept from it
    applied = sorted(reading_options(request))
    reading = {name: _plain(getattr(request.reading, name)) for name in applied}
    centre = request.place.point.tolist() if request.place else None
    city = city.with_facts(reading=reading, centre=centre)
    return from_atlas.on_entry_ground(city, request.entry) if request.entry else city


def _cut_name(tiling: Tiling) -> str:
    return f"{tiling.tile_size / 1e5:g}°" if tiling.degrees else f"{tiling.tile_size:g} m"


def _plain(value: Any) -> Any:
    """Files by their names alone: a result is made to be passed on."""
    if isinstance(value, Sequence) and not isinstance(value, str):
        return [_plain(item) for item in value]
    if isinstance(value, os.PathLike):
        return os.path.basename(value)  # noqa: PTH119
    return value if isinstance(value, str | int | float | None) else type(value).__name__


def too_few_tiles(city: City, least_tiles: int) -> InputError:
    """The refusal of a city that has fewer tiles than a rate needs."""
    remedies = []
    if city.request and len(city.tiles) + city.facts.tiles_outside_built_up >= least_tiles:
        remedies.append(Option("all_tiles"))
    if city.request and not city.facts.precut and (size_m := tile_size_for(city, least_tiles)):
        remedies.append(Option("tile_size", str(size_m)))
    advice = "Use {options}, or give" if remedies else "Give"
    which = f"with {LEAST_STREETS} or more streets"
    if city.facts.tiles_outside_built_up:
        which = f"{'' if city.facts.keeps_countryside else 'built up and '}clear of the data's edge"
    return InputError.of(
        "too_few_tiles",
        "Too few tiles: {count} {which}, and a rate needs {least}.",
        advice + " more ground. The command describe takes an area of any size.",
        count=len(city.tiles),
        which=which,
        least=least_tiles,
        options=joined(remedies, " or "),
    )


def tile_size_for(city: City, least_tiles: int) -> int | None:
    """The largest round size at which the streets of the city's tiles alone make enough tiles."""
    edges, tiling = city.tiles.edges, city.tiling
    if not len(edges):
        return None
    streets = Network.of_streets(Paths(city.points, edges.ravel(), 2 * np.arange(len(edges) + 1)))
    for size_m in (size for size in _SMALLER_SIZES_M if size < tiling.tile_size):
        grid = Grid(size_m, tiling.degrees, tiling.grid_offset)
        cells, cell = np.unique(grid.cell_of(streets.junctions), return_inverse=True)
        # With some to spare, since an area's edge falls differently among smaller tiles.
        if len(cut(streets, cell, grid.outlines(cells)).tiles) >= 1.3 * least_tiles:
            return size_m
    return None
