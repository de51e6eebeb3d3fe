"""Which parts of one city look like some other cities, taken together."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

import numpy as np
import pandas as pd
import shapely

from streetdiff.arrays import Array
from streetdiff.cities.city import City
from streetdiff.cities.described import STORED_GRIDS, tile_measures
from streetdiff.cities.standouts import highest_apart, is_well_filled, named_tiles, with_position
from streetdiff.descriptions.description import mean_of_windows
from streetdiff.descriptions.windows import grid_shifts
from streetdiff.errors import InputError, some_of
from streetdiff.geometry.earth import middle
from streetdiff.keywords import CityOptions
from streetdiff.notes import Note, joined
from streetdiff.patterns.rules import FRINGE
from streetdiff.progress import SILENT, Progress
from streetdiff.results.result import Result
from streetdiff.results.schema import Schema
from streetdiff.sources.raw import OPENSTREETMAP
from streetdiff.sources.request import Request
from streetdiff.studies.common.draft import Draft
from streetdiff.studies.common.entries import CitiesLike, CityLike, Entry, as_items
from streetdiff.studies.common.from_atlas import each_entry_once, entries_in_regions
from streetdiff.studies.common.match_views import (
    country_of,
    options_for_drawing,
    part_inside,
    streets_inside,
    tiles_round,
    with_drawings,
)
from streetdiff.studies.common.study import LEAST_TILES, NO_MODEL, Study
from streetdiff.studies.resemble import (
    BEST_PARTS,
    MATCH_TILES,
    RESEMBLANCE,
    STABILITY,
    TARGETS,
    TYPICAL_PLACES,
)
from streetdiff.studies.resemble.scores import ALIKE, BuiltUpTiles, agreement, resemblance
from streetdiff.tiles.grid import OUTLINE, blocks_of, lies_on

_MOST_PARTS, _MOST_TYPICAL = 5, 3
# Each of the city's tiles is shown, so each needs many windows. The targets' windows are pooled.
_GRIDS, _TARGET_GRIDS = 16, STORED_GRIDS
_TARGET_FACTS = ("lat", "lon", "area", "kind", "date", "source")

LEAST_TILES_EACH = 4  # that are built up
_MOST_NAMED = 8


def resemble(
    city: CityLike,
    to: CitiesLike = (),
    *,
    country: str | Sequence[str] | None = None,
    continent: str | Sequence[str] | None = None,
    grids: int | None = None,
    streets: bool | None = None,
    progress: Progress = SILENT,
    **options: Unpack[CityOptions],
) -> Result:
    """Map how much each part of one city looks like some other cities, taken together.

    A tile is scored from 0 to 100 by the targets' places that are closest to it, on a scale that
    is the same in every run. At 50 they are as close as a place usually finds in its own city.

    Args:
        city: In any form that `load` takes.
        to: The targets, in any form that `compare` takes.
        country: Add the atlas's entries of these countries to the targets, such as "BR".
        continent: Add those of these continents, such as "South America".
        grids: Positions of the grid to average over. Default: 16, or the 4 that an atlas stores.
        streets: Get the streets of the atlas's entries that are shown, to draw them.
        progress: Is told of each long step. By default nothing is shown.
        **options: The command line's options as keywords, such as `tile_size=500`.

    Returns:
        A `Result` of the one city. Its table "resemblance" has a row per tile, with no score for
        fringe. "best_parts" lists the best examples, "targets" the cities that were used, and
        "stability" says how well two sets of positions of the grid agree.

    Raises:
        InputError: A city or an option cannot be used, or no target is left.
        IncompleteStudyError: Some targets failed. Its `result` rests on the others.

    Examples:
        >>> result = sd.resemble("sample:auckland", ["atlas:chicago", "atlas:memphis"])
        >>> best = result.tables["best_parts"][["place", "pattern", "score"]]
    """
    targets = as_items(to) + entries_in_regions(country, continent, options.get("atlas"))
    if not targets:
        raise InputError.of(
            "no_targets", "Name the cities to resemble with {--to}, {--country} or {--continent}."
        )
    if len(as_items(city)) != 1:
        raise InputError.of(
            "several_cities",
            "resemble maps one city.",
            "Name one, and give the others with {--to}.",
        )
    arrange = partial(targets_apart, boundary=options.get("boundary"))
    given = {**options, "grids": _GRIDS if grids is None else grids}
    active = {"grids", "attribute", *options_for_drawing(streets)}
    study = Study([city, *targets], NO_MODEL, given, progress, arrange, active=active)
    study.prepare(2)
    if study.entries[0].label in study.failures:
        study.fail()
    study.check_cut_alike()
    if cut := [other.label for other in study.cities if not other.has_windows]:
        raise InputError(f"{cut[0]} has only its tiles, and resemble needs its whole network.")
    if not study.cities[0].has_streets:
        _keep_to_stored_grids(study, grids or STORED_GRIDS)
    with study.timing("describe"):
        tables = _tables(study, bool(streets))
    # Every score rests on the packaged sample of the world's places too.
    study.other_kinds |= {OPENSTREETMAP, *(target.facts.kind for target in study.cities[1:])}
    study.cities = with_drawings(study, study.cities[:1]) if streets else study.cities[:1]
    draft = Draft(study)
    draft.tables |= tables
    return draft.result("resemble", subject=study.cities[0].label)


def _keep_to_stored_grids(study: Study, grids: int) -> None:
    if grids != STORED_GRIDS:
        raise InputError.of(
            "stored_grids_only",
            "The atlas has {city} at {stored_grids} positions of the grid, and none of its "
            "streets.",
            "Drop {--grids}, or give the city by its name or its source.",
            city=study.cities[0].label,
            stored_grids=STORED_GRIDS,
        )
    evaluation = replace(study.settings.evaluation, grids=grids)
    study.settings = replace(study.settings, evaluation=evaluation)


def _tables(study: Study, has_drawings: bool) -> dict[Schema, pd.DataFrame]:
    city, workers = study.cities[0], study.workers
    grids = study.settings.evaluation.grids
    of_city = (
        tile_measures([city], workers)[0] if len(city.tiles) else pd.DataFrame({"pattern": []})
    )
    if (of_city["pattern"] != FRINGE).sum() < LEAST_TILES_EACH:
        raise InputError(
            f"{city.label} has under {LEAST_TILES_EACH} built-up tiles. Give more ground."
        )
    others, measures = usable_targets(study)
    cities = [city, *others]
    built_up = [np.flatnonzero(table["pattern"] != FRINGE) for table in (of_city, *measures)]
    described = study.windows_of([city]) + study.windows_of(others, _TARGET_GRIDS)
    ground, *targets = (
        BuiltUpTiles(
            windows[rows], blocks_of([one.centres[rows]], one.block_km)[0], middle(one.centres)
        )
        for one, windows, rows in zip(cities, described, built_up, strict=True)
    )
    found, tiles = resemblance(ground, targets), named_tiles(city, of_city)
    scores, leaning, gaps = by_window = np.full((3, len(tiles), grids), np.nan)
    by_window[:, built_up[0]] = found.scores, found.leaning, found.gaps
    tiles = tiles.assign(
        score=mean_of_windows(scores),
        score_low=np.fmin.reduce(scores, axis=1),
        score_high=np.fmax.reduce(scores, axis=1),
        leaning=mean_of_windows(leaning),
        gap=mean_of_windows(gaps),
    )
    # Leaning orders the tiles that all score 0.
    standing = (tiles["score"] + tiles["leaning"] / 1000).to_numpy()
    # Whole numbers, so that a score which is shown as 25 is never one that falls short of it.
    tiles = tiles.round(dict.fromkeys(("score", "score_low", "score_high"), 0))
    tiles["looks_alike"] = tiles["score"] >= ALIKE
    is_example = tiles["looks_alike"].to_numpy() & is_well_filled(of_city)
    standing = standing + 100 * is_example
    best = tiles.iloc[highest_apart(standing, city.centres, city.tiling.tile_size, _MOST_PARTS)]
    ranks = pd.RangeIndex(1, len(best) + 1, name="rank")
    typical = _typical_places(others, measures, built_up[1:], found.own_scores)
    places = _with_outlines(typical, others)
    shown = [part_inside(*place) for place in places]
    shown = with_drawings(study, shown) if has_drawings else shown
    around = [tiles_round(*place) for place in places]
    stability = {
        "grids": grids,
        "correlation": agreement(scores, grid_shifts(grids)),
        "tiles_scored": tiles["score"].notna().sum(),
        "tiles_alike": tiles["looks_alike"].sum(),
        "tiles_alike_throughout": (tiles["score_low"] >= ALIKE).sum(),
    }
    return {
        RESEMBLANCE: tiles,
        BEST_PARTS: with_position(best).set_axis(ranks).reset_index(),
        TARGETS: pd.DataFrame(map(_target_row, others, found.own_scores)),
        TYPICAL_PLACES: typical.assign(geometry=list(map(_streets_of, shown))),
        MATCH_TILES: pd.concat(around, ignore_index=True),
        STABILITY: pd.DataFrame([stability]),
    }


def _target_row(city: City, own_scores: Array) -> dict[str, object]:
    facts = city.facts
    return {
        "target": city.label,
        "country": country_of(city),
        "tiles": len(own_scores),
        "fringe_tiles": len(city.tiles) - len(own_scores),
        "own_score": np.nanmean(own_scores),
        **{name: getattr(facts, name) for name in _TARGET_FACTS},
    }


def _typical_places(
    cities: Sequence[City],
    measures: Sequence[pd.DataFrame],
    built_up: Sequence[Array],
    own_scores: Sequence[Array],
) -> pd.DataFrame:
    """The tile that is most like the targets, in each of the most typical."""
    places = []
    for number in np.argsort([-np.nanmean(scores) for scores in own_scores])[:_MOST_TYPICAL]:
        city, scores = cities[number], own_scores[number]
        best = np.nanargmax(scores + 100 * is_well_filled(measures[number])[built_up[number]])
        place = named_tiles(city, measures[number]).iloc[[built_up[number][best]]]
        place.insert(0, "target", city.label)
        places.append(place.assign(score=scores[best].round()))
    return pd.concat(places, ignore_index=True)


def _with_outlines(places: pd.DataFrame, cities: Sequence[City]) -> list[tuple[City, Array]]:
    by_label = {city.label: city for city in cities}
    return list(
        zip(
            map(by_label.__getitem__, places["target"]),
            places[OUTLINE].to_numpy(float),
            strict=True,
        )
    )


def _streets_of(tile: City) -> bytes:
    """As WKB. It is empty for an entry without streets."""
    lines = streets_inside(tile, tile.outlines)["line"] if tile.networks else ()
    return bytes(shapely.MultiLineString(list(lines)).wkb)


def targets_apart(entries: list[Entry], boundary: Any) -> list[Entry]:
    """The city, and then each target once, without the city's boundary or its label."""
    city = entries[0]
    targets = []
    for entry in entries[1:]:
        if isinstance(entry, Request) and entry.reading.boundary is boundary:
            entry = replace(entry, reading=replace(entry.reading, boundary=None))
        if entry.label == city.label:
            entry = replace(entry, label=f"{entry.label} (target)")
        targets.append(entry)
    return [city, *each_entry_once(targets)]


def usable_targets(study: Study) -> tuple[list[City], list[pd.DataFrame]]:
    """Those off the city's own ground that have built-up tiles, and their tiles' measures."""
    city, *others = study.cities
    own = [other for other in others if lies_on(other.outlines, city.outlines).any()]
    others = [other for other in others if other not in own]
    tiled = [other for other in others if len(other.tiles)]
    measures = dict(zip(tiled, tile_measures(tiled, study.workers), strict=True))
    built_up = {other: (table["pattern"] != FRINGE).sum() for other, table in measures.items()}
    used = [other for other in tiled if built_up[other] >= LEAST_TILES_EACH]
    reasons = [
        Note(
            "targets_left_out",
            "Left out of the targets, {why}: {cities}.",
            why=reason,
            cities=_named(left_out),
        )
        for reason, left_out in (
            (f"for sharing ground with {city.label}", own),
            (
                f"with under {LEAST_TILES_EACH} built-up tiles",
                [other for other in others if other not in used],
            ),
        )
        if left_out
    ]
    if (tiles := sum(built_up[other] for other in used)) < LEAST_TILES:
        problem = f"The targets have {tiles} built-up tiles, and need {LEAST_TILES}."
        raise InputError(
            joined([problem, *reasons], code="too_few_targets").with_remedy(
                "Name more with {--to}."
            )
        )
    for reason in reasons:
        study.add_note(reason)
    _note_differences(study, [city, *used])
    return used, [measures[other] for other in used]


def _note_differences(study: Study, cities: Sequence[City]) -> None:
    for what, values in (
        ("come from different kinds of source", {city.facts.kind for city in cities}),
        ("were cleaned in different ways", {city.tiling.clean for city in cities}),
        ("were read in different ways", {city.facts.network for city in cities}),
    ):
        if len(values) > 1:
            study.note(
                "unlike_mapping",
                "The cities {what} ({ways}), so a low score may be partly the mapping and not "
                "the streets.",
                what=what,
                ways=", ".join(sorted(values)),
            )


def _named(cities: Sequence[City]) -> str:
    return some_of([city.label for city in cities], _MOST_NAMED, ", ")
