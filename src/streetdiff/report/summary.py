"""The tables that answer a command, for the terminal, the page and notebooks."""

import pandas as pd

from streetdiff.report.wording import MISSING, as_text
from streetdiff.results.result import Result
from streetdiff.studies.questions import kind_of
from streetdiff.studies.relate import page


def summary_tables(result: Result) -> dict[str, pd.DataFrame]:
    """Cells as text, by title."""
    tables = {**kind_of(result).tables(result), **page.tables(result)}
    shown = {title: as_text(_without_empty_columns(table)) for title, table in tables.items()}
    return {title: table for title, table in shown.items() if len(table)}


def _without_empty_columns(table: pd.DataFrame) -> pd.DataFrame:
    return table.loc[:, ~(table.isna() | table.isin(["", MISSING])).all()]
