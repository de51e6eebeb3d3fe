"""The report of `describe`: the patterns with their examples, and what each indicator means."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import shapely

from streetdiff.cities.city import OUTLINE
from streetdiff.patterns.rules import PATTERNS
from streetdiff.report import pattern_blocks
from streetdiff.report.blocks import Block, Page, Section
from streetdiff.report.colours import COOL, PATTERN_COLOURS, Scale
from streetdiff.report.exhibits import WORLD, Exhibit, classic_exhibits
from streetdiff.report.maps import Areas, ByCategory, ByValue, Map, SideBySide
from streetdiff.report.outline import Kind, never
from streetdiff.report.pairs import lacks_drawing
from streetdiff.report.places import in_city, tiles_map
from streetdiff.report.tables import Column, Table
from streetdiff.report.wording import (
    INDICATORS,
    as_text,
    capitalised,
    counted,
    listed,
    number,
    streets_of,
)
from streetdiff.results.result import Result

_MOST_MAPS, _MOST_IN_ANSWER, _MOST_NAMED = 12, 4, 4
_SHADES = {
    "dead_ends": (
        "Dead ends",
        Scale(
            [0, 0.1, 0.2, 0.3, 0.4, 0.5], ("Few of the junctions", "Many"), "{:.0%}", is_open=True
        ),
    ),
    "block_size_ha": (
        "Block size",
        Scale([0, 0.5, 1, 2, 4, 8], ("Small", "Large"), "{:.1f} ha", COOL, is_open=True),
    ),
    "grid_alignment": (
        "Streets on one grid",
        Scale([0, 0.2, 0.4, 0.6, 0.8, 1], ("Little of their length", "All"), "{:.0%}", COOL),
    ),
}

_MOST_SUMMARY_COLUMNS = 8


def lead(result: Result) -> str:
    shares = pattern_blocks.pattern_shares(result)
    if shares.empty:
        return _of_junctions(result.cities)
    is_top = shares.eq(shares.max(axis=1), axis=0)
    tops = is_top.apply(lambda row: " or ".join(shares.columns[row]), axis=1)
    if len(shares) == 1:
        meaning = f": {PATTERNS[tops.iloc[0]]}" if tops.iloc[0] in PATTERNS else ""
        return (
            f"The commonest street pattern in {tops.index[0]}, on {shares.max(axis=None):.0%} of "
            f"its tiles, is {tops.iloc[0]}{meaning}."
        )
    parts = (
        [f"{top} in {city} ({shares.loc[city].max():.0%})" for city, top in tops.items()]
        if len(shares) <= _MOST_NAMED
        else [f"{top} in {counted(count, 'place')}" for top, count in tops.value_counts().items()]
    )
    return f"The street pattern that covers the most tiles is {listed(parts)}."


def _of_junctions(cities: pd.DataFrame) -> str:
    """Where there are no patterns, as in format 1."""
    known = cities.dropna(subset="share_4_way").sort_values("share_4_way")
    if known.empty:
        return "No junction was found."
    parts = [f"{row.share_4_way:.0%} in {row.city}" for row in known.itertuples()]
    span = parts[0] if len(parts) == 1 else f"from {parts[0]} to {parts[-1]}"
    return f"The share of junctions that are crossroads {'runs' if parts[1:] else 'is'} {span}."


def page(result: Result) -> Page:
    labels, mix = result.labels[:_MOST_MAPS], pattern_blocks.mix_chart(result)
    maps = _maps(result, labels)
    is_few = len(result.labels) <= _MOST_IN_ANSWER or not mix
    sections = [
        Section("Where each pattern lies", [] if is_few else [maps]),
        Section("What the patterns look like", _examples(result, labels)),
        Section("The streets in figures", indicator_blocks(result)),
        Section(
            "The patterns in figures",
            [pattern_blocks.mix_table(result), _grains(result)],
            is_folded=True,
        ),
    ]
    brief = [_maps(result, labels[:_MOST_IN_ANSWER]), *mix] if is_few else mix
    return Page([maps, *mix] if is_few else mix, sections, brief=brief)


def _maps(result: Result, labels: list[str]) -> Block:
    maps = [Map(label, [label], _shades(result.rows_of("tiles", label))) for label in labels]
    if len(result.labels) == 1:
        return replace(maps[0], title=f"{labels[0]}, tile by tile")
    which = "Each place" if labels == result.labels else f"The first {len(labels)} places"
    return SideBySide(f"{which}, at one scale", maps, columns=2 if len(maps) in (2, 4) else 3)


def _shades(tiles: pd.DataFrame) -> list[ByValue | ByCategory]:
    figures = [ByValue(title, tiles[name], scale) for name, (title, scale) in _SHADES.items()]
    return [*pattern_blocks.pattern_shades(tiles), *figures]


def _examples(result: Result, preferred: list[str]) -> list[Block]:
    """Each from the place with most of its pattern, of those whose streets the page has anyway."""
    if not len(result.tables.get("pattern_examples", ())):
        return []
    examples = result.tables["pattern_examples"].merge(result.tables["patterns"])
    examples = examples.assign(is_drawn=examples["city"].isin(preferred))
    examples["has_streets"] = [not lacks_drawing(result, city) for city in examples["city"]]
    examples = examples.sort_values(
        ["has_streets", "is_drawn", "share"], ascending=False, kind="stable"
    )
    examples = examples.drop_duplicates("pattern").set_index("pattern")
    maps = []
    for name in (name for name in PATTERNS if name in examples.index):
        city, tile, place = examples.loc[name, ["city", "tile", "place"]]
        tiles = result.rows_of("tiles", city)
        is_example = tiles["tile"] == tile
        if lacks_drawing(result, city):
            where = f"{capitalised(PATTERNS[name])}. {in_city(place, city)}."
            shown = tiles_map(
                capitalised(name), tiles.assign(is_match=is_example), where, "The tile"
            )
            maps.append(shown)
            continue
        outline = tiles.loc[is_example, OUTLINE].to_numpy(float)[0]
        maps.append(
            Map(
                capitalised(name),
                [city],
                tiles=pd.DataFrame(),
                areas=[Areas("", np.array([shapely.box(*outline)]), PATTERN_COLOURS[name])],
                view=outline.tolist(),
                caption=f"{capitalised(PATTERNS[name])}. {in_city(place, city)}.",
            )
        )
    return [SideBySide("A typical tile of each pattern, at one scale", maps, columns=4)]


def _grains(result: Result) -> Table:
    grains = result.tables.get("grains", pd.DataFrame(columns=["grain"]))
    columns = [
        Column("city", "Place"),
        Column("grain", "Grain"),
        Column("share", "Share of its tiles (95% interval)", "{:.0%}", ("low", "high")),
    ]
    return Table("Grain", grains, columns)


class _Indicator(NamedTuple):
    name: str
    meaning: str


_WORDS = {
    "junctions": _Indicator("Junctions", "Counted as mapped, with the ends of dead ends."),
    "street_km": _Indicator("Length of streets", "All of them, each counted once."),
    "street_length_avg": _Indicator(
        "Mean street length", "From one junction to the next. Short streets make small blocks."
    ),
    "streets_per_node_avg": _Indicator(
        "Streets per junction", "4 in a perfect grid. Dead ends and T-junctions bring it down."
    ),
    "share_2_or_fewer": _Indicator(
        "Dead ends", "The share of junctions with one street or, rarely, two."
    ),
    "share_3_way": _Indicator(
        "T-junctions and forks", "The share of junctions with three streets."
    ),
    "share_4_way": _Indicator("Crossroads", "The share of junctions with four streets."),
    "share_5_or_more": _Indicator("Stars", "The share of junctions with five streets or more."),
    "circuity_avg": _Indicator(
        "Winding (circuity)",
        "The streets' length over the straight lines between their ends. 1 is dead straight.",
    ),
    "orientation_order": _Indicator(
        "Alignment (orientation order)",
        "1 if all streets follow one grid, and 0 if they run evenly in all directions.",
    ),
    "orientation_entropy": _Indicator(
        "Spread of directions (entropy)",
        "From 1.39 for one grid to 3.58 for all directions evenly, in nats.",
    ),
    "fractal_dimension": _Indicator(
        "Coverage (fractal dimension)", "1 for a lone road, and 2 where streets fill the ground."
    ),
    "k_avg": _Indicator(
        "Ways in and out of a junction", "A two-way street counts twice, and a one-way street once."
    ),
    "edge_length_avg": _Indicator(
        "Mean length by direction", "The mean street length, with two-way streets counted twice."
    ),
}
NAMES = {column: indicator.name for column, indicator in _WORDS.items()}
_FORMS = {"junctions": "{:,.0f}"} | {name: form for name, (_, form) in INDICATORS.items()}
_STANDINGS = {10: "very low", 30: "low", 70: "middling", 90: "high", np.inf: "very high"}
_MOST_COLUMNS = 4
_TITLE = "Indicators"


def indicator_blocks(result: Result) -> list[Block]:
    """A row for each indicator or, of many cities, for each city. Unknown ones are left out."""
    values = result.cities.set_index("city")[list(_WORDS)].astype(float).dropna(axis=1, how="all")
    saved = result.tables.get(
        "percentiles", pd.DataFrame(columns=["city", "measure", "percentile"])
    )
    percentiles = saved.pivot(index="city", columns="measure", values="percentile")
    percentiles = percentiles.reindex_like(values).astype(float)
    texts = values.apply(lambda of: of.combine(percentiles[of.name], _text_of(of.name)))
    caption = "This result holds no other cities' figures, so it cannot say which are high."
    if percentiles.notna().any(axis=None):
        caption = (
            f"High and low are among the atlas's {saved['entries'].max():,} built-up areas, with "
            "the percentile in brackets. The top and bottom tenths are very high and very low, and "
            "the middle four tenths are middling. High is neither good nor bad."
        )
        if any(facts.area_kind != "urban" for facts in result.record.sources.values()):
            caption += " An area that takes in countryside tends to have longer streets."
    words = pd.DataFrame([_WORDS[name] for name in values], values.columns)
    name, meaning = Column("name", "Indicator"), Column("meaning", "What it means")
    if len(values) <= _MOST_COLUMNS:
        rows, columns = _beside(words, values.T, texts.T, list(values.index))
        return [Table(_TITLE, rows, [name, *columns, meaning], caption)]
    rows, columns = _beside(values.index.to_frame(), values, texts, words["name"].tolist())
    return [
        Table(_TITLE, rows, [Column("city", "Place"), *columns], caption),
        Table("What they mean", words, [name, meaning]),
    ]


def _text_of(name: str) -> Callable[[float, float], str]:
    def text(value: float, percentile: float) -> str:
        shown = number(value, _FORMS[name])
        if np.isnan(percentile):
            return shown
        standing = next(word for top, word in _STANDINGS.items() if round(percentile) < top)
        return f"{shown}, {standing} ({percentile:.0f})"

    return text


def _beside(
    rows: pd.DataFrame, values: pd.DataFrame, texts: pd.DataFrame, headings: list[str]
) -> tuple[pd.DataFrame, list[Column]]:
    """The rows with further columns, which sort and save by `values` and show `texts`."""
    columns = [Column(f"value {at}", one, shown=f"text {at}") for at, one in enumerate(headings)]
    added = (
        values.set_axis([column.name for column in columns], axis=1),
        texts.set_axis([column.shown for column in columns], axis=1),
    )
    return pd.concat([rows, *added], axis=1), columns


def title(result: Result) -> str:
    return streets_of(result.labels)


def findings(result: Result) -> Iterator[str]:
    yield from pattern_blocks.of_mixes(result)
    yield from pattern_blocks.limits(result, result.labels)
    yield (
        f"{counted(int(result.cities['tiles'].sum()), 'tile')} and "
        f"{result.cities['street_km'].sum():,.0f} km of streets were measured."
    )


def tables(result: Result) -> dict[str, pd.DataFrame]:
    """A column for each city or, of many cities, a row. Named as on the page, where known."""
    names = {"tiles": "Tiles", "streets": "Streets"} | NAMES
    table = as_text(result.cities[["city", *names]].dropna(axis=1, how="all"))
    title = "Classic indicators"
    percentiles = result.tables.get("percentiles", pd.DataFrame({"percentile": []}))
    if percentiles["percentile"].notna().any():
        title += ", and in brackets their percentiles among the atlas's built-up areas"
        by_city = percentiles.pivot(index="city", columns="measure", values="percentile")
        for name in by_city.columns.intersection(list(INDICATORS)).intersection(table.columns):
            shown = table["city"].map(by_city[name]).map(" ({:.0f})".format, na_action="ignore")
            table[name] += shown.astype("str").fillna("")
    table = table.rename(columns=names)
    if len(table) <= _MOST_SUMMARY_COLUMNS:
        table = table.set_index("city").T.rename_axis(index=" ", columns=None).reset_index()
    return pattern_blocks.mix_summary(result) | {title: table}


def exhibits(result: Result) -> Iterator[Exhibit]:
    yield from pattern_blocks.pattern_exhibits(result)
    yield Exhibit("cities", "files", "The tiles and their streets.", "city_maps")
    yield WORLD
    yield from classic_exhibits(result)


KIND = Kind(title, findings, tables, exhibits, is_trained=never, page=page, lead=lead)
