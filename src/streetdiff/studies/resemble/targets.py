"""The cities that `resemble` sets one city against."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd
from scipy.spatial import KDTree

from streetdiff.cities.city import City
from streetdiff.cities.patterns import tile_measures
from streetdiff.errors import InputError, some_of
from streetdiff.geometry.earth import on_sphere_m
from streetdiff.patterns.rules import FRINGE
from streetdiff.sources.request import Request
from streetdiff.studies.common.entries import Entry
from streetdiff.studies.common.from_atlas import each_entry_once
from streetdiff.studies.common.study import LEAST_TILES, Study

LEAST_TILES_EACH = 4  # that are built up
_SAME_GROUND = 0.75  # tile sides between centres
_MOST_NAMED = 8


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
    ground, reach_m = KDTree(on_sphere_m(city.centres)), _SAME_GROUND * city.tiling.tile_size
    own = [o for o in others if (ground.query(on_sphere_m(o.centres))[0] < reach_m).any()]
    others = [other for other in others if other not in own]
    tiled = [other for other in others if len(other.tiles)]
    measures = dict(zip(tiled, tile_measures(tiled, study.settings.execution.jobs), strict=True))
    built_up = {other: (table["pattern"] != FRINGE).sum() for other, table in measures.items()}
    used = [other for other in tiled if built_up[other] >= LEAST_TILES_EACH]
    reasons = [
        f"Left out of the targets, {reason}: {_named(left_out)}."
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
        raise InputError(" ".join([problem, *reasons, "Name more with --to."]))
    for reason in reasons:
        study.note(reason)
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
                f"The cities {what} ({', '.join(sorted(values))}), so a low score may be partly "
                "the mapping and not the streets."
            )


def _named(cities: Sequence[City]) -> str:
    return some_of([city.label for city in cities], _MOST_NAMED, ", ")
