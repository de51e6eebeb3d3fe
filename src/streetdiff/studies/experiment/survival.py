"""Whether the claims of a study hold under other settings.

`sensitivity` works out which pairs differ, the extremes, the orders, the groups and any effects of
`--indicators` or `--group` under every other setting. `survival.csv` counts three outcomes for each
finding of the settings as given:

| Outcome | Means |
|---|---|
| `holds` | The tests support the same claim |
| `no_longer_shown` | They support neither it nor its opposite, as with fewer tiles |
| `contradicted` | They support another order, or a group that cuts across this one |
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from streetdiff.arrays import Array
from streetdiff.inference.claims import CONTRADICTED, HOLDS, city_claims, with_claims
from streetdiff.inference.distances import distance_estimates
from streetdiff.inference.sides import meetings
from streetdiff.inference.trials import Trial
from streetdiff.studies.relate.effects import Effects, distances_apart, effect_table

NOT_SHOWN = "no_longer_shown"
OUTCOMES = HOLDS, NOT_SHOWN, CONTRADICTED


@dataclass(frozen=True)
class Claims:
    """What the tests support under one setting."""

    pairs: pd.DataFrame  # by city_a and city_b: differs, rank_low and rank_high
    cities: pd.DataFrame  # by label: the ranks as distinctive and street_group, of three or more
    effects: pd.DataFrame = field(default_factory=pd.DataFrame)  # as in effects.csv


def survival(given: Claims, variants: Mapping[str, Claims]) -> pd.DataFrame:
    """A row per claim of `given`: under how many variants it has each outcome, and under which."""
    claims = [claim[:2] for claim in _judged(given, given)]
    outcomes = np.array(
        [[claim[2] for claim in _judged(given, variant)] for variant in variants.values()], str
    ).reshape(len(variants), len(claims))
    names = np.array(list(variants), str)
    table = pd.DataFrame(claims, columns=["kind", "claim"], dtype="str")
    for outcome in OUTCOMES:
        table[outcome] = (outcomes == outcome).sum(axis=0)
    for outcome in (NOT_SHOWN, CONTRADICTED):
        under = ["; ".join(names[of_claim == outcome]) for of_claim in outcomes.T]
        table[f"{outcome}_under"] = pd.array(under, "str")
    return table


def _judged(given: Claims, variant: Claims) -> Iterator[tuple[str, str, str]]:
    """The kind, the text and the outcome of each claim. The claims depend on `given` alone."""
    pairs = variant.pairs.reindex(given.pairs.index)  # a variant may have lost a city
    names = [f"{a} and {b}" for a, b in given.pairs.index]
    still_differs = pairs["differs"].fillna(False).to_numpy(bool)
    for pair in np.flatnonzero(given.pairs["differs"]).tolist():
        yield "difference", f"{names[pair]} can be told apart", _outcome(still_differs[pair], False)

    (low, high), again = _ranges(given.pairs, "rank"), _ranges(pairs, "rank")
    ranked = np.flatnonzero(~np.isnan(low))
    for pair in ranked.tolist() if len(ranked) > 1 else ():
        others = ranked[ranked != pair]
        if high[pair] == 1:
            yield "extreme", f"{names[pair]} are the most alike", _before(again, pair, others)
        elif len(later := np.flatnonzero(low > high[pair])):
            which = names[later[0]] if len(later) == 1 else f"{len(later):,} other pairs"
            yield "order", f"{names[pair]} are more alike than {which}", _before(again, pair, later)
        if low[pair] == len(ranked):
            outcome = _before((-again[1], -again[0]), pair, others)
            yield "extreme", f"{names[pair]} are the least alike", outcome
    if "street_group" in given.cities:
        yield from _of_cities(given.cities, variant.cities.reindex_like(given.cities))
    for before, after in zip(given.effects.itertuples(), variant.effects.itertuples(), strict=True):
        if before.is_clear:
            yield "effect", f"The streets go with {before.name}", _outcome(after.is_clear, False)


def _of_cities(given: pd.DataFrame, variant: pd.DataFrame) -> Iterator[tuple[str, str, str]]:
    for city in np.flatnonzero(given["distinctive_rank_high"] == 1).tolist():
        others = np.delete(np.arange(len(given)), city)
        outcome = _before(_ranges(variant, "distinctive_rank"), city, others)
        yield "extreme", f"{given.index[city]} is the most distinctive", outcome
    again = [set(group.index) for _, group in variant.groupby("street_group")]
    for _, group in given.groupby("street_group"):
        members = set(group.index)
        present = members & set().union(*again)
        # A finer or a coarser cut of the same tree says nothing against a group.
        is_crossed = any(present & other and present - other and other - members for other in again)
        text = f"{'; '.join(group.index)} form{'s' * (len(group) == 1)} a group"
        yield "group", text, _outcome(members in again, is_crossed)


def _ranges(table: pd.DataFrame, name: str) -> tuple[Array, Array]:
    low, high = (table[f"{name}_{end}"].astype(float).to_numpy() for end in ("low", "high"))
    return low, high


def _before(ranges: tuple[Array, Array], one: int, others: Array) -> str:
    """The outcome of the claim that one ranks before all of some others."""
    low, high = ranges
    return _outcome((high[one] < low[others]).all(), (low[one] > high[others]).any())


def _outcome(holds: object, is_contradicted: object) -> str:
    return HOLDS if holds else CONTRADICTED if is_contradicted else NOT_SHOWN


def claims_of(
    trial: Trial, labels: Sequence[str], rates: pd.DataFrame, effects: Effects | None = None
) -> Claims:
    """What `compare` would claim, from the rates of a trial's pairs."""
    distances = distance_estimates(trial.sides, trial.pairs, meetings(trial.sides, trial.pairs))
    rates = with_claims(rates.reset_index(drop=True), distances)
    mean_rates = replace(distances, value=rates["rate"].to_numpy(float))  # only their order counts
    cities = city_claims(rates, distances, mean_rates, trial.evaluation.seed)
    claims = Claims(rates.set_index(["city_a", "city_b"]), cities.set_axis(labels))
    if effects is None:
        return claims
    apart = distances_apart(rates, list(labels))
    return replace(claims, effects=effect_table(effects.among(apart.index), apart))
