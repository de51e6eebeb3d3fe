"""The page of `similar`: the city beside its matches, and its neighbourhoods beside theirs."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import shapely

from streetdiff.cities.city import OUTLINE, ground_of
from streetdiff.geometry.earth import great_circle_m, middle
from streetdiff.inference.likeness import on_common_ground
from streetdiff.patterns.rules import FRINGE
from streetdiff.report import pair_blocks, pattern_blocks
from streetdiff.report.blocks import Block, Page, PairExplorer, Section
from streetdiff.report.charts import Axis, Range, Ranges
from streetdiff.report.colours import BLUE, ORANGE
from streetdiff.report.maps import Areas, Map, SideBySide
from streetdiff.report.pairs import lacks_drawing, whole_range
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
from streetdiff.report.wording import DISTANCE, MISSING, RATE, capitalised, form_of, spanning
from streetdiff.results.result import Result
from streetdiff.sources.places.countries import country_name
from streetdiff.sources.places.nearest import place_names
from streetdiff.tiles.grid import centres_of

_MATCHES, _MOST_RANKED, _BRIEF_RANKED = 3, 10, 5
_TILES_SHOWN, _DISTRICTS_SHOWN = 4, 8
_RANKS, _DISTANCE_ENDS = ("rank_low", "rank_high"), ("distance_low", "distance_high")
_SQUARE_TILES = 3  # along the side of a neighbourhood


def page(result: Result) -> Page:
    tiles, neighbourhoods = _closest_tiles(result), _neighbourhoods(result)
    figures = [
        _ranking_table(result),
        pair_blocks.pairs_table(),
        _neighbourhood_table(neighbourhoods),
        _tile_table(tiles),
    ]
    pairs = [*_district_pairs(result, neighbourhoods), _tile_pairs(result, tiles)]
    sections = [
        Section("A neighbourhood beside its match", pairs),
        Section("How each match differs", [PairExplorer()]),
        Section("What each is made of", pattern_blocks.mix_chart(result)),
        Section("Do the models agree?", pair_blocks.models_blocks(result)),
        Section("All the figures", figures, is_folded=True),
    ]
    maps = _beside_its_matches(result)
    brief = [maps, *_order(result, _BRIEF_RANKED)]
    return Page([maps, *_order(result, _MOST_RANKED)], sections, brief=brief, terms=MISMATCH)


def methods(result: Result) -> Iterator[str]:
    ranking = result.tables["ranking"]
    if "key" in ranking:
        yield (
            f"All {len(ranking):,} entries of the atlas were ranked by their distance from "
            f"{result.record.subject}, and the first {len(result.labels) - 1} were then measured "
            "in full."
        )
    else:
        yield f"The candidates were ranked by their {_measure(ranking)}."
    yield (
        "The mismatch of two tiles is the Euclidean distance between their descriptions, and that "
        "of two neighbourhoods is the one between their tiles' means."
    )


def ranked(result: Result) -> pd.DataFrame:
    """The candidates in order, without those on the city's own ground."""
    ranking = result.tables["ranking"]
    return ranking[~on_common_ground(ranking)]


def shown_tiles(result: Result) -> list[str]:
    """The city's tiles whose match in an atlas the result can show."""
    for table, column in (("match_tiles", "own_tile"), ("match_streets", "tile")):
        if table in result.tables:
            return list(result.tables[table][column].dropna().unique())
    return []


def _measure(ranking: pd.DataFrame) -> str:
    return "distance" if "distance" in ranking else "rate"


def _beside_its_matches(result: Result) -> SideBySide:
    subject, cities = result.record.subject, result.cities.set_index("city")
    matches = ranked(result)[ranked(result)["city"].isin(result.labels)].head(_MATCHES)
    countries = (
        matches.set_index("city").reindex(columns=["country"])["country"].dropna().map(country_name)
    )
    maps = [
        Map(
            label,
            [label],
            pattern_blocks.pattern_shades(result.rows_of("tiles", label)),
            caption=(f"{countries[label]}, " if label in countries else "")
            + coordinates(*cities.loc[label, ["lon", "lat"]]),
            link=map_link(cities["lon"][label], cities["lat"][label], CITY_ZOOM),
        )
        for label in [subject, *matches["city"]]
    ]
    which = "the closest candidate" + "s" * (len(maps) > 2)
    return SideBySide(f"{subject} beside {which}, at one scale", maps, columns=4)


def _order(result: Result, most: int) -> list[Block]:
    ranking, subject = ranked(result), result.record.subject
    measure = _measure(ranking)
    ends = ["distance_low", "distance_high"] if measure == "distance" else ["low", "high"]
    first = ranking.head(most)
    if len(first) < 2:
        return []
    figures = first[[measure, *ends]].to_numpy(float)
    rows = [
        Range(
            city,
            row[0],
            spanning(row, form_of(measure), ""),
            row[1],
            row[2],
            pair=(subject, city) if city in result.labels else None,
        )
        for city, row in zip(first["city"], figures.tolist(), strict=True)
    ]
    which = f"first {len(first)} of {len(ranking):,}" if len(ranking) > most else "candidates"
    axis = Axis.over(capitalised(measure), whole_range(pd.Series(figures.ravel()).clip(0), measure))
    caption = f"Further left is more like {subject}. Lines are 95% intervals."
    return [Ranges(f"The {which}, by their {measure}", rows, axis, caption)]


def _located(table: pd.DataFrame) -> pd.Series:
    """The places' names, which format 1 lacks."""
    if "place" in table:
        return table["place"]
    return pd.Series(place_names(table[["lon", "lat"]].to_numpy(float)), table.index)


def _closest_tiles(result: Result) -> pd.DataFrame:
    """Each of the city's tiles, as `own_...`, with its best match."""
    every = result.tables["tiles"]
    every = every.assign(
        **dict(zip(("lon", "lat"), centres_of(every[OUTLINE].to_numpy(float)).T, strict=True))
    )
    own = every[every["city"] == result.record.subject]
    own = own.assign(place=_located(own)).add_prefix("own_")
    best = result.tables["closest_tiles"].query("rank == 1")
    if "lon" not in best:
        centres = every.set_index(["city", "tile"])[["lon", "lat"]]
        best = best.join(centres, on=["city", "closest_tile"])
    return own.merge(best.assign(place=_located(best)), left_on="own_tile", right_on="tile")


def _neighbourhoods(result: Result) -> pd.DataFrame:
    table = result.tables.get("neighbourhoods", pd.DataFrame())
    if table.empty or "place" in table:
        return table
    # Format 1 named a square by its coordinates, and a district by its name.
    is_square = table["neighbourhood"].str.fullmatch(r"round [-\d.]+,[-\d.]+")
    return table.assign(neighbourhood=table["neighbourhood"].mask(is_square, _located(table)))


def _match_map(result: Result, match: Any, name: str, side_m: float, key: str) -> Map:
    """`key` is the column by which the streets of a match in the atlas are kept.

    A neighbourhood's own outline is not kept, so only a tile gets one.
    """
    mismatch = match.distance if key == "tile" else match.distance_not_a_rate
    where = (
        f"{in_city(name, match.city, getattr(match, 'country', None))}, at "
        f"{coordinates(match.lon, match.lat)}. The mismatch is {mismatch:.2f}."
    )
    streets = None
    if match.city not in result.labels or lacks_drawing(result, match.city):
        streets = _kept_for(result, "match_streets", key, getattr(match, key))
    tiles = _kept_for(result, "match_tiles", key.replace("tile", "own_tile"), getattr(match, key))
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


def _kept_for(result: Result, table: str, key: str, value: str) -> pd.DataFrame:
    rows = result.tables.get(table, pd.DataFrame({key: [], "geometry": []}))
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
        pattern_blocks.pattern_shades(result.rows_of("tiles", subject)) if has_patterns else (),
        tiles=None if has_patterns else pd.DataFrame(),
        areas=[Areas(edge, np.array([ground]), BLUE)],
        view=ground.bounds,
        caption=f"{where} {in_words(own)}" if "match_tiles" in result.tables else where,
    )


def _tile_pairs(result: Result, tiles: pd.DataFrame) -> SideBySide:
    subject, side_m = result.record.subject, result.record.options["tile_size"]
    if kept := shown_tiles(result):
        tiles = tiles[tiles["tile"].isin(kept)]
    else:  # as with the atlas's, the sparsest say little
        tiles = tiles.nlargest(int(np.ceil(0.7 * len(tiles))), "own_junction_count")
    if "own_pattern" in tiles and (tiles["own_pattern"] != FRINGE).any():
        tiles = tiles[tiles["own_pattern"] != FRINGE]
    tiles = tiles.sort_values("own_junction_count", ascending=False, kind="stable")
    rows = np.unique(np.linspace(0, len(tiles) - 1, _TILES_SHOWN).round().astype(int))
    of_subject, maps = result.rows_of("tiles", subject), []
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
    members = result.tables.get("district_tiles")
    maps = []
    for match in best.head(_DISTRICTS_SHOWN).itertuples():
        span_m = max(_SQUARE_TILES, np.sqrt(match.tiles)) * side_m
        found = _match_map(result, match, match.neighbourhood, span_m, "district")
        if members is None:  # format 1 kept no district's ground
            maps.append(replace(found, title=f"The match for {match.district}"))
            continue
        own = result.rows_of("tiles", subject).merge(members[members["district"] == match.district])
        centres = centres_of(own[OUTLINE].to_numpy(float))
        lon, lat = centres[great_circle_m(centres, middle(centres)).argmin()]
        where = f"In {subject}, at {coordinates(lon, lat)}."
        district = _own_map(result, match.district, own, "The district's edge", where, found)
        maps += [replace(district, view=square_round(lon, lat, span_m)), found]
    which = "Each district" if len(best) <= _DISTRICTS_SHOWN else "The first districts"
    title = f"{which} of {subject}, and the closest neighbourhood found elsewhere"
    caption = "All at one scale." + " Zoom out to see a district whole." * (members is not None)
    return [SideBySide(title, maps, caption, columns=4 if len(maps) > 4 else 2)]


def _ranking_table(result: Result) -> Table:
    ranking = with_links(result.tables["ranking"], CITY_ZOOM)
    columns = [Column("city", "Place", link="link"), Column("country", "Country")]
    if "rank_low" in ranking:
        low, high = (ranking[end].astype("Int64").astype("string") for end in _RANKS)
        ranking = ranking.assign(ranks=low.where(low == high, low + " to " + high).fillna(MISSING))
        columns += [
            Column("rank_low", "Rank (1 is most alike)", None, _RANKS, "ranks"),
            Column("distance", "Distance (95% interval)", DISTANCE, _DISTANCE_ENDS),
        ]
    columns += [Column("rate", "Rate (95% interval)", RATE, ("low", "high"))]
    if on_common_ground(ranking).any():
        columns.append(Column("common_ground", "Ground in common", "{:.0%}"))
    caption = "Only the first have rates." * ("key" in ranking and bool(result.models))
    title = f"Every candidate against {result.record.subject}"
    return Table(title, ranking, [*columns, Column("tiles", "Tiles", "{:,.0f}")], caption)


def _where(name: str) -> list[Column]:
    return [
        Column("city", "Match's city"),
        Column("country", "Match's country"),
        Column(name, "Match's place", link="link"),
        Column("lat", "Match's latitude", "{:.3f}"),
        Column("lon", "Match's longitude", "{:.3f}"),
    ]


def _neighbourhood_table(neighbourhoods: pd.DataFrame) -> Table:
    columns = [Column("district", "District"), *_where("neighbourhood")]
    columns.append(Column("distance_not_a_rate", "Mismatch"))
    return Table("The closest neighbourhoods", with_links(neighbourhoods), columns)


def _tile_table(tiles: pd.DataFrame) -> Table:
    columns = [
        Column("own_place", "Tile"),
        Column("own_lat", "Latitude", "{:.3f}"),
        Column("own_lon", "Longitude", "{:.3f}"),
        *_where("place"),
        Column("distance", "Mismatch"),
    ]
    return Table("Each tile's closest match", with_links(tiles.sort_values("distance")), columns)
