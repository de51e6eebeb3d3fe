"""The report of `compare`: every city against every other."""

from collections.abc import Iterator

import pandas as pd

from streetdiff.report.kinds.kind import Kind
from streetdiff.report.parts import pair_findings, patterns
from streetdiff.report.parts.exhibits import (
    WORLD,
    Exhibit,
    classic_exhibits,
    matrix_exhibits,
    pair_exhibits,
)
from streetdiff.report.parts.tables import agreement_table, rates_table
from streetdiff.report.wording import (
    streets_of,
)
from streetdiff.results.result import Result


def title(result: Result) -> str:
    return streets_of(result.labels)


def tables(result: Result) -> dict[str, pd.DataFrame]:
    return rates_table(result) | agreement_table(result) | patterns.mix_table(result)


def exhibits(result: Result) -> Iterator[Exhibit]:
    yield from matrix_exhibits(result)
    yield from pair_exhibits(result)
    yield from patterns.pattern_exhibits(result, "setting")
    yield WORLD
    yield from classic_exhibits(result)


KIND = Kind(title, pair_findings.of_matrix, tables, exhibits, has_matrix=True)
