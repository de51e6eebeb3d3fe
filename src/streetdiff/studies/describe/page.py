"""The report of `describe`: street patterns with their examples, and classic indicators."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import shapely

from streetdiff.descriptions.properties import ACCESS
from streetdiff.errors import InputError
from streetdiff.patterns.rules import PATTERNS
from streetdiff.report import pattern_blocks
from streetdiff.report.access_blocks import (
    ACCESS_METHOD,
    access_shades,
    has_reach,
    measure_columns,
)
from streetdiff.report.blocks import Exhibit, Page, Report, Section
from streetdiff.report.colours import COOL, PATTERN_COLOURS, Key, Scale
from streetdiff.report.exhibits import WORLD, classic_exhibits, map_figure
from streetdiff.report.maps import Areas, ByCategory, ByValue, Map, SideBySide
from streetdiff.report.pairs import lacks_drawing, shown_cities
from streetdiff.report.places import in_city, tiles_map
from streetdiff.report.tables import Column, Table
from streetdiff.report.wording import (
    capitalised,
    counted,
    listed,
    streets_of,
)
from streetdiff.results.result import Result
from streetdiff.results.schema import (
    CITIES,
    GRAIN_SHARES,
    LEFT_OUT,
    PATTERN_EXAMPLES,
    PATTERN_SHARES,
    TILES,
)
from streetdiff.studies.describe.indicators import indicator_tables
from streetdiff.tiles.grid import OUTLINE

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_SUMMARY_COLUMNS = 8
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
        return _of_junctions(CITIES.of(result))
    is_top = shares.eq(shares.max(axis=1), axis=0)
    tops = is_top.apply(lambda row: " or ".join(shares.columns[row]), axis=1)
    if len(shares) == 1:
        meaning = f": {PATTERNS[tops.iloc[0]]}" if tops.iloc[0] in PATTERNS else ""
        return (
            f"The commonest street pattern in {tops.index[0]}, on {shares.max(axis=None):.0%} of "
            f"its tiles, is {tops.iloc[0]}{meaning}.{_close_behind(result)}"
        )
    parts = (
        [f"{top} in {city} ({shares.loc[city].max():.0%})" for city, top in tops.items()]
        if len(shares) <= _MOST_NAMED
        else [f"{top} in {counted(count, 'place')}" for top, count in tops.value_counts().items()]
    )
    return (
        f"The street pattern that covers the most tiles is {listed(parts)}.{_close_behind(result)}"
    )


def _close_behind(result: Result) -> str:
    """A sentence, after a space, on the places where the first two patterns' intervals overlap."""
    mixes = PATTERN_SHARES.of(result).sort_values("share", ascending=False, kind="stable")
    first, second = (mixes.groupby("city").nth(at).set_index("city") for at in (0, 1))
    close = [
        city for city in result.labels if second["high"].get(city, 0) > first["low"].get(city, 1)
    ]
    if len(close) == 1:
        return f" In {close[0]}, {second['pattern'][close[0]]} may be as common."
    return f" In {listed(close, _MOST_NAMED)}, another may be as common." if close else ""


def _of_junctions(cities: pd.DataFrame) -> str:
    """Where there are no patterns."""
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
        Section("The streets in figures", [*indicator_tables(result), _access(result)]),
        Section(
            "The patterns in figures",
            [pattern_blocks.mix_table(result), _grains(result)],
            is_folded=True,
        ),
    ]
    brief = [_maps(result, labels[:_MOST_IN_ANSWER]), *mix] if is_few else mix
    return Page([maps, *mix] if is_few else mix, sections, brief=brief)


def _maps(result: Result, labels: list[str]) -> Map | SideBySide:
    tiles = {label: TILES.of(result, label) for label in labels}
    with_access = any(map(has_reach, tiles.values()))
    maps = [
        Map(label, [label], [*_shades(own), *access_shades(own) * with_access])
        for label, own in tiles.items()
    ]
    if len(result.labels) == 1:
        return replace(maps[0], title=f"{labels[0]}, tile by tile")
    which = "Each place" if labels == result.labels else f"The first {len(labels)} places"
    return SideBySide(f"{which}, at one scale", maps, columns=2 if len(maps) in (2, 4) else 3)


def _shades(tiles: pd.DataFrame) -> list[ByValue | ByCategory]:
    figures = [ByValue(title, tiles[name], scale) for name, (title, scale) in _SHADES.items()]
    return [*pattern_blocks.pattern_shades(tiles), *figures]


def _examples(result: Result, preferred: list[str], only: str | None = None) -> list[SideBySide]:
    """Each from the place with most of its pattern, of those whose streets the page has anyway."""
    examples = PATTERN_EXAMPLES.of(result, only).merge(PATTERN_SHARES.of(result))
    if examples.empty:
        return []
    examples = examples.assign(is_drawn=examples["city"].isin(preferred))
    examples["has_streets"] = [not lacks_drawing(result, city) for city in examples["city"]]
    examples = examples.sort_values(
        ["has_streets", "is_drawn", "share"], ascending=False, kind="stable"
    )
    examples = examples.drop_duplicates("pattern").set_index("pattern")
    maps = []
    for name in (name for name in PATTERNS if name in examples.index):
        city, tile, place = examples.loc[name, ["city", "tile", "place"]]
        tiles = TILES.of(result, city)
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


def _access(result: Result) -> Table:
    cities = CITIES.of(result).dropna(subset="reach_km")
    columns = [Column("city", "Place"), *measure_columns(ACCESS)]
    return Table("How well each place's streets connect", cities, columns, ACCESS_METHOD)


def _grains(result: Result) -> Table:
    grains = GRAIN_SHARES.of(result)
    columns = [
        Column("city", "Place"),
        Column("grain", "Grain"),
        Column("share", "Share of its tiles (95% interval)", "{:.0%}", ("low", "high")),
    ]
    return Table("Grain", grains, columns)


def title(result: Result) -> str:
    return streets_of(result.labels)


def findings(result: Result) -> Iterator[str]:
    yield from pattern_blocks.of_mixes(result)
    yield from pattern_blocks.limits(result, result.labels)
    yield (
        f"{counted(int(CITIES.of(result)['tiles'].sum()), 'tile')} and "
        f"{CITIES.of(result)['street_km'].sum():,.0f} km of streets were measured."
    )


def summary(result: Result) -> list[Table]:
    indicators = indicator_tables(result, _MOST_SUMMARY_COLUMNS, has_standings=False)[0]
    title = "Classic indicators, and in brackets any percentile among the atlas's built-up areas"
    return [pattern_blocks.mix_summary(result), replace(indicators, title=title).without("meaning")]


def exhibits(result: Result) -> Iterator[Exhibit]:
    if len(PATTERN_SHARES.of(result)):
        yield Exhibit("patterns", pattern_map)
        yield Exhibit("pattern-examples", pattern_examples)
    yield Exhibit("cities", city_maps)
    yield WORLD
    yield from classic_exhibits(result)


def pattern_map(result: Result) -> "Figure":
    """Each city's tiles in the colours of their patterns.

    Args:
        result: Of any command. At most 12 of its cities are drawn.

    Returns:
        A new figure.

    Examples:
        >>> result = sd.describe(["sample:auckland", "sample:bucaramanga", "sample:liege"])
        >>> sd.figures.pattern_map(result).savefig("pattern-map.pdf")
    """
    with_tiles = _cities_with_patterns(result)
    labels = [label for label in shown_cities(result, _MOST_MAPS) if label in with_tiles]
    return map_figure(result, _maps(result, labels or with_tiles[:_MOST_MAPS]))


def pattern_examples(result: Result, city: str | None = None) -> "Figure":
    """A typical tile of each pattern that occurs, in a frame of the pattern's colour.

    Args:
        result: Of any command.
        city: One of `result.labels`. By default each example is of the city with most of its
            pattern.

    Returns:
        A new figure.

    Examples:
        >>> result = sd.describe(["sample:auckland", "sample:bucaramanga", "sample:liege"])
        >>> sd.figures.pattern_examples(result).savefig("pattern-examples.pdf")
    """
    with_tiles = _cities_with_patterns(result)
    if city is not None and city not in with_tiles:
        raise InputError(f"{city} has no tile, so it has no patterns. Choose another city.")
    return map_figure(result, *_examples(result, result.labels, city))


def _cities_with_patterns(result: Result) -> list[str]:
    if not PATTERN_SHARES.is_in(result):
        raise InputError("This result has no patterns. Run it again from its folder.")
    if not (labels := list(PATTERN_SHARES.of(result)["city"].unique())):
        raise InputError("No city has a tile, so there are no patterns. Give a larger area.")
    return labels


def city_maps(result: Result) -> "Figure":
    """Each city's streets, with the tiles that are used and those that are left out.

    Args:
        result: Of any command. At most 12 of its cities are drawn.

    Returns:
        A new figure.

    Examples:
        >>> result = sd.describe(["sample:auckland", "sample:bucaramanga", "sample:liege"])
        >>> sd.figures.city_maps(result).savefig("city-maps.pdf")
    """
    keys = [Key("Used", "#9ccbea"), Key("Left out", "#dddddd")]
    maps = []
    for label in shown_cities(result, _MOST_MAPS):
        used, left_out = (table.of(result, label)[OUTLINE] for table in (TILES, LEFT_OUT))
        names = np.repeat([key.label for key in keys], [len(used), len(left_out)])
        maps.append(
            Map(label, [label], [ByCategory("Tiles", names, keys)], pd.concat([used, left_out]))
        )
    return map_figure(
        result, SideBySide("Each place's streets", maps, has_one_scale=False, columns=3)
    )


REPORT = Report(title, findings, summary, exhibits, page, lead)
