"""What the report asks of each kind of result."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import pandas as pd

from streetdiff.report.blocks import Page
from streetdiff.report.exhibits import Exhibit
from streetdiff.results.result import Result


def always(result: Result) -> bool:
    return True


def never(result: Result) -> bool:
    return False


@dataclass(frozen=True)
class Kind:
    title: Callable[[Result], str]
    findings: Callable[[Result], Iterable[str]]  # sentences, the answer first
    tables: Callable[[Result], Mapping[str, pd.DataFrame]]  # for the terminal and notebooks
    exhibits: Callable[[Result], Iterable[Exhibit]]  # the files of figures/
    page: Callable[[Result], Page]
    is_trained: Callable[[Result], bool] = always  # the methods say how models were trained
    lead: Callable[[Result], str] | None = None  # opens the page; by default the first finding
    methods: Callable[[Result], Iterable[str]] = lambda result: ()  # sentences on its own steps
