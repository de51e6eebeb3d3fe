"""The report of `change`: what changed, in sentences and on the map."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from streetdiff.cities.city import OUTLINE, ground_of
from streetdiff.patterns.rules import FRINGE, PATTERNS
from streetdiff.report import pair_blocks, pair_findings, places
from streetdiff.report.blocks import Block, Page, Section, Text
from streetdiff.report.charts import Shares
from streetdiff.report.colours import BLUE, COOL, GREEN, GREY, ORANGE, PURPLE, WARM, Key, Scale
from streetdiff.report.exhibits import Exhibit, classic_exhibits, matrix_exhibits, pair_exhibits
from streetdiff.report.ground import is_compared
from streetdiff.report.maps import Areas, ByCategory, Lines, Map, SideBySide
from streetdiff.report.outline import Kind
from streetdiff.report.pairs import differs, main_rates, notes_on_rates
from streetdiff.report.pattern_blocks import PATTERN_KEYS
from streetdiff.report.rate_tables import agreement_table, rates_table
from streetdiff.report.tables import Column, Table
from streetdiff.report.wording import counted, listed
from streetdiff.results.result import Result
from streetdiff.studies.change.matching import REDRAWN_M

_LEAST_NAMED_SHARE = 0.1
METRES = ["added_m", "removed_m"]

_AMOUNTS = {  # by the most metres of each
    0: "Nothing",
    100: "Up to 100 m",
    300: "To 300 m",
    1000: "To 1 km",
    3000: "To 3 km",
    np.inf: "More",
}
_UNCHANGED = "#e4e2da"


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


def _lines(result: Result, change: str, steps: range) -> list[Lines]:
    """The streets that these steps removed, as one layer, or added, as a layer for each."""
    if not has_streets(result):
        return []
    streets, labels = result.tables["changed_streets"], result.labels
    streets = streets[(streets["change"] == change) & streets["step"].isin(steps)]
    if change == "removed":
        return [Lines("Lost streets", streets["geometry"], ORANGE)] if len(streets) else []
    colours = Scale(range(len(labels)), ("", ""), palette=(BLUE, PURPLE, GREEN)).colours
    name = "New streets, by {}" if len(labels) > 2 else "New streets"
    return [
        Lines(name.format(labels[step]), new["geometry"], colours[step - 1])
        for step, new in streets.groupby("step")
    ]


def _not_compared(result: Result) -> list[Areas]:
    table = result.tables["change"]
    outlines = table.loc[~is_compared(table), OUTLINE].to_numpy(float)
    if not len(outlines):
        return []
    return [
        Areas("Not compared (grey): a source may not cover it", [ground_of(outlines)], GREY, True)
    ]


def _shades(tiles: pd.DataFrame) -> list[ByCategory]:
    shades = []
    for column, verb, palette in (("added_m", "added", COOL), ("removed_m", "removed", WARM)):
        if (metres := tiles[column]).any():
            keys = list(map(Key, _AMOUNTS.values(), [_UNCHANGED, *palette]))
            amounts = pd.cut(metres, [-1, *_AMOUNTS], labels=list(_AMOUNTS.values()))
            shades.append(ByCategory(f"Streets {verb}", amounts, keys))
    return shades


def _maps(result: Result) -> list[Map]:
    """The streets that changed, if they were saved, and the metres in each tile."""
    tiles, most = totals_by_tile(result), most_changed(result)
    texts = [f"{added_and_removed(tile)}." for tile in most.itertuples()]
    figures = {
        f"Streets {verb}": tiles[f"{verb}_m"].map(length_text) for verb in ("added", "removed")
    }
    if tiles["left_out_m"].any():
        figures["Streets beyond the common ground"] = tiles["left_out_m"].map(length_text)
    plain = Map("", result.labels[-1:], tiles=tiles, figures=figures)
    listing = replace(plain, places=places.on_map(most, texts), places_title="Where most changed")
    by_tile = replace(plain, title="How much changed in each tile", shades=_shades(tiles))
    if not has_streets(result):
        caption = "This result is of streetdiff 0.1, which did not save the changed streets."
        return [replace(listing, title=by_tile.title, shades=by_tile.shades, caption=caption)]
    steps = range(1, len(result.labels))
    by_street = replace(
        listing,
        title="New and lost streets",
        lines=[*_lines(result, "removed", steps), *_lines(result, "added", steps)],
        areas=_not_compared(result),
        has_faint_streets=True,
        caption="The grey streets, and a tile's figures of shape, are those of the latest date.",
    )
    return [by_street, by_tile] if len(most) else [by_street]


def _before_and_after(result: Result) -> list[Block]:
    """Round the tile that changed most, at the step when it did."""
    if (most := most_changed(result)).empty:
        return []
    top, rows = most.iloc[0], compared_tiles(result)
    step = int(rows[rows["tile"] == top["tile"]].set_index("step")[METRES].sum(axis=1).idxmax())
    corners = top[OUTLINE].to_numpy(float).reshape(2, 2)
    view = (corners + np.diff(corners, axis=0) * [[-0.5], [0.5]]).ravel().tolist()
    layers = [_lines(result, change, range(step, step + 1)) for change in ("removed", "added")]
    maps = [
        Map(label, [label], tiles=pd.DataFrame(), view=view, lines=lines)
        for label, lines in zip(result.labels[step - 1 : step + 1], layers, strict=True)
    ]
    return [SideBySide(f"Before and after, {places.located(top['place'])}", maps)]


def _new_patterns(result: Result) -> list[Block]:
    table = result.tables.get("new_patterns", pd.DataFrame(columns=["pattern"]))
    if (table["pattern"] == FRINGE).all():
        return []
    shares = table.pivot(index="step", columns="pattern", values="share")
    shares = shares.reindex(columns=list(PATTERNS)).fillna(0)
    shares = shares.rename(index=lambda step: f"New by {result.labels[step]}")
    caption = "Only the new streets count. Fringe stands for those that are too scattered."
    return [Shares("The new streets' length, by their pattern", shares, PATTERN_KEYS, caption)]


def _figures(result: Result) -> list[Block]:
    metres = [
        Column("added_m", "Added (metres)", "{:,.0f}"),
        Column("removed_m", "Removed (metres)", "{:,.0f}"),
    ]
    steps = [
        Column("before", "From"),
        Column("after", "To"),
        Column("tiles", "Tiles compared"),
        Column("tiles_changed", "Tiles changed"),
        *metres,
        Column("before_m", "All streets before (metres)", "{:,.0f}"),
        Column("after_m", "All streets after (metres)", "{:,.0f}"),
    ]
    street = Column("name", "Street")
    where = [Column("rank", "Number"), Column("place", "Place"), *places.POSITION]
    return [
        Table("Change in all", result.tables.get("steps", pd.DataFrame()), steps),
        Table("The places that changed most", most_changed(result), [*where, *metres]),
        Table("The named streets that changed", _named_streets(result), [street, *metres]),
    ]


def _named_streets(result: Result) -> pd.DataFrame:
    if not has_streets(result):
        return pd.DataFrame()
    streets = result.tables["changed_streets"]
    lengths = {
        f"{verb}_m": streets["length_m"].where(streets["change"] == verb, 0)
        for verb in ("added", "removed")
    }
    table = pd.DataFrame(lengths).groupby(streets["name"]).sum()
    return table.loc[table.sum(axis=1).sort_values(ascending=False).index].reset_index()


def page(result: Result) -> Page:
    answer, *by_tile = _maps(result)
    on_rates = notes_on_rates(result)
    as_a_whole: list[Block] = []
    if has_rates(result):
        notes = [note.worded("page") for note in on_rates]
        as_a_whole = [*map(Text, notes), pair_blocks.pairs_table(has_links=False)]
    sections = [
        Section("A closer look", [*_before_and_after(result), *by_tile]),
        Section("What kind of streets are new", _new_patterns(result)),
        Section("All the figures", _figures(result), is_folded=True),
        Section("Does the place differ as a whole?", as_a_whole, is_folded=True),
    ]
    return Page([answer], sections, placed_notes=on_rates)


def methods(result: Result) -> Iterator[str]:
    yield (
        "To measure change, points were laid along the streets of each date. A point is added or "
        f"removed where the other date has no street within {REDRAWN_M} m that runs the same way."
    )
    if has_streets(result):
        yield (
            "Only ground that both dates cover was compared. A new street's pattern is that of the "
            "new streets alone, in a disc of a tile's area round it."
        )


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
