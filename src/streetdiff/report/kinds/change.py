"""The report of `change`: one city at two dates or more."""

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
    listed,
)
from streetdiff.results.result import Result
from streetdiff.tiles.patterns import FRINGE

_LEAST_NAMED_SHARE = 0.1


def title(result: Result) -> str:
    return f"Change from {result.labels[0]} to {result.labels[-1]}"


def has_rates(result: Result) -> bool:
    """A small area has a map of change, but too few tiles for a rate."""
    return "rates" in result.tables


def findings(result: Result) -> Iterator[str]:
    table, labels = result.tables["change"], result.labels
    has_steps = "step" in table
    for step, tiles in table.groupby("step") if has_steps else [(1, table)]:
        totals, *others = _totals(tiles)
        yield f"From {labels[step - 1]} to {labels[step]}: {totals}" if has_steps else totals
        if "new_patterns" in result.tables:  # format 1 has none
            patterns = result.tables["new_patterns"]
            yield from _patterns(patterns[patterns["step"] == step])
        yield from others
    if has_rates(result):
        # The dates share their ground by design, so that is no reason to doubt the rate.
        rates = main_rates(result)
        ends = rates[(rates["city_a"] == labels[0]) & (rates["city_b"] == labels[-1])]
        yield from (pair_findings.verdict(result, pair) for _, pair in ends.iterrows())
        yield from pair_findings.which_model(result)


def _patterns(patterns: pd.DataFrame) -> Iterator[str]:
    """Of the new streets of one step."""
    shares = patterns.set_index("pattern")["share"]
    if shares.empty:
        return
    if set(shares.index) == {FRINGE}:
        yield "The new streets are too few or too scattered to have a pattern."
        return
    named = shares.drop(FRINGE, errors="ignore")
    named = named[named >= min(_LEAST_NAMED_SHARE, named.max())]
    text = listed([f"{share:.0%} {pattern}" for pattern, share in named.items()])
    scattered = shares.get(FRINGE, 0)
    rest = f" Another {scattered:.0%} is too scattered to have a pattern." * bool(
        scattered >= 0.005
    )
    yield f"By length, the new streets are {text}.{rest}"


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
    if "step" in result.tables["change"]:
        columns = ["step", "before", "after", "tiles_changed", "added_m", "removed_m"]
        found = {"Change at each step": result.tables["steps"][columns]} | found
    return found | rates_table(result) | agreement_table(result) if has_rates(result) else found


def _most_changed(change: pd.DataFrame) -> pd.DataFrame:
    moved = change["added_m"] + change["removed_m"]
    most = change.loc[moved[moved > 0].nlargest(10).index]
    centres = {"lat": (most["south"] + most["north"]) / 2, "lon": (most["west"] + most["east"]) / 2}
    columns = ["step", "tile", "lat", "lon", "present", "distance", "added_m", "removed_m"]
    return most.assign(**centres).filter(columns)


def exhibits(result: Result) -> Iterator[Exhibit]:
    if "changed_streets" in result.tables:
        caption = "The added and the removed streets, over the latest network."
        yield Exhibit("changed-streets", "answer", caption, "changed_streets")
    caption = "Change in each tile. Grey: too few streets to describe at one date or both."
    if not is_compared(result.tables["change"]).all():
        caption += " Grey in all three maps: not compared, as one date may not cover that ground."
    yield Exhibit("change", "answer", caption, "change_map")
    if has_rates(result) and len(result.labels) == 2:  # a map of dates would say nothing
        yield from matrix_exhibits(result)
    if has_rates(result):
        yield from pair_exhibits(result)
    yield from classic_exhibits(result)


KIND = Kind(title, findings, tables, exhibits, is_trained=has_rates)
