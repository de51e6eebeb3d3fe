"""Measure a study's pairs: their distances and, unless only those are asked for, their rates."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd

from streetdiff.arrays import Array, group_mean
from streetdiff.cities.city import City
from streetdiff.errors import FitError, InputError
from streetdiff.inference.claims import city_claims, with_claims
from streetdiff.inference.distances import distance_estimates
from streetdiff.inference.estimates import Estimates
from streetdiff.inference.likeness import NO_MODEL_NAME, main_model_of, rank_agreement
from streetdiff.inference.rates import (
    SHARED_STREETS,
    epoch_rates,
    failure_columns,
    holds_copies,
    rate_estimates,
    rate_of,
    without_shared_streets,
)
from streetdiff.inference.sides import (
    TOO_LITTLE_GROUND,
    Meeting,
    Pair,
    Side,
    halves_of_all,
    meetings,
)
from streetdiff.inference.trials import PairScores, Trial, Verdicts, score_pairs
from streetdiff.models.catalogue import built_in
from streetdiff.models.interface import traits_of
from streetdiff.results.columnar import scores_parquet
from streetdiff.results.schema import AGREEMENT, CITIES, CURVES, RATES, TILES
from streetdiff.studies.common.draft import Draft
from streetdiff.studies.common.study import Study

_ScoresByModel: TypeAlias = dict[str, dict[Pair, PairScores]]
_ByOpponent: TypeAlias = dict[tuple[str, str], Verdicts]  # and by model


def train_and_rate(study: Study, pairs: Sequence[Pair]) -> Draft:
    """A result with these pairs' rates and distances, and what can be said of their order."""
    study.check_comparable()
    settings = study.settings
    with study.timing("describe"):
        sides = study.sides_of(study.cities)
        met = meetings(sides, pairs)
        distances = distance_estimates(sides, pairs, met)
    draft = Draft(study)
    draft.distances, mean_rates = distances, None
    if study.models:
        rates, mean_rates = _add_scores(draft, sides, pairs)
    else:
        rates = _without_rates(study.cities, distances.pairs, pairs, met)
    _check_fits(study, rates)
    _note_neighbours(study, rates)
    _note_shared_streets(study, rates)
    rates = draft.tables[RATES] = with_claims(rates.drop(columns="failure"), distances)
    claims = city_claims(rates, distances, mean_rates, settings.evaluation.seed)
    by_city = draft.tables[CITIES]
    by_city = by_city.drop(columns=claims.columns, errors="ignore")
    draft.tables[CITIES] = pd.concat([by_city.iloc[:, :2], claims, by_city.iloc[:, 2:]], axis=1)
    return draft


def _add_scores(
    draft: Draft, sides: Sequence[Side], pairs: Sequence[Pair]
) -> tuple[pd.DataFrame, Estimates]:
    """Train every model. Gives the table of rates, and the main model's with their errors."""
    study, cities = draft.study, draft.study.cities
    labels, evaluation = [city.label for city in cities], study.settings.evaluation
    scores, yardsticks = _train(study, sides, pairs)
    rates = pd.DataFrame(
        {"city_a": labels[a], "city_b": labels[b], "model": model} | rate_of(of_pair, evaluation)
        for model, of_model in scores.items()
        for (a, b), of_pair in of_model.items()
    )
    # A small town's rate is too rough to be sure of, but its streets can confirm it.
    for row in np.flatnonzero(np.maximum(rates["high"], rates["balanced_accuracy"]) < 0.5).tolist():
        a, b = pairs[row % len(pairs)]
        if sides[a].has_streets and sides[b].has_streets:
            rates.loc[row, "shares_streets"] = holds_copies(sides[a].tiles, sides[b].tiles)
    rates = without_shared_streets(rates)
    for pair, is_shared in zip(pairs, rates["shares_streets"], strict=False):
        for of_model in scores.values() if is_shared else ():
            of_model[pair].failure = SHARED_STREETS  # its tiles' verdicts mean nothing either
    for column, numbers in zip(("yardstick_a", "yardstick_b"), np.transpose(pairs), strict=True):
        absent = np.full(len(cities), np.nan)
        rates[column] = np.concatenate([yardsticks.get(model, absent)[numbers] for model in scores])
    main_model = main_model_of(rates)
    draft.yardstick_model = main_model if main_model in yardsticks else next(iter(yardsticks))
    draft.tables[CITIES]["yardstick"] = yardsticks[draft.yardstick_model]

    verdicts = _verdicts_by_city(labels, scores)
    summaries = pd.DataFrame(np.concatenate(list(_tile_means(cities, verdicts, main_model))))
    draft.tables[TILES][["mean_score", "recognised"]] = summaries
    draft.large["scores"] = scores_parquet(cities, verdicts)
    if len(curves := _curves(study, scores)):
        draft.tables[CURVES] = curves
    if len(scores) > 1 and len(pairs) > 2:
        draft.tables[AGREEMENT] = rank_agreement(rates)
    hits = (
        (_by_opponent(of_city, main_model, "hit", len(side.tiles)), side.block)
        for of_city, side in zip(verdicts, sides, strict=True)
    )
    of_main = rates[rates["model"] == main_model]
    return rates, rate_estimates(of_main, labels, hits, evaluation.balanced)


def _train(
    study: Study, sides: Sequence[Side], pairs: Sequence[Pair]
) -> tuple[_ScoresByModel, dict[str, Array]]:
    """Each model's scores, and each quick model's yardsticks.

    Those of a slow model would triple the run, so `morphology` stands in if no model is quick.
    """
    evaluation = study.settings.evaluation
    quick = [model for model in study.models if not traits_of(model).is_slow]
    quick = quick or [built_in("morphology", study.settings)]
    with study.timing("describe"):
        described = {
            model.name: study.sides_of(study.cities, model=model)
            for model in study.models
            if traits_of(model).description
        }
    trials = [Trial(m, evaluation, described.get(m.name, sides), pairs) for m in study.models]
    for model in quick:
        halves, pairs_of_halves, owners = halves_of_all(described.get(model.name, sides))
        trials.append(Trial(model, evaluation, halves, pairs_of_halves))
    with study.timing("train"):
        found = iter(score_pairs(trials, study.workers, study.settings.execution.scheduler))
    scores = {model.name: next(found) for model in study.models}
    yardsticks = {}
    for model, of_halves in zip(quick, found, strict=True):
        rates = [rate_of(of_pair, evaluation)["rate"] for of_pair in of_halves.values()]
        yardsticks[model.name] = group_mean(owners, np.array(rates, float), len(sides))
    return scores, yardsticks


def _without_rates(
    cities: Sequence[City], ends: Array, pairs: Sequence[Pair], met: Mapping[Pair, Meeting]
) -> pd.DataFrame:
    labels = pd.array([city.label for city in cities], str)
    tiles = np.array([len(city.tiles) for city in cities])[ends]
    common_ground, failures = np.zeros(len(pairs)), [""] * len(pairs)
    for row, pair in enumerate(pairs if met else ()):
        if meeting := met.get(pair):
            tiles[row], common_ground[row] = list(map(len, meeting.kept)), meeting.common_ground
            failures[row] = meeting.failure
    return pd.DataFrame(
        {"city_a": labels[ends[:, 0]], "city_b": labels[ends[:, 1]], "model": NO_MODEL_NAME}
        | dict.fromkeys(("rate", "low", "high"), np.nan)
        | {"tiles_a": tiles[:, 0], "tiles_b": tiles[:, 1]}
        | {"common_ground": common_ground, "shares_streets": False}
    ).join(pd.DataFrame(map(failure_columns, failures)))


def _check_fits(study: Study, rates: pd.DataFrame) -> None:
    is_amiss = (rates["note"] != "") & ~rates["shares_streets"]
    for (model, note, cause), rows in rates[is_amiss].groupby(["model", "note", "failure"]):
        listed = "; ".join(rows["city_a"].head(3) + " and " + rows["city_b"].head(3))
        pairs = f"{len(rows):,} pairs, such as {listed}" if len(rows) > 3 else listed
        if not cause:
            statement = "{model} gave {what} on {pairs}. Such a rate does not show likeness."
            study.note("one_verdict", statement, model=model, what=note, pairs=pairs)
            continue
        statement = "There is no rate: {cause}."
        study.failures[f"{model} on {pairs}" if study.models else pairs] = (
            InputError.of("too_little_ground", statement, "Leave one of the two out.", cause=cause)
            if cause == TOO_LITTLE_GROUND
            else FitError.of("fit_failed", statement, "Try another {--model}.", cause=cause)
        )
    if (rates["failure"] != "").all():
        study.fail()


def _note_neighbours(study: Study, rates: pd.DataFrame) -> None:
    tiles = {city.label: len(city.tiles) for city in study.cities}
    in_all = rates["city_a"].map(tiles) + rates["city_b"].map(tiles)
    shared = rates[rates["tiles_a"] + rates["tiles_b"] < in_all]
    if len(shared):
        study.note(
            "places_overlap",
            "These places overlap, so for their pair each shared tile went to the nearer "
            "centre: {pairs}.",
            pairs=_named(shared),
        )


def _note_shared_streets(study: Study, rates: pd.DataFrame) -> None:
    if len(shared := rates[rates["shares_streets"]]):
        study.note(
            "shared_streets",
            "These share streets, and have no rate: {pairs}.",
            "Check whether one is a copy of the other, or has a wrong coordinate system.",
            pairs=_named(shared),
        )


def _named(rates: pd.DataFrame) -> str:
    pairs = list(dict.fromkeys(rates["city_a"] + " and " + rates["city_b"]))
    more = f", and {len(pairs) - 5:,} more pairs" if len(pairs) > 5 else ""
    return "; ".join(pairs[:5]) + more


def _verdicts_by_city(labels: Sequence[str], scores: _ScoresByModel) -> list[_ByOpponent]:
    found: list[_ByOpponent] = [{} for _ in labels]
    for model, pairs in scores.items():
        for (a, b), of_pair in pairs.items():
            if not of_pair.failure:
                found[a][labels[b], model], found[b][labels[a], model] = of_pair.sides
    return found


def _by_opponent(verdicts: _ByOpponent, model: str, what: str, tiles: int) -> pd.DataFrame:
    """One model's margins or hits, with a row per tile and a column per opponent."""
    columns = {name: getattr(side, what) for (name, of), side in verdicts.items() if of == model}
    values = np.reshape(list(columns.values()), (len(columns), tiles))
    return pd.DataFrame(values.T, columns=list(columns), dtype=float)


def _tile_means(
    cities: Sequence[City], verdicts: Sequence[_ByOpponent], model: str
) -> Iterator[Array]:
    """For each city, its tiles' mean margins and mean hits over all opponents, (tiles, 2)."""
    for city, of_city in zip(cities, verdicts, strict=True):
        tables = (_by_opponent(of_city, model, what, len(city.tiles)) for what in ("margin", "hit"))
        yield np.column_stack([table.mean(axis=1) for table in tables])


def _curves(study: Study, scores: _ScoresByModel) -> pd.DataFrame:
    labels, rows = [city.label for city in study.cities], []
    for model, pairs in scores.items():
        for (a, b), of_pair in pairs.items():
            rates = epoch_rates(of_pair, study.settings.evaluation)
            if rates is not None:
                rows += [(labels[a], labels[b], model, *step) for step in enumerate(rates, 1)]
    return pd.DataFrame(rows, columns=["city_a", "city_b", "model", "epoch", "rate"])
