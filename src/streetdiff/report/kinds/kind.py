"""What the report asks of each kind of result."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import pandas as pd

from streetdiff.report.parts.exhibits import Exhibit
from streetdiff.results.result import Result


def always(result: Result) -> bool:
    return True


def never(result: Result) -> bool:
    return False


@dataclass(frozen=True)
class Kind:
    title: Callable[[Result], str]
    findings: Callable[[Result], Iterable[str]]  # sentences, the answer first
    tables: Callable[[Result], Mapping[str, pd.DataFrame]]  # by title; an empty one is left out
    exhibits: Callable[[Result], Iterable[Exhibit]]
    is_trained: Callable[[Result], bool] = always  # the methods say how models were trained
    has_pairs: Callable[[Result], bool] = always  # the page lets the reader open a pair
    has_matrix: bool = False  # every city was set against every other
