"""What a result says, in plain words."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from streetdiff.analysis.likeness import distances, groups_of, on_common_ground
from streetdiff.report.selection import first_rates, has_matrix
from streetdiff.report.wording import counted, listed, with_interval
from streetdiff.results.result import Result
from streetdiff.studies.experiments import AS_GIVEN

LEAST_EVIDENCE = 0.6
_MOST_OVERLAPS = 5


def title_of(result: Result) -> str:
    subject, labels = result.record.subject, result.labels
    return {
        "within": f"The districts of {subject}",
        "similar": f"Cities with streets like those of {subject}",
        "change": f"Change from {labels[0]} to {labels[-1]}",
        "experiment": f"Experiment: {result.record.experiment}",
    }.get(
        result.record.command,
        f"The streets of {listed(labels) if len(labels) <= 3 else f'{len(labels)} cities'}",
    )


def findings(result: Result) -> list[str]:
    found: list[str] = []
    if "change" in result.tables:
        found += _change(result.tables["change"])
    if "ranking" in result.tables:
        found += _ranking(result)
    if has_matrix(result):
        found += _pairs(result)
    if has_matrix(result) and len(result.labels) > 2:
        found += _cities(result)
    if "rates" in result.tables and "change" not in result.tables:
        found += _common_ground(first_rates(result))
    if "experiment" in result.tables:
        found += _experiment(result.tables["experiment"])
    if result.record.command == "describe":
        found.append(
            f"{counted(int(result.cities['tiles'].sum()), 'tile')} and "
            f"{result.cities['street_km'].sum():,.0f} km of streets were measured."
        )
    if "rates" in result.tables and len(result.models) > 1:
        model = first_rates(result)["model"].iloc[0]
        found.append(f"These rates are those of {model}. The table has the other models'.")
    return [*found, *_tests(result)]


def _reason(result: Result, a: str, b: str) -> str:
    best = result.explain(a, b).iloc[0]
    return (
        f" The plainest difference is in {best['text']}."
        if best["evidence"] >= LEAST_EVIDENCE
        else ""
    )


def _common_ground(rates: pd.DataFrame) -> Iterator[str]:
    common = rates[on_common_ground(rates)]
    for row in common.head(_MOST_OVERLAPS).itertuples():
        yield (
            f"{row.city_a} and {row.city_b} have {row.common_ground:.0%} of the smaller one's "
            f"ground in common. Their rate, {with_interval(row)}, sets that ground against itself, "
            "and is no measure of likeness between places."
        )
    if len(common) > _MOST_OVERLAPS:
        yield f"So do {counted(len(common) - _MOST_OVERLAPS, 'more pair')}."


def _pairs(result: Result) -> Iterator[str]:
    rates = first_rates(result)
    if "change" not in result.tables:
        rates = rates[~on_common_ground(rates)]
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
            f"({own + 1}) {listed(np.array(result.labels)[group == own].tolist())}"
            for own in np.unique(group)
        ]
        yield f"Clustering by rate suggests {len(members)} groups: {'; '.join(members)}."


def _ranking(result: Result) -> Iterator[str]:
    table, subject = result.tables["ranking"], result.record.subject
    table = table[~on_common_ground(table) & table["rate"].notna()]
    if table.empty:
        return
    first, tied = table.iloc[0], table["city"][table["tied_with_first"]].tolist()[1:]
    standing = "among the most alike" if tied else "the most alike"
    ties = f" {listed(tied)} cannot be ordered against it." if tied else ""
    yield (
        f"To {subject}, {first.city} is {standing} of "
        f"{counted(len(table), 'candidate')}, at {with_interval(first)}.{ties}"
    )
    if near := table["city"][table["near_yardstick"]].tolist():
        yield f"Near the yardstick, and so about as alike as its own two halves: {listed(near)}."


def _change(table: pd.DataFrame) -> Iterator[str]:
    table = table[table["compared"]] if "compared" in table else table
    changed = int((table["added_m"] + table["removed_m"] > 0).sum())
    yield (
        f"Streets changed in {changed:,} of {counted(len(table), 'tile')}: "
        f"{table['added_m'].sum() / 1000:,.1f} km "
        f"were added and {table['removed_m'].sum() / 1000:,.1f} km removed."
    )
    only = table["present"].value_counts()
    if set(only.index) != {"both"}:
        yield (
            f"Tiles with streets at one date only: {only.get('before', 0):,} before, and "
            f"{only.get('after', 0):,} after."
        )


def _experiment(table: pd.DataFrame) -> Iterator[str]:
    for model, own in table.dropna(subset="mean_rate").groupby("model", sort=False):
        varied = own[own["setting"] != AS_GIVEN].sort_values("mean_rate")
        if varied.empty:
            yield f"{model} has a mean rate of {own['mean_rate'].iloc[0]:.2f}."
        else:
            ends = [
                f"{row.mean_rate:.2f} ({row.setting.replace('_', ' ')} {row.value})"
                for row in varied.iloc[[0, -1]].itertuples()
            ]
            yield f"The mean rate of {model} runs from {ends[0]} to {ends[1]}."


def _tests(result: Result) -> Iterator[str]:
    for name, column, claim in (
        ("indicator_tests", "indicator", "Places that differ more in their streets differ more in"),
        ("group_tests", "column", "Rates are lower within groups than between them, by"),
    ):
        if name in result.tables and len(tested := result.tables[name].dropna(subset="p")):
            clear = tested[column][tested["p_corrected"] <= 0.05].tolist()
            yield (
                f"{claim} {listed(clear)} (corrected p at most 0.05). That shows no cause."
                if clear
                else (
                    "No relation was found between the rates and "
                    f"{listed(tested[column].tolist())}. With few places, one may be missed."
                )
            )
