"""The page of `describe`: the patterns with their examples, and what each indicator means."""

from dataclasses import replace

import numpy as np
import pandas as pd
import shapely

from streetdiff.cities.city import OUTLINE
from streetdiff.patterns.rules import PATTERNS
from streetdiff.report import pattern_blocks
from streetdiff.report.colours import COOL
from streetdiff.report.content import (
    Areas,
    Block,
    ByCategory,
    ByValue,
    Column,
    Map,
    Page,
    Scale,
    Section,
    SideBySide,
    Table,
)
from streetdiff.report.locating import in_city
from streetdiff.report.match_maps import tiles_map
from streetdiff.report.pattern_colours import PATTERN_COLOURS
from streetdiff.report.selection import lacks_drawing
from streetdiff.report.wording import capitalised, counted, listed
from streetdiff.results.result import Result
from streetdiff.studies.describe.indicators import indicator_blocks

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
