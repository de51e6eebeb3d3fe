"""The report of `experiment`: mean rates as a setting varies."""

from collections.abc import Iterator

import pandas as pd

from streetdiff.report.kinds.kind import Kind, never
from streetdiff.report.parts.exhibits import (
    Exhibit,
)
from streetdiff.report.parts.tables import MOST_ROWS, agreement_table
from streetdiff.results.result import Result
from streetdiff.studies.experiments import AS_GIVEN


def title(result: Result) -> str:
    return f"Experiment: {result.record.experiment}"


def findings(result: Result) -> Iterator[str]:
    table = result.tables["experiment"]
    for model, rows in table.dropna(subset="mean_rate").groupby("model", sort=False):
        varied = rows[rows["setting"] != AS_GIVEN].sort_values("mean_rate")
        if varied.empty:
            yield f"{model} has a mean rate of {rows['mean_rate'].iloc[0]:.2f}."
        else:
            ends = [
                f"{row.mean_rate:.2f} ({row.setting.replace('_', ' ')} {row.value})"
                for row in varied.iloc[[0, -1]].itertuples()
            ]
            yield f"The mean rate of {model} runs from {ends[0]} to {ends[1]}."


def tables(result: Result) -> dict[str, pd.DataFrame]:
    means = result.tables["experiment"].head(MOST_ROWS)
    return {"Mean rate over the pairs, by setting": means} | agreement_table(result)


def exhibits(result: Result) -> Iterator[Exhibit]:
    caption = "The mean rate over all pairs, under each setting."
    yield Exhibit("experiment", "answer", caption, "experiment")


KIND = Kind(title, findings, tables, exhibits, has_pairs=never)
