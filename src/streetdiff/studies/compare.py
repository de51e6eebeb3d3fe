"""The main jobs: load a city, describe cities, and compare them."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from streetdiff.analysis.likeness import likeness_matrix, rank_agreement
from streetdiff.cities.city import OUTLINE, City
from streetdiff.errors import FitError, InputError
from streetdiff.evaluation.fitting import hits_of
from streetdiff.evaluation.pairs import (
    TOO_LITTLE_GROUND,
    Pair,
    PairScores,
    Trial,
    Verdicts,
    score_pairs,
)
from streetdiff.evaluation.rates import epoch_rates, rate_of
from streetdiff.evaluation.sides import Side
from streetdiff.evaluation.yardstick import halves_trial, yardstick_model, yardsticks
from streetdiff.models.catalogue import ModelChoice
from streetdiff.progress import SILENT, Progress
from streetdiff.results.columnar import scores_parquet, streets_parquet
from streetdiff.results.result import IncompleteStudyError, Result
from streetdiff.studies.setup.study import LEAST_TILES, NO_MODEL, Study

_MOST_SKETCHED = 30


def load(city: Any, *, label: str | None = None, **options: Any) -> City:
    """One city, cut into tiles: a name, "lat,lon", a path, "sample:NAME", a graph or lines."""
    study = Study([city if label is None else {label: city}], NO_MODEL, options)
    study.prepare(1, keep_network=True)
    return study.cities[0]


def describe(cities: Any, *, progress: Progress = SILENT, **options: Any) -> Result:
    """Classic indicators for each city and each tile. No classifier is trained."""
    study = Study(cities, NO_MODEL, options, progress)
    study.prepare(1, keep_network=len(study.entries) <= _MOST_SKETCHED)
    result = described(study, "describe")
    # A small area has few tiles or none, so its picture needs the streets themselves.
    small = [city for city in study.cities if city.network and len(city.tiles) < LEAST_TILES]
    if small:
        result.tables["sketches"] = by_city(small, list(map(_segments, small)))
    return complete(result)


def _segments(city: City) -> pd.DataFrame:
    assert city.network is not None
    ends = city.network.paths.points[city.network.paths.segments()[0]]
    return pd.DataFrame(ends.reshape(-1, 4), columns=["lon_a", "lat_a", "lon_b", "lat_b"])


def compare(
    cities: Any, *, model: ModelChoice = None, progress: Progress = SILENT, **options: Any
) -> Result:
    """The non-isomorphism rate of every pair of cities, for one model or several."""
    study = Study(cities, model, options, progress)
    study.prepare(2, LEAST_TILES)
    return complete(rated(study, "compare", all_pairs(study.cities)))


def all_pairs(cities: Sequence[object]) -> list[Pair]:
    return list(combinations(range(len(cities)), 2))


def complete(result: Result) -> Result:
    if result.run["failures"]:
        raise IncompleteStudyError(result)
    return result


def described(study: Study, command: str) -> Result:
    cities = study.cities
    left_out = [pd.DataFrame(city.left_out, columns=OUTLINE) for city in cities]
    tables = {
        "cities": pd.DataFrame(map(_city_row, cities)),
        "tiles": by_city(cities, [city.table for city in cities]),
        "left_out": by_city(cities, left_out),
    }
    return Result(study.record(command), tables, {"streets": streets_parquet(cities)})


def by_city(cities: Sequence[City], tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    whole = pd.concat(tables, ignore_index=True)
    labels = np.repeat([city.label for city in cities], [len(table) for table in tables])
    whole.insert(0, "city", pd.Series(labels, dtype=str))
    return whole


def _city_row(city: City) -> dict[str, Any]:
    facts = city.facts
    indicators = {
        name: np.nan if value is None else value for name, value in facts["indicators"].items()
    }
    row = {"city": city.label, "tiles": len(city.tiles), **indicators}
    row |= {"tiles_left_out": len(city.left_out)} | {
        key: facts[key] for key in ("lat", "lon", "area")
    }
    taken = {*row, "mean_rate", "yardstick"}
    return row | {key: cell for key, cell in facts["attributes"].items() if key not in taken}


def rated(study: Study, command: str, pairs: Sequence[Pair]) -> Result:
    """Train every model on the pairs, and on each city's halves."""
    study.check_comparable()
    cities, evaluation = study.cities, study.settings.evaluation
    sides = [Side.of(city) for city in cities]
    trials = [Trial(model, evaluation, sides, pairs) for model in study.models]
    halves, owners = halves_trial(yardstick_model(study.models, evaluation), evaluation, sides)
    with study.timing("train"):
        *found, of_halves = score_pairs([*trials, halves], study.settings.execution, study.progress)
    scores = {model.name: own for model, own in zip(study.models, found, strict=True)}
    rates = rates_table(study, [city.label for city in cities], scores)
    _check_fits(study, rates)
    _note_neighbours(study, rates)

    result = described(study, command)
    result.run["yardstick_model"] = halves.model.name
    result.tables["rates"] = rates
    matrix = likeness_matrix(result)
    result.cities.insert(
        2, "mean_rate", matrix.mask(np.eye(len(matrix), dtype=bool)).mean().to_numpy()
    )
    result.cities["yardstick"] = yardsticks(of_halves, owners, evaluation, len(cities))
    verdicts = _verdicts_by_city(cities, scores)
    main_model = result.main_model
    summaries = [
        _tile_scores(own, main_model, len(c.tiles)) for own, c in zip(verdicts, cities, strict=True)
    ]
    result.tables["tiles"] = result.tables["tiles"].join(pd.concat(summaries, ignore_index=True))
    result.large["scores"] = scores_parquet(cities, verdicts)
    if len(curves := _curves(study, scores)):
        result.tables["curves"] = curves
    if len(scores) > 1 and len(pairs) > 2:
        result.tables["agreement"] = rank_agreement(rates)
    return result


def rates_table(
    study: Study, labels: Sequence[str], scores: dict[str, dict[Pair, PairScores]]
) -> pd.DataFrame:
    return pd.DataFrame(
        {"city_a": labels[a], "city_b": labels[b], "model": model}
        | rate_of(own, study.settings.evaluation)
        for model, pairs in scores.items()
        for (a, b), own in pairs.items()
    )


def _check_fits(study: Study, rates: pd.DataFrame) -> None:
    for (model, note), rows in rates[rates["note"] != ""].groupby(["model", "note"]):
        listed = "; ".join(rows["city_a"].head(3) + " and " + rows["city_b"].head(3))
        pairs = f"{len(rows):,} pairs, such as {listed}" if len(rows) > 3 else listed
        if rows["rate"].isna().any():
            cause = note.removeprefix("failed: ")
            study.failures[f"{model} on {pairs}"] = (
                InputError(f"There is no rate: {cause}. Leave one of the two out.")
                if cause == TOO_LITTLE_GROUND
                else FitError(f"There is no rate: {cause}. Try another --model.")
            )
        else:
            study.note(f"{model} gave {note} on {pairs}. Such a rate does not show likeness.")
    if rates["rate"].isna().all():
        study.fail()


def _note_neighbours(study: Study, rates: pd.DataFrame) -> None:
    tiles = {city.label: len(city.tiles) for city in study.cities}
    in_all = rates["city_a"].map(tiles) + rates["city_b"].map(tiles)
    shared = rates[rates["tiles_a"] + rates["tiles_b"] < in_all]
    if pairs := list(dict.fromkeys(shared["city_a"] + " and " + shared["city_b"])):
        more = f", and {len(pairs) - 5:,} more pairs" if len(pairs) > 5 else ""
        study.note(
            f"These places overlap, so for their pair each shared tile went to the nearer centre: "
            f"{'; '.join(pairs[:5])}{more}."
        )


def _verdicts_by_city(
    cities: Sequence[City], scores: dict[str, dict[Pair, PairScores]]
) -> list[dict[tuple[str, str], Verdicts]]:
    found: list[dict[tuple[str, str], Verdicts]] = [{} for _ in cities]
    for model, pairs in scores.items():
        for (a, b), own in pairs.items():
            if not own.failure:
                found[a][cities[b].label, model], found[b][cities[a].label, model] = own.sides
    return found


def _tile_scores(verdicts: dict[tuple[str, str], Verdicts], model: str, tiles: int) -> pd.DataFrame:
    """Over all opponents: a tile's mean score, and the share against which it was recognised."""
    margins = [own.margin for (_, name), own in verdicts.items() if name == model]
    by_opponent = pd.DataFrame(np.reshape(margins, (len(margins), tiles)), dtype=float)
    return pd.DataFrame(
        {"mean_score": by_opponent.mean(), "recognised": hits_of(by_opponent).mean()}
    )


def _curves(study: Study, scores: dict[str, dict[Pair, PairScores]]) -> pd.DataFrame:
    labels, rows = [city.label for city in study.cities], []
    for model, pairs in scores.items():
        for (a, b), own in pairs.items():
            rates = epoch_rates(own, study.settings.evaluation)
            if rates is not None:
                rows += [(labels[a], labels[b], model, *step) for step in enumerate(rates, 1)]
    return pd.DataFrame(rows, columns=["city_a", "city_b", "model", "epoch", "rate"])
