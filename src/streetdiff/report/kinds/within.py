"""The report of `within`: one city's districts against each other."""

from collections.abc import Iterator

import pandas as pd

from streetdiff.report.kinds.kind import Kind
from streetdiff.report.parts import pair_findings
from streetdiff.report.parts.exhibits import (
    Exhibit,
    classic_exhibits,
    matrix_exhibits,
    pair_exhibits,
)
from streetdiff.report.parts.tables import agreement_table, rates_table
from streetdiff.results.result import Result


def title(result: Result) -> str:
    return f"The districts of {result.record.subject}"


def tables(result: Result) -> dict[str, pd.DataFrame]:
    return rates_table(result) | agreement_table(result)


def exhibits(result: Result) -> Iterator[Exhibit]:
    caption = "How unusual each tile is for its own city. Sparse tiles tend to stand out."
    yield Exhibit("unusual", "answer", caption, "unusual_map")
    yield from matrix_exhibits(result)
    yield from pair_exhibits(result)
    yield from classic_exhibits(result)


KIND = Kind(title, pair_findings.of_matrix, tables, exhibits, has_matrix=True)
