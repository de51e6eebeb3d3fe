"""What rates say about pairs, in plain words."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from streetdiff.analysis.likeness import distances, groups_of, on_common_ground
from streetdiff.report.parts.rates import main_rates
from streetdiff.report.wording import counted, listed, with_interval
from streetdiff.results.result import Result

LEAST_EVIDENCE = 0.6
_MOST_OVERLAPS = 5


def of_matrix(result: Result) -> Iterator[str]:
    """The findings where every city was set against every other."""
    rates = main_rates(result)
    yield from extremes(result, rates[~on_common_ground(rates)])
    if len(result.labels) > 2:
        yield from _cities(result)
    yield from common_ground(rates)
    yield from which_model(result)


def extremes(result: Result, rates: pd.DataFrame) -> Iterator[str]:
    """The most and the least alike of these sorted rates, or the verdict on the only one."""
    if rates.empty:
        return
    low, high = rates.iloc[0], rates.iloc[-1]
    if len(rates) == 1:
        verdict = "can be told apart" if low.low > 0.5 else "could not be told apart for certain"
        yield (
            f"{low.city_a} and {low.city_b} {verdict}: their rate is "
            f"{with_interval(low)}.{_reason(result, low.city_a, low.city_b)}"
        )
        return
    for row, tied, word in (
        (low, rates["low"] <= low.high, "most"),
        (high, rates["high"] >= high.low, "least"),
    ):
        others = int(tied.sum()) - 1
        standing = f"among the {word} alike" if others else f"the {word} alike"
        ties = (
            f" Of the other pairs, {others:,} of {len(rates) - 1:,} cannot be ordered against them."
            * bool(others)
        )
        reason = _reason(result, row.city_a, row.city_b) if word == "least" else ""
        yield (
            f"{row.city_a} and {row.city_b} are {standing}, at {with_interval(row)}.{ties}{reason}"
        )


def common_ground(rates: pd.DataFrame) -> Iterator[str]:
    common = rates[on_common_ground(rates)]
    for row in common.head(_MOST_OVERLAPS).itertuples():
        yield (
            f"{row.city_a} and {row.city_b} have {row.common_ground:.0%} of the smaller one's "
            f"ground in common. Their rate, {with_interval(row)}, sets that ground against itself, "
            "and is no measure of likeness between places."
        )
    if len(common) > _MOST_OVERLAPS:
        yield f"So do {counted(len(common) - _MOST_OVERLAPS, 'more pair')}."


def which_model(result: Result) -> Iterator[str]:
    if len(result.models) > 1:
        yield f"These rates are those of {result.main_model}. The table has the other models'."


def _reason(result: Result, a: str, b: str) -> str:
    best = result.explain(a, b).iloc[0]
    return (
        f" The plainest difference is in {best['text']}."
        if best["evidence"] >= LEAST_EVIDENCE
        else ""
    )


def _cities(result: Result) -> Iterator[str]:
    means = result.cities.set_index("city")["mean_rate"].nlargest(2).dropna()
    if len(means) < 2:
        return
    yield (
        f"The most distinctive is {means.index[0]}, with a mean rate of "
        f"{means.iloc[0]:.2f} against the others. "
        f"Next is {means.index[1]}, at {means.iloc[1]:.2f}."
    )
    group = groups_of(distances(result.likeness_matrix))
    if group.any():
        members = [
            f"({index + 1}) {listed(np.array(result.labels)[group == index].tolist())}"
            for index in np.unique(group)
        ]
        yield f"Clustering by rate suggests {len(members)} groups: {'; '.join(members)}."
