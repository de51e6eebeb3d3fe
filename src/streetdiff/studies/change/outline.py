"""The report of `change`: one city at two dates or more."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from streetdiff.report.exhibits import Exhibit, classic_exhibits, matrix_exhibits, pair_exhibits
from streetdiff.report.outline import Kind
from streetdiff.report.rate_tables import agreement_table, rates_table
from streetdiff.results.result import Result
from streetdiff.studies.change.findings import (
    METRES,
    findings,
    has_rates,
    has_streets,
    most_changed,
    title,
)
from streetdiff.studies.change.page import methods, page


def tables(result: Result) -> dict[str, pd.DataFrame]:
    columns = ["place", "lat", "lon", *METRES]
    found = {"The tiles that changed most": most_changed(result)[columns]}
    if len(result.labels) > 2:
        columns = ["step", "before", "after", "tiles_changed", *METRES]
        found = {"Change at each step": result.tables["steps"][columns]} | found
    return found | rates_table(result) | agreement_table(result) if has_rates(result) else found


def exhibits(result: Result) -> Iterator[Exhibit]:
    """All are files only: the page has the maps live, and the others say nothing of change."""
    if has_streets(result):
        yield Exhibit("changed-streets", "files", "", "changed_streets")
    yield Exhibit("change", "files", "", "change_map")
    # A map of three dates by their likeness would say nothing.
    others = [*matrix_exhibits(result)] if has_rates(result) and len(result.labels) == 2 else []
    others += pair_exhibits(result) if has_rates(result) else []
    yield from (replace(one, section="files") for one in [*others, *classic_exhibits(result)])


KIND = Kind(title, findings, tables, exhibits, is_trained=has_rates, page=page, methods=methods)
