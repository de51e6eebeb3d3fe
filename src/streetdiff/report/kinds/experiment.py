"""The report of `experiment`: mean rates as a setting varies."""

from collections.abc import Iterator

import pandas as pd

from streetdiff.analysis.survival import CONTRADICTED, HOLDS, NOT_SHOWN, OUTCOMES
from streetdiff.report.kinds.kind import Kind
from streetdiff.report.parts.exhibits import (
    Exhibit,
)
from streetdiff.report.parts.tables import MOST_ROWS, agreement_table
from streetdiff.report.wording import counted
from streetdiff.results.result import Result
from streetdiff.studies.experiments import AS_GIVEN

_MOST_CLAIMS = 3  # that a sentence spells out
_KINDS = {"difference": "differences", "extreme": "extremes", "order": "orders", "group": "groups"}


def title(result: Result) -> str:
    return f"Experiment: {result.record.experiment}"


def findings(result: Result) -> Iterator[str]:
    survival = result.tables.get("survival")
    for model, rows in (
        result.tables["experiment"].dropna(subset="mean_rate").groupby("model", sort=False)
    ):
        if survival is not None:
            yield from _survival(model, survival[survival["model"] == model])
        yield _span(model, rows)


def _span(model: str, rows: pd.DataFrame) -> str:
    varied = rows[rows["setting"] != AS_GIVEN].sort_values("mean_rate")
    if varied.empty:
        return f"{model} has a mean rate of {rows['mean_rate'].iloc[0]:.2f}."
    (low, at_low), (high, at_high) = (
        (f"{row.mean_rate:.2f}", f"{row.setting.replace('_', ' ')} {row.value}")
        for row in varied.iloc[[0, -1]].itertuples()
    )
    if low == high:
        where = f"with {at_low}" if len(varied) == 1 else f"under all {len(varied)} settings"
        return f"The mean rate of {model} is {low} {where}."
    return (
        f"The mean rate of {model} runs from {low} ({at_low}) to {high} ({at_high}). "
        "The settings were not tested against each other, so none is shown to be best."
    )


def _survival(model: str, claims: pd.DataFrame) -> Iterator[str]:
    if claims.empty:
        yield f"As given, {model} finds no difference, so there is no finding to survive."
        return
    settings = int(claims[list(OUTCOMES)].iloc[0].sum())
    if not settings:
        return
    always = claims[HOLDS] == settings
    shares = ", ".join(
        f"{holds.sum():,} of {len(holds):,} {_KINDS[kind]}"
        for kind, holds in always.groupby(claims["kind"], sort=False)
    )
    yield (
        f"Findings of {model} that hold under all {counted(settings, 'other setting')}: {shares}."
        + (" None is contradicted." if not claims[CONTRADICTED].any() else "")
    )
    is_contradicted = claims[CONTRADICTED] > 0
    for outcome, rows, heading in (
        (CONTRADICTED, claims[is_contradicted], "Contradicted"),
        (NOT_SHOWN, claims[~always & ~is_contradicted], "No longer shown, though not contradicted"),
    ):
        worst = rows.nlargest(_MOST_CLAIMS, outcome)
        if len(worst):
            listed = " ".join(
                f"{row['claim']} (under {row[outcome]} of {settings})."
                for _, row in worst.iterrows()
            )
            more = len(rows) - len(worst)
            yield f"{heading}: {listed}" + f" survival.csv has {more:,} more." * bool(more)


def tables(result: Result) -> dict[str, pd.DataFrame]:
    found = {"Mean rate over the pairs, by setting": result.tables["experiment"].head(MOST_ROWS)}
    if "survival" in result.tables:
        claims = result.tables["survival"]
        shaky = claims[claims[NOT_SHOWN] + claims[CONTRADICTED] > 0].sort_values(
            [CONTRADICTED, NOT_SHOWN], ascending=False, kind="stable"
        )
        columns = ["model"] * (len(result.models) > 1) + ["claim", NOT_SHOWN, CONTRADICTED]
        found["Findings that do not always hold, and under how many settings"] = shaky[
            columns
        ].head(MOST_ROWS)
    return found | agreement_table(result)


def exhibits(result: Result) -> Iterator[Exhibit]:
    caption = "The mean rate over all pairs, under each setting."
    yield Exhibit("experiment", "answer", caption, "experiment")


KIND = Kind(title, findings, tables, exhibits)
