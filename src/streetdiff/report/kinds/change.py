"""The report of `change`: one city at two dates."""

from collections.abc import Iterator

import pandas as pd

from streetdiff.report.ground import is_compared
from streetdiff.report.kinds.kind import Kind
from streetdiff.report.parts import pair_findings
from streetdiff.report.parts.exhibits import (
    Exhibit,
    classic_exhibits,
    matrix_exhibits,
    pair_exhibits,
)
from streetdiff.report.parts.rates import main_rates
from streetdiff.report.parts.tables import agreement_table, rates_table
from streetdiff.report.wording import (
    counted,
)
from streetdiff.results.result import Result


def title(result: Result) -> str:
    return f"Change from {result.labels[0]} to {result.labels[-1]}"


def has_rates(result: Result) -> bool:
    """A small area has a map of change, but too few tiles for a rate."""
    return "rates" in result.tables


def findings(result: Result) -> Iterator[str]:
    yield from _totals(result.tables["change"])
    if has_rates(result):
        # The two dates share their ground by design, so that is no reason to doubt the rate.
        yield pair_findings.verdict(result, main_rates(result).iloc[0])
        yield from pair_findings.which_model(result)


def _totals(table: pd.DataFrame) -> Iterator[str]:
    table = table[is_compared(table)]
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


def tables(result: Result) -> dict[str, pd.DataFrame]:
    found = {"The tiles that changed most": _most_changed(result.tables["change"])}
    return found | rates_table(result) | agreement_table(result) if has_rates(result) else found


def _most_changed(change: pd.DataFrame) -> pd.DataFrame:
    moved = change["added_m"] + change["removed_m"]
    most = change.loc[moved[moved > 0].nlargest(10).index]
    centres = {"lat": (most["south"] + most["north"]) / 2, "lon": (most["west"] + most["east"]) / 2}
    return most.assign(**centres)[
        ["tile", "lat", "lon", "present", "distance", "added_m", "removed_m"]
    ]


def exhibits(result: Result) -> Iterator[Exhibit]:
    caption = "Change in each tile. Grey: too few streets to describe at one date or both."
    if not is_compared(result.tables["change"]).all():
        caption += " Grey in all three maps: not compared, as one date may not cover that ground."
    yield Exhibit("change", "answer", caption, "change_map")
    if has_rates(result):
        yield from matrix_exhibits(result)
        yield from pair_exhibits(result)
    yield from classic_exhibits(result)


KIND = Kind(title, findings, tables, exhibits, is_trained=has_rates, has_pairs=has_rates)
