"""The page of `similar`: the city beside its matches, and its neighbourhoods beside theirs."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import shapely

from streetdiff.cities.city import ground_of
from streetdiff.geometry.earth import great_circle_m, middle
from streetdiff.inference.likeness import on_common_ground
from streetdiff.patterns.rules import FRINGE
from streetdiff.report import pair_blocks, pattern_blocks
from streetdiff.report.blocks import Block, ByModel, Exhibit, Page, PairExplorer, Report, Section
from streetdiff.report.charts import Axis, Range, Ranges
from streetdiff.report.colours import BLUE, ORANGE
from streetdiff.report.exhibits import (
    chart_figure,
    map_figure,
    pair_exhibits,
    paper_exhibits,
)
from streetdiff.report.maps import Areas, Map, SideBySide
from streetdiff.report.pairs import (
    has_distances,
    lacks_drawing,
    ordering_measure,
    small_places,
    whole_range,
)
from streetdiff.report.places import (
    CITY_ZOOM,
    MISMATCH,
    coordinates,
    in_city,
    in_words,
    map_link,
    square_round,
    tiles_map,
    with_links,
)
from streetdiff.report.tables import Column, Table
from streetdiff.report.wording import DISTANCE, RATE, capitalised, form_of, spanning
from streetdiff.results.result import Result
from streetdiff.results.schema import CITIES, TILES, Schema
from streetdiff.sources.places.countries import country_name
from streetdiff.studies.similar import (
    CLOSEST_TILES,
    DISTRICT_TILES,
    MATCH_STREETS,
    MATCH_TILES,
    NEIGHBOURHOODS,
    RANKING,
    TRAITS,
    sharing,
)
from streetdiff.studies.similar.findings import (
    NAMED_MATCHES,
    findings,
    is_of_atlas,
    named_matches,
    ranked,
    ranking_of,
    title,
)
from streetdiff.tiles.grid import OUTLINE, centres_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_RANKED, _BRIEF_RANKED = 10, 5
_TILES_SHOWN, _DISTRICTS_SHOWN = 4, 8
_MOST_IN_FIGURE, _SUMMARY_NEIGHBOURHOODS = 40, 3
_DISTANCE_ENDS = ("distance_low", "distance_high")
_SQUARE_TILES = 3  # along the side of a neighbourhood


def page(result: Result) -> Page:
    tiles, neighbourhoods = _closest_tiles(result), NEIGHBOURHOODS.of(result)
    figures: list[Block] = [
        ByModel(lambda seen: [_ranking_table(seen)]),
        _neighbourhood_table(result, neighbourhoods),
        _tile_table(tiles),
    ]
    pairs = [*_district_pairs(result, neighbourhoods), _tile_pairs(result, tiles)]
    explorer = PairExplorer(len(RANKING.of(result)) * is_of_atlas(result))
    sections = [
        Section("What they share", [ByModel(_in_common), *pattern_blocks.mix_chart(result)]),
        Section("A neighbourhood beside its match", pairs),
        Section("How each match differs", [explorer]),
        Section("Do the models agree?", pair_blocks.models_blocks(result)),
        Section("Which others may be the closest?", [ByModel(_rivals)], True, has_rivals=True),
        Section("All the figures", figures, is_folded=True),
    ]
    maps = _beside_its_matches(result)
    brief: list[Block] = [maps, *_order(result, _BRIEF_RANKED)]
    return Page([maps, *_order(result, _MOST_RANKED)], sections, brief=brief, terms=MISMATCH)


def _in_common(result: Result) -> list[Table]:
    cities = [result.record.subject, *named_matches(result)]
    return [sharing.traits_table(result, cities)] if TRAITS.is_in(result) and cities[1:] else []


def _rivals(result: Result) -> list[Table]:
    table = _ranking_table(result).only("city", "country", "distance")
    rows = table.rows[table.rows["tied_with_first"] & has_distances(result)]
    title = f"The {len(rows):,} that may be the most like {result.record.subject}"
    return [replace(table, title=title, rows=rows, caption="")] * (len(rows) > 1)


def methods(result: Result) -> Iterator[str]:
    ranking = RANKING.of(result)
    if is_of_atlas(result):
        yield (
            f"All {len(ranking):,} entries of the atlas were ranked by their distance from "
            f"{result.record.subject}, and the first {len(result.labels) - 1} were then measured "
            "in full."
        )
    else:
        yield f"The candidates were ranked by their {ordering_measure(result)}."
    yield (
        "The mismatch of two tiles is the Euclidean distance between their scaled descriptions, "
        "and that of two neighbourhoods is the one between their tiles' means."
    )
    if TRAITS.is_in(result):
        yield (
            "Places are said to share a property if their median tiles all lie in the same outer "
            "third of the atlas's cities, and a pattern if all lie in the top third and have it on "
            "a fifth of their tiles. That describes them, and is no test."
        )


def _shown_tiles(result: Result) -> set[str]:
    """The city's tiles whose match in an atlas the result can show."""
    return {
        *MATCH_TILES.of(result)["own_tile"].dropna(),
        *MATCH_STREETS.of(result)["tile"].dropna(),
    }


def _beside_its_matches(result: Result) -> SideBySide:
    subject, cities = result.record.subject, CITIES.of(result).set_index("city")
    matches = ranked(result)[ranked(result)["city"].isin(result.labels)].head(NAMED_MATCHES)
    countries = matches.set_index("city")["country"].dropna().map(country_name)
    maps = [
        Map(
            label,
            [label],
            pattern_blocks.pattern_shades(TILES.of(result, label)),
            caption=(f"{countries[label]}, " if label in countries else "")
            + coordinates(*cities.loc[label, ["lon", "lat"]]),
            link=map_link(cities["lon"][label], cities["lat"][label], CITY_ZOOM),
        )
        for label in [subject, *matches["city"]]
    ]
    which = "the closest candidate" + "s" * (len(maps) > 2)
    return SideBySide(f"{subject} beside {which}, at one scale", maps, columns=4)


def _order(result: Result, most: int, least: int = 2) -> list[Ranges]:
    ranking, subject = ranked(result), result.record.subject
    measure = ordering_measure(result)
    ends = ["distance_low", "distance_high"] if measure == "distance" else ["low", "high"]
    first = ranking.head(most)
    if len(first) < least:
        return []
    figures = first[[measure, *ends]].to_numpy(float)
    rows = [
        Range(
            city + (f" ({country_name(country)})" if isinstance(country, str) else ""),
            row[0],
            spanning(row, form_of(measure), ""),
            row[1],
            row[2],
            pair=(subject, city) if city in result.labels else None,
        )
        for city, country, row in zip(
            first["city"], first["country"], figures.tolist(), strict=True
        )
    ]
    which = f"first {len(first)} of {len(ranking):,}" if len(ranking) > most else "candidates"
    axis = Axis.over(capitalised(measure), whole_range(pd.Series(figures.ravel()).clip(0), measure))
    caption = f"Further left is more like {subject}. Lines are 95% intervals."
    return [Ranges(f"The {which}, by their {measure}", rows, axis, caption)]


def _closest_tiles(result: Result) -> pd.DataFrame:
    """Each of the city's tiles, as `own_...`, with its best match."""
    own = TILES.of(result, result.record.subject)
    lon, lat = centres_of(own[OUTLINE].to_numpy(float)).T
    best = CLOSEST_TILES.of(result).query("rank == 1")
    return (
        own.assign(lon=lon, lat=lat)
        .add_prefix("own_")
        .merge(best, left_on="own_tile", right_on="tile")
    )


def _match_map(result: Result, match: Any, name: str, side_m: float, key: str) -> Map:
    """`key` is the column by which the streets of a match in the atlas are kept.

    A neighbourhood's own outline is not kept, so only a tile gets one.
    """
    mismatch = match.distance if key == "tile" else match.distance_not_a_rate
    where = (
        f"{in_city(name, match.city, match.country)}, at "
        f"{coordinates(match.lon, match.lat)}. The mismatch is {mismatch:.2f}."
    )
    streets = None
    if match.city not in result.labels or lacks_drawing(result, match.city):
        streets = _kept_for(result, MATCH_STREETS, key, getattr(match, key))
    tiles = _kept_for(result, MATCH_TILES, key.replace("tile", "own_tile"), getattr(match, key))
    if streets is not None and streets.empty and len(tiles):
        return tiles_map("Its match", tiles, where)
    view = square_round(match.lon, match.lat, side_m)
    return Map(
        "Its match",
        [match.city] if streets is None else [],
        tiles=pd.DataFrame(),
        streets=streets,
        areas=[Areas("Its match", np.array([shapely.box(*view)]), ORANGE)] * (key == "tile"),
        view=view,
        caption=f"{where} {in_words(tiles[tiles['is_match']])}" if len(tiles) else where,
        link=map_link(match.lon, match.lat),
    )


def _kept_for(result: Result, table: Schema, key: str, value: str) -> pd.DataFrame:
    rows = table.of(result)
    return rows[rows[key] == value]


def _own_map(
    result: Result, title: str, own: pd.DataFrame, edge: str, where: str, match: Map
) -> Map:
    """Of some of the city's tiles. Beside a match that shows patterns, it shows them too."""
    subject = result.record.subject
    ground = ground_of(own[OUTLINE].to_numpy(float))
    has_patterns = bool(match.shades) or lacks_drawing(result, subject)
    return Map(
        title,
        [subject],
        pattern_blocks.pattern_shades(TILES.of(result, subject)) if has_patterns else (),
        tiles=None if has_patterns else pd.DataFrame(),
        areas=[Areas(edge, np.array([ground]), BLUE)],
        view=ground.bounds,
        caption=f"{where} {in_words(own)}" if MATCH_TILES.is_in(result) else where,
    )


def _tile_pairs(result: Result, tiles: pd.DataFrame, count: int = _TILES_SHOWN) -> SideBySide:
    subject, side_m = result.record.subject, result.record.options["tile_size"]
    if kept := _shown_tiles(result):
        tiles = tiles[tiles["tile"].isin(kept)]
    else:  # as with the atlas's, the sparsest say little
        tiles = tiles.nlargest(int(np.ceil(0.7 * len(tiles))), "own_junction_count")
    if (tiles["own_pattern"] != FRINGE).any():
        tiles = tiles[tiles["own_pattern"] != FRINGE]
    tiles = tiles.sort_values("own_junction_count", ascending=False, kind="stable")
    rows = np.unique(np.linspace(0, len(tiles) - 1, count).round().astype(int))
    of_subject, maps = TILES.of(result, subject), []
    for tile in tiles.iloc[rows[: len(tiles)]].itertuples():
        own = of_subject[of_subject["tile"] == tile.tile]
        where = f"{capitalised(tile.own_place)}, at {coordinates(tile.own_lon, tile.own_lat)}."
        match = _match_map(result, tile, tile.place, side_m, "tile")
        maps += [_own_map(result, f"In {subject}", own, "The tile", where, match), match]
    title = f"Tiles of {subject}, each beside the closest found elsewhere"
    caption = "They run from dense to sparse, and were not picked for a good match."
    return SideBySide(title, maps, caption, columns=4)


def _district_pairs(result: Result, neighbourhoods: pd.DataFrame) -> list[Block]:
    if neighbourhoods.empty:
        return []
    subject, side_m = result.record.subject, result.record.options["tile_size"]
    best = neighbourhoods[neighbourhoods["rank"] == 1]
    members = DISTRICT_TILES.of(result)
    maps = []
    for match in best.head(_DISTRICTS_SHOWN).itertuples():
        span_m = max(_SQUARE_TILES, np.sqrt(match.tiles)) * side_m
        found = _match_map(result, match, match.neighbourhood, span_m, "district")
        if shared := sharing.in_words(sharing.of_district(result, match.district)):
            found = replace(found, caption=f"{found.caption} Both have {shared}.")
        if members.empty:  # nothing says where the districts lie
            maps.append(replace(found, title=f"The match for {match.district}"))
            continue
        own = TILES.of(result, subject).merge(members[members["district"] == match.district])
        centres = centres_of(own[OUTLINE].to_numpy(float))
        lon, lat = centres[great_circle_m(centres, middle(centres)).argmin()]
        where = f"In {subject}, at {coordinates(lon, lat)}."
        district = _own_map(result, match.district, own, "The district's edge", where, found)
        maps += [replace(district, view=square_round(lon, lat, span_m)), found]
    which = "Each district" if len(best) <= _DISTRICTS_SHOWN else "The first districts"
    title = f"{which} of {subject}, and the closest neighbourhood found elsewhere"
    caption = "What both have is against the rest of the atlas. " * TRAITS.is_in(result)
    caption += "All at one scale." + " Zoom out to see a district whole." * (not members.empty)
    return [SideBySide(title, maps, caption, columns=4 if len(maps) > 4 else 2)]


def _ranking_table(result: Result) -> Table:
    ranking = with_links(ranking_of(result), CITY_ZOOM)
    ranking, rank = pair_blocks.with_ranks(
        ranking, ~on_common_ground(ranking) & has_distances(result)
    )
    columns = [
        Column("city", "Place", link="link", small=small_places(result)),
        Column("country", "Country"),
        rank,
        Column("distance", "Distance (95% interval)", DISTANCE, _DISTANCE_ENDS),
        Column("rate", "Rate (95% interval)", RATE, ("low", "high")),
        *pair_blocks.model_column(result),
    ]
    if on_common_ground(ranking).any():
        columns.append(Column("common_ground", "Ground in common", "{:.0%}"))
    caption = "Only the first have rates." * (is_of_atlas(result) and bool(result.models))
    title = f"Every candidate against {result.record.subject}{pair_blocks.of_model(result)}"
    return Table(title, ranking, [*columns, Column("tiles", "Tiles", "{:,.0f}")], caption)


def _where(name: str) -> list[Column]:
    return [
        Column("city", "Match's city"),
        Column("country", "Match's country"),
        Column(name, "Match's place", link="link"),
        Column("lat", "Match's latitude", "{:.3f}"),
        Column("lon", "Match's longitude", "{:.3f}"),
    ]


def _neighbourhood_table(result: Result, neighbourhoods: pd.DataFrame) -> Table:
    best = neighbourhoods["district"][neighbourhoods["rank"] == 1]
    shared = best.map(lambda district: sharing.in_words(sharing.of_district(result, district)))
    rows = with_links(neighbourhoods).assign(shared=shared)
    columns = [Column("district", "District"), *_where("neighbourhood")]
    columns += [Column("distance_not_a_rate", "Mismatch"), Column("shared", "Both have")]
    return Table("The closest neighbourhoods", rows, columns)


def _tile_table(tiles: pd.DataFrame) -> Table:
    columns = [
        Column("own_place", "Tile"),
        Column("own_lat", "Latitude", "{:.3f}"),
        Column("own_lon", "Longitude", "{:.3f}"),
        *_where("place"),
        Column("distance", "Mismatch"),
    ]
    return Table("Each tile's closest match", with_links(tiles.sort_values("distance")), columns)


def summary(result: Result) -> Iterator[Table]:
    ranking = _ranking_table(result)
    rows = ranking.rows[ranking.rows["city"].isin(result.labels)]
    if is_of_atlas(result):
        ranking = replace(ranking, title=f"The nearest of {len(ranking.rows):,} in the atlas")
    yield replace(ranking, rows=rows)
    yield from pair_blocks.models_blocks(result)
    closest = NEIGHBOURHOODS.of(result)
    yield _neighbourhood_table(result, closest[closest["rank"] <= _SUMMARY_NEIGHBOURHOODS])


def exhibits(result: Result) -> Iterator[Exhibit]:
    yield Exhibit("ranking", ranking)
    yield Exhibit("closest-tiles", closest_tiles)
    yield from pair_exhibits(result)
    yield from paper_exhibits(result)


def ranking(result: Result, *, ax: "Axes | None" = None) -> "Figure":
    """The candidates by their distance from the city, with 95% intervals.

    Args:
        result: Of `similar`. At most 40 candidates are drawn, of those that have an interval.
        ax: The axes to draw in. By default a new figure is made.

    Returns:
        The new figure, or that of `ax`.

    Examples:
        >>> result = sd.similar("sample:auckland", ["sample:bucaramanga", "sample:liege"])
        >>> sd.figures.ranking(result).savefig("ranking.pdf")
    """
    RANKING.require(result)
    measured = min(ranked(result)["city"].isin(result.labels).sum(), _MOST_IN_FIGURE)
    return chart_figure(*_order(result, measured, least=0), ax=ax)


def closest_tiles(result: Result, count: int = 6, *, ax: "Axes | None" = None) -> "Figure":
    """Tiles of the city, from dense to sparse, each beside its closest tile elsewhere.

    Args:
        result: Of `similar`. A search of the atlas keeps only the best match, of up to twelve
            tiles. A tile without streets shows its pattern and figures.
        count: How many tiles of the city to show.
        ax: The axes to draw in. By default a new figure is made.

    Returns:
        The new figure, or that of `ax`.

    Examples:
        >>> result = sd.similar("sample:auckland", ["sample:bucaramanga", "sample:liege"])
        >>> sd.figures.closest_tiles(result).savefig("closest-tiles.pdf")
    """
    CLOSEST_TILES.require(result)
    return map_figure(result, _tile_pairs(result, _closest_tiles(result), count), ax=ax)


REPORT = Report(title, findings, summary, exhibits, page, methods=methods)
