"""What changed, in sentences."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from streetdiff.cities.city import OUTLINE
from streetdiff.patterns.rules import FRINGE
from streetdiff.report import pair_findings, places
from streetdiff.report.ground import is_compared
from streetdiff.report.pairs import differs, main_rates
from streetdiff.report.wording import counted, listed
from streetdiff.results.result import Result
from streetdiff.studies.change.matching import REDRAWN_M

_LEAST_NAMED_SHARE = 0.1
METRES = ["added_m", "removed_m"]


def title(result: Result) -> str:
    return f"Change from {result.labels[0]} to {result.labels[-1]}"


def has_rates(result: Result) -> bool:
    """A small area has a map of change, but too few tiles for a rate."""
    return "rates" in result.tables


def has_streets(result: Result) -> bool:
    """False for a result of format 1."""
    return "changed_streets" in result.tables


def length_text(metres: float) -> str:
    return f"{metres:,.0f} m" if metres < 1000 else f"{metres / 1000:,.1f} km"


def compared_tiles(result: Result) -> pd.DataFrame:
    """A row for each `step` and tile that was compared."""
    table = result.tables["change"]
    return table[is_compared(table)].assign(step=table.get("step", 1))


def totals_by_tile(result: Result) -> pd.DataFrame:
    """The metres of all steps together."""
    tiles = compared_tiles(result)
    tiles = tiles.assign(left_out_m=tiles.get("left_out_m", 0))  # format 2 took whole tiles only
    by_tile = tiles.groupby(["tile", *OUTLINE], sort=False)
    return by_tile[[*METRES, "left_out_m"]].sum().reset_index()


def most_changed(result: Result) -> pd.DataFrame:
    tiles = totals_by_tile(result)
    moved = tiles[METRES].sum(axis=1)
    return places.numbered(tiles.loc[moved[moved > 0].nlargest(places.MOST_PLACES).index])


def _totals(tiles: pd.DataFrame, before: str, after: str) -> str:
    changed = int((tiles[METRES].sum(axis=1) > 0).sum())
    added, removed = tiles[METRES].sum()
    of_all = f"the {counted(len(tiles), 'tile')} compared"
    if not changed:
        return f"From {before} to {after}, no street was added or removed in {of_all}."
    gained = f"{length_text(added)} of streets" if added else "no streets"
    lost = length_text(removed) if removed else "none"
    return (
        f"From {before} to {after}, the map gained {gained} and lost {lost}, "
        f"in {changed:,} of {of_all}."
    )


def added_and_removed(tile: Any) -> str:
    parts = ((tile.added_m, "added"), (tile.removed_m, "removed"))
    return " and ".join(f"{length_text(metres)} {verb}" for metres, verb in parts if metres)


def findings(result: Result) -> Iterator[str]:
    labels = result.labels
    yield _totals(totals_by_tile(result), labels[0], labels[-1]) + (
        f" That is the sum of {len(labels) - 1} steps." if len(labels) > 2 else ""
    )
    for top in most_changed(result).head(1).itertuples():
        where = places.located(top.place)
        yield f"The tile that changed most lies {where}, with {added_and_removed(top)}."
    patterns = result.tables.get("new_patterns", pd.DataFrame(columns=["step", "pattern", "share"]))
    for step, tiles in compared_tiles(result).groupby("step"):
        sentences = [_totals(tiles, labels[step - 1], labels[step])] if len(labels) > 2 else []
        if sentences := [*sentences, *_patterns(patterns[patterns["step"] == step])]:
            yield " ".join(sentences)
    if totals_by_tile(result)[METRES].any(axis=None):
        yield (
            "This compares maps. A street that was only mapped late counts as new, and one that "
            f"was redrawn over {REDRAWN_M} m away counts as lost and new."
        )
    if has_rates(result):
        # No difference is the usual outcome even of much building, so only a difference is news.
        # The dates share their ground by design, so that is no reason to doubt it.
        rates = main_rates(result)
        ends = rates[(rates["city_a"] == labels[0]) & (rates["city_b"] == labels[-1])]
        for _, pair in ends[differs(result, ends)].iterrows():
            yield f"Even as a whole, {pair_findings.verdict(result, pair)}"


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
    parts = [f"{share:.0%} {pattern}" for pattern, share in named.items()]
    if (scattered := shares.get(FRINGE, 0)) >= _LEAST_NAMED_SHARE:
        parts.append(f"{scattered:.0%} too scattered to have a pattern")
    yield f"By length, the new streets are {listed(parts)}."
