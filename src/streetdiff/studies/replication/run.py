"""The paper's study, set beside its published rates."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from streetdiff.errors import InputError, some_of
from streetdiff.inference.likeness import mean_rates, rate_matrix
from streetdiff.models.catalogue import ModelChoice
from streetdiff.progress import Progress
from streetdiff.results.contrast import estimates_of
from streetdiff.results.result import IncompleteStudyError, Result, with_tables
from streetdiff.results.schema import RATES, Schema
from streetdiff.sources.atlas_names import PAPER_ENTRIES
from streetdiff.studies.common.draft import all_pairs
from streetdiff.studies.common.entries import CitiesLike, as_items
from streetdiff.studies.common.rating import train_and_rate
from streetdiff.studies.common.study import LEAST_TILES, Study
from streetdiff.studies.replication import (
    REPLICATION,
    REPLICATION_CITIES,
    REPLICATION_CLAIMS,
    REPLICATION_PAIRS,
    published,
)

_LEAST_CITIES, _MOST_NAMED = 3, 8
_PAIR = ["city_a", "city_b"]


def replicate(
    cities: CitiesLike,
    model: ModelChoice,
    options: Mapping[str, Any],
    progress: Progress,
    defaults: Mapping[str, Any],
) -> Result:
    """As `experiment("replication")` describes it."""
    cities = as_items(cities) or PAPER_ENTRIES
    study = Study(cities, model, options, progress, defaults=defaults, uses_atlas=True)
    study.prepare(_LEAST_CITIES, LEAST_TILES)
    names = _paper_names(study)
    study.cities = [city for city in study.cities if city.label in names]
    draft = train_and_rate(study, all_pairs(study.cities))
    try:
        result = draft.result("experiment", experiment="replication")
    except IncompleteStudyError as error:
        raise IncompleteStudyError(_beside_the_paper(error.result, names)) from None
    return _beside_the_paper(result, names)


def _paper_names(study: Study) -> dict[str, str]:
    """By label, the paper's name for each city that lies where one of the paper's does."""
    names: dict[str, str] = {}
    for city in study.cities:
        name = published.paper_name_of(city.centres)
        if twin := next((label for label, taken in names.items() if taken == name), None):
            raise InputError(f"{twin} and {city.label} both lie in {name}. Leave one out.")
        if name:
            names[city.label] = name
    others = [city.label for city in study.cities if city.label not in names]
    left_out = f"The paper has no city at: {some_of(others, _MOST_NAMED)}." * bool(others)
    if len(names) < _LEAST_CITIES:
        raise InputError.of(
            "too_few_paper_cities",
            "The replication needs {least_cities} of the paper's cities, and got {count}.",
            "{left_out} Name no city, to take those of the atlas, or give {--cities:gawc30}.",
            least_cities=_LEAST_CITIES,
            count=len(names),
            left_out=left_out,
        )
    if others:
        study.note("not_in_paper", "{left_out} So the study leaves that out.", left_out=left_out)
    return names


def _beside_the_paper(result: Result, names: Mapping[str, str]) -> Result:
    """The result with the tables of the replication, in which cities have the paper's names."""
    cities, seed = list(names.values()), result.record.seed
    theirs = published.published_matrix().loc[cities, cities]
    parts: dict[Schema, list[pd.DataFrame]] = {}
    for model, rates in RATES.of(result).groupby("model", sort=False):
        if rates["rate"].isna().all():
            continue
        pairs = rates[_PAIR].map(names.__getitem__).join(rates[["rate", "low", "high"]])
        ours, errors = rate_matrix(pairs, cities), estimates_of(result, rates, "rate")
        pairs["published_rate"] = [theirs.loc[a, b] for a, b in pairs[_PAIR].to_numpy()]
        means = {
            "label": list(names),
            "region": published.paper_cities()["region"][cities],
            "mean_rate": mean_rates(ours),
            "published_mean_rate": mean_rates(theirs.where(ours.notna())),
        }
        tables = {
            REPLICATION: pd.DataFrame([published.agreement(ours, theirs, seed)]),
            REPLICATION_PAIRS: pairs,
            REPLICATION_CITIES: pd.DataFrame(means, pd.Index(cities, name="name")).reset_index(),
            REPLICATION_CLAIMS: published.claims(ours, theirs, errors, pairs[_PAIR], seed),
        }
        for name, table in tables.items():
            table.insert(0, "model", model)
            parts.setdefault(name, []).append(table)
    joined = {name: pd.concat(of_models, ignore_index=True) for name, of_models in parts.items()}
    return with_tables(result, joined)
