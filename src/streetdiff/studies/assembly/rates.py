"""Train a study's models, and tabulate their rates and scores."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from streetdiff.analysis.likeness import main_model_of, mean_rates, rank_agreement
from streetdiff.cities.city import City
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
from streetdiff.results.columnar import scores_parquet
from streetdiff.studies.assembly.cities import Draft
from streetdiff.studies.setup.study import Study


def train_and_rate(study: Study, pairs: Sequence[Pair]) -> Draft:
    """Train every model on the pairs, and on each city's halves."""
    study.check_comparable()
    cities, evaluation = study.cities, study.settings.evaluation
    sides = [Side.of(city) for city in cities]
    trials = [Trial(model, evaluation, sides, pairs) for model in study.models]
    halves, owners = halves_trial(yardstick_model(study.models, evaluation), evaluation, sides)
    with study.timing("train"):
        *found, of_halves = score_pairs([*trials, halves], study.settings.execution, study.progress)
    scores = {model.name: of_model for model, of_model in zip(study.models, found, strict=True)}
    rates = rates_table(study, [city.label for city in cities], scores)
    _check_fits(study, rates)
    _note_neighbours(study, rates)

    draft = Draft(study)
    draft.yardstick_model = halves.model.name
    draft.tables["rates"] = rates
    main_model = main_model_of(rates)
    by_city = draft.tables["cities"]
    by_city.insert(2, "mean_rate", mean_rates(rates[rates["model"] == main_model], by_city["city"]))
    by_city["yardstick"] = yardsticks(of_halves, owners, evaluation, len(cities))
    verdicts = _verdicts_by_city(cities, scores)
    summaries = [
        _tile_scores(of_city, main_model, len(city.tiles))
        for of_city, city in zip(verdicts, cities, strict=True)
    ]
    draft.tables["tiles"] = draft.tables["tiles"].join(pd.concat(summaries, ignore_index=True))
    draft.large["scores"] = scores_parquet(cities, verdicts)
    if len(curves := _curves(study, scores)):
        draft.tables["curves"] = curves
    if len(scores) > 1 and len(pairs) > 2:
        draft.tables["agreement"] = rank_agreement(rates)
    return draft


def rates_table(
    study: Study, labels: Sequence[str], scores: dict[str, dict[Pair, PairScores]]
) -> pd.DataFrame:
    return pd.DataFrame(
        {"city_a": labels[a], "city_b": labels[b], "model": model}
        | rate_of(of_pair, study.settings.evaluation)
        for model, pairs in scores.items()
        for (a, b), of_pair in pairs.items()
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
        for (a, b), of_pair in pairs.items():
            if not of_pair.failure:
                found[a][cities[b].label, model], found[b][cities[a].label, model] = of_pair.sides
    return found


def _tile_scores(verdicts: dict[tuple[str, str], Verdicts], model: str, tiles: int) -> pd.DataFrame:
    """Over all opponents: a tile's mean score, and the share against which it was recognised."""
    margins = [side.margin for (_, name), side in verdicts.items() if name == model]
    by_opponent = pd.DataFrame(np.reshape(margins, (len(margins), tiles)), dtype=float)
    return pd.DataFrame(
        {"mean_score": by_opponent.mean(), "recognised": hits_of(by_opponent).mean()}
    )


def _curves(study: Study, scores: dict[str, dict[Pair, PairScores]]) -> pd.DataFrame:
    labels, rows = [city.label for city in study.cities], []
    for model, pairs in scores.items():
        for (a, b), of_pair in pairs.items():
            rates = epoch_rates(of_pair, study.settings.evaluation)
            if rates is not None:
                rows += [(labels[a], labels[b], model, *step) for step in enumerate(rates, 1)]
    return pd.DataFrame(rows, columns=["city_a", "city_b", "model", "epoch", "rate"])
