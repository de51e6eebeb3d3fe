"""The report of `change`: what changed, in sentences and on the map."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from streetdiff.cities.city import ground_of
from streetdiff.cities.standouts import numbered
from streetdiff.geometry.earth import unwrap
from streetdiff.patterns.rules import FRINGE, PATTERNS
from streetdiff.report import pair_blocks, pair_findings, places
from streetdiff.report.blocks import Block, ByModel, Exhibit, Page, Report, Section, Text
from streetdiff.report.charts import Shares
from streetdiff.report.colours import BLUE, COOL, GREEN, GREY, ORANGE, PURPLE, WARM, Key, Scale
from streetdiff.report.exhibits import (
    map_figure,
    pair_exhibits,
    paper_exhibits,
)
from streetdiff.report.maps import Areas, ByCategory, ByValue, Lines, Map, SideBySide
from streetdiff.report.pairs import main_rates, notes_on_rates
from streetdiff.report.pattern_blocks import PATTERN_KEYS
from streetdiff.report.tables import Column, Table
from streetdiff.report.wording import MISSING, counted, listed
from streetdiff.results.result import Result
from streetdiff.results.schema import RATES
from streetdiff.sources.places.spelling import fold
from streetdiff.studies.change import CHANGE, CHANGED_STREETS, NEW_PATTERNS, STEPS
from streetdiff.studies.change.fates import ADDED, PASSING, REMOVED, with_fates
from streetdiff.studies.change.matching import REDRAWN_M
from streetdiff.tiles.grid import OUTLINE

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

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
_UNCHANGED, _PASSING_COLOUR = "#e4e2da", "#cc79a7"
_MOST_NAMES = 5  # of streets, on a card


def title(result: Result) -> str:
    return f"Change{_in_city(result, 'in')} from {result.labels[0]} to {result.labels[-1]}"


def _in_city(result: Result, word: str) -> str:
    """Such as " in Liège", unless a label names the city already."""
    city = result.record.subject
    is_named = any(fold(city) in fold(label) for label in (result.labels[0], result.labels[-1]))
    return "" if is_named else f" {word} {city}"


def length_text(metres: float) -> str:
    return f"{metres:,.0f} m" if metres < 1000 else f"{metres / 1000:,.1f} km"


def compared_tiles(result: Result) -> pd.DataFrame:
    """A row for each `step` and tile that was compared."""
    table = CHANGE.of(result)
    return table[table["compared"]]


def totals_by_tile(result: Result) -> pd.DataFrame:
    """The metres of all steps together."""
    tiles = compared_tiles(result)
    by_tile = tiles.groupby(["tile", *OUTLINE], sort=False)
    return by_tile[[*METRES, "left_out_m"]].sum().reset_index()


def most_changed(result: Result) -> pd.DataFrame:
    """They include the tile that gained most, and the one that lost most."""
    tiles = totals_by_tile(result)
    moved = tiles[METRES].sum(axis=1)
    leaders = [tiles[column].idxmax() for column in METRES if tiles[column].any()]
    chosen = pd.Index([*leaders, *moved[moved > 0].nlargest(places.MOST_PLACES).index]).unique()
    order = moved[chosen[: places.MOST_PLACES]].sort_values(ascending=False, kind="stable")
    return numbered(tiles.loc[order.index])


def _totals(tiles: pd.DataFrame, before: str, after: str, of_city: str = "") -> str:
    changed = int((tiles[METRES].sum(axis=1) > 0).sum())
    added, removed = tiles[METRES].sum()
    of_all = f"the {counted(len(tiles), 'tile')} compared"
    if not changed:
        return f"From {before} to {after}, no street was added or removed in {of_all}."
    gained = f"{length_text(added)} of streets" if added else "no streets"
    lost = length_text(removed) if removed else "none"
    return (
        f"From {before} to {after}, the map{of_city} gained {gained} and lost {lost}, "
        f"in {changed:,} of {of_all}."
    )


def added_and_removed(tile: Any) -> str:
    parts = ((tile.added_m, "added"), (tile.removed_m, "removed"))
    return " and ".join(f"{length_text(metres)} {verb}" for metres, verb in parts if metres)


def findings(result: Result) -> Iterator[str]:
    labels = result.labels
    totals = totals_by_tile(result)
    has_changed = bool(totals[METRES].any(axis=None))
    yield (
        _totals(totals, labels[0], labels[-1], _in_city(result, "of"))
        + f" That is the sum of {len(labels) - 1} steps." * (len(labels) > 2)
        + " Some of it may be only a change in the mapping." * has_changed
    )
    yield from _where(most_changed(result))
    fates = with_fates(CHANGED_STREETS.of(result))
    if passing_m := fates["length_m"][fates["change"] == PASSING].sum():
        yield f"About {length_text(passing_m)} appeared and was lost again, so it counts as both."
    patterns = NEW_PATTERNS.of(result)
    for step, tiles in compared_tiles(result).groupby("step"):
        sentences = [_totals(tiles, labels[step - 1], labels[step])] if len(labels) > 2 else []
        if sentences := [*sentences, *_patterns(patterns[patterns["step"] == step])]:
            yield " ".join(sentences)
    if has_changed:
        yield (
            "This compares maps. A street that was only mapped late counts as new, one that the "
            f"later source left out as lost, and one redrawn over {REDRAWN_M} m away as both."
        )
    if RATES.is_in(result):
        # No difference is the usual outcome even of much building, so only a difference is news.
        # The dates share their ground by design, so that is no reason to doubt it.
        rates = main_rates(result)
        ends = rates[(rates["city_a"] == labels[0]) & (rates["city_b"] == labels[-1])]
        for _, pair in ends[ends["differs"]].iterrows():
            yield f"Even as a whole, {pair_findings.verdict(result, pair)}"


def _where(most: pd.DataFrame) -> Iterator[str]:
    sentences = []
    for column, verb in zip(METRES, ("gained", "lost"), strict=True):
        if most[column].any():
            top = most.loc[most[column].idxmax()]
            sentences.append(
                f"The tile that {verb} most lies {places.located(top['place'])}, with "
                f"{length_text(top[column])}."
            )
    if sentences:
        yield " ".join(sentences)


def _patterns(patterns: pd.DataFrame) -> Iterator[str]:
    """Of the new streets of one step."""
    shares = patterns.set_index("pattern")["share"]
    if shares.empty:
        return
    if shares.get(FRINGE, 0) > 1 - _LEAST_NAMED_SHARE:
        which = "The" if len(shares) == 1 else "Nearly all"
        yield f"{which} new streets are too few or too scattered to have a pattern."
        return
    named = shares.drop(FRINGE, errors="ignore")
    named = named[named >= min(_LEAST_NAMED_SHARE, named.max())]
    parts = [f"{share:.0%} {pattern}" for pattern, share in named.items()]
    if (scattered := shares.get(FRINGE, 0)) >= _LEAST_NAMED_SHARE:
        parts.append(f"{scattered:.0%} too scattered to have a pattern")
    yield f"By length, the new streets are {listed(parts)}."


def _lines(result: Result, streets: pd.DataFrame) -> list[Lines]:
    """A layer for the lost ones of these streets, one for each step's new ones, and any others."""

    def layer(label: str, rows: pd.DataFrame, colour: str) -> list[Lines]:
        names = rows["name"].fillna("").tolist() if rows["name"].notna().any() else None
        return [Lines(label, rows["geometry"], colour, names=names)] if len(rows) else []

    labels, change = result.labels, streets["change"]
    colours = Scale(range(len(labels)), ("", ""), palette=(BLUE, PURPLE, GREEN)).colours
    layers = layer("Lost streets", streets[change == REMOVED], ORANGE)
    layers += layer("New, and lost again", streets[change == PASSING], _PASSING_COLOUR)
    for step, new in streets[change == ADDED].groupby("step"):
        label = "New streets" + f", by {labels[step]}" * (len(labels) > 2)
        layers += layer(label, new, colours[step - 1])
    return layers


def _names_by_tile(result: Result, tiles: pd.DataFrame) -> dict[str, Sequence[str]]:
    """For the cards: the longest of the named streets that each tile gained, and lost."""
    lengths = CHANGED_STREETS.of(result).groupby(["change", "tile", "name"])["length_m"].sum()
    named = lengths.sort_values(ascending=False).reset_index()
    return {
        f"Names {change}": tiles["tile"]
        .map(rows.groupby("tile")["name"].agg(lambda names: listed(names.tolist(), _MOST_NAMES)))
        .fillna(MISSING)
        .tolist()
        for change, rows in named.groupby("change")
    }


def _not_compared(result: Result) -> list[Areas]:
    table = CHANGE.of(result)
    outlines = table.loc[~table["compared"], OUTLINE].to_numpy(float)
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
            shades.append(ByCategory(f"Streets {verb}", amounts, keys, "Not compared"))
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
    figures |= _names_by_tile(result, tiles)
    plain = Map("", result.labels[-1:], tiles=tiles, figures=figures, names_streets=False)
    listing = replace(plain, places=places.on_map(most, texts), places_title="Where most changed")
    by_tile = replace(plain, title="How much changed in each tile", shades=_shades(tiles))
    if not CHANGED_STREETS.is_in(result):
        caption = "This result does not hold the changed streets."
        return [replace(listing, title=by_tile.title, shades=by_tile.shades, caption=caption)]
    by_street = replace(
        listing,
        title="New and lost streets",
        lines=_lines(result, with_fates(CHANGED_STREETS.of(result))),
        areas=_not_compared(result),
        view=_round_the_change(tiles, most),
        has_faint_streets=True,
        caption="The grey streets, and a tile's figures of shape, are those of the latest date.",
    )
    return [by_street, by_tile] if len(most) else [by_street]


def _round_the_change(tiles: pd.DataFrame, most: pd.DataFrame) -> list[float] | None:
    """The listed places and nearly all that changed, which far countryside would shrink."""
    if most.empty:
        return None
    corners = unwrap(tiles[OUTLINE].to_numpy(float).reshape(-1, 2), most["lon"].iloc[0])
    metres = tiles[METRES].sum(axis=1).to_numpy().repeat(2)
    core = np.quantile(corners, [0.03, 0.97], axis=0, weights=metres, method="inverted_cdf")
    points = np.vstack([core, corners[tiles["tile"].isin(most["tile"]).repeat(2)]])
    margin = corners[1] - corners[0]  # a tile
    return [*(points.min(axis=0) - margin), *(points.max(axis=0) + margin)]


def _before_and_after(result: Result) -> list[Block]:
    """Round the tile that changed most, at the step when it did."""
    if (most := most_changed(result)).empty:
        return []
    top, rows = most.iloc[0], compared_tiles(result)
    step = int(rows[rows["tile"] == top["tile"]].set_index("step")[METRES].sum(axis=1).idxmax())
    corners = top[OUTLINE].to_numpy(float).reshape(2, 2)
    view = (corners + np.diff(corners, axis=0) * [[-0.5], [0.5]]).ravel().tolist()
    streets = CHANGED_STREETS.of(result).query(f"step == {step}")
    layers = [_lines(result, streets[streets["change"] == change]) for change in (REMOVED, ADDED)]
    maps = [
        Map(label, [label], tiles=pd.DataFrame(), view=view, lines=lines)
        for label, lines in zip(result.labels[step - 1 : step + 1], layers, strict=True)
    ]
    title = f"Before and after, {places.located(top['place'])}"
    return [SideBySide(title, maps, moves_together=True)]


def _new_patterns(result: Result) -> list[Block]:
    table = NEW_PATTERNS.of(result)
    if (table["pattern"] == FRINGE).all():
        return []
    shares = table.pivot(index="step", columns="pattern", values="share")
    shares = shares.reindex(columns=list(PATTERNS)).fillna(0)
    shares = shares.rename(index=lambda step: f"New by {result.labels[step]}")
    caption = "Only the new streets count. Fringe stands for those that are too scattered."
    return [Shares("The new streets' length, by their pattern", shares, PATTERN_KEYS, caption)]


def _figures(result: Result) -> list[Table]:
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
        Table("Change in all", STEPS.of(result), steps),
        Table("The places that changed most", most_changed(result), [*where, *metres]),
        Table("The named streets that changed", _named_streets(result), [street, *metres]),
    ]


def _named_streets(result: Result) -> pd.DataFrame:
    streets = CHANGED_STREETS.of(result)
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
    if RATES.is_in(result):
        notes = [note.worded("page") for note in on_rates]
        as_a_whole = [
            *map(Text, notes),
            ByModel(lambda seen: [replace(pair_blocks.pairs_table(seen), pair=None)]),
        ]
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
    if CHANGED_STREETS.is_in(result):
        yield (
            "Only ground that both dates cover was compared. A new street's pattern is that of the "
            "new streets alone, in a disc of a tile's area round it."
        )


def summary(result: Result) -> list[Table]:
    steps, most, _ = _figures(result)
    steps = steps.without("before_m", "after_m")
    own = [steps, most] if len(result.labels) > 2 else [most, steps]
    return [*own, *pair_blocks.pair_summary(result)]


def exhibits(result: Result) -> Iterator[Exhibit]:
    if CHANGED_STREETS.is_in(result):
        yield Exhibit("changed-streets", changed_streets)
    yield Exhibit("change", change_map)
    yield from pair_exhibits(result)
    yield from paper_exhibits(result)


def changed_streets(result: Result, *, ax: "Axes | None" = None) -> "Figure":
    """The added and the removed streets, over the latest network.

    Args:
        result: Of `change`. With several steps, each one's additions have a colour.
        ax: The axes to draw in. By default a new figure is made.

    Returns:
        The new figure, or that of `ax`.

    Examples:
        >>> result = sd.change("2015.gpkg", "2025.gpkg")
        >>> sd.figures.changed_streets(result).savefig("changed-streets.pdf")
    """
    CHANGED_STREETS.require(result)
    return map_figure(result, _maps(result)[0], ax=ax)


def change_map(result: Result) -> "Figure":
    """Each tile's distance between its two descriptions, and its metres added and removed.

    Args:
        result: Of `change`. A tile is grey where it has no value or was not compared. With several
            steps, each map shows their sum.

    Returns:
        A new figure.

    Examples:
        >>> result = sd.change("2015.gpkg", "2025.gpkg")
        >>> sd.figures.change_map(result).savefig("change-map.pdf")
    """
    CHANGE.require(result)
    table = CHANGE.of(result)
    tiles = table.groupby("tile", sort=False)[OUTLINE].first().reset_index()
    known = table[["distance", *METRES]].where(table["compared"])
    sums = known.groupby(table["tile"], sort=False).sum(min_count=1)
    scale = Scale.over([0, *sums["distance"]], ("The same", "Different"))
    shades: list[ByValue | ByCategory] = [
        ByValue("Distance between descriptions", sums["distance"], scale),
        *_shades(sums),
    ]
    maps = [Map(shade.title, result.labels[-1:], [shade], tiles) for shade in shades]
    return map_figure(result, *maps, columns=len(maps))


REPORT = Report(title, findings, summary, exhibits, page, methods=methods)
