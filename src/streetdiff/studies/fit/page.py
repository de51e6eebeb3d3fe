"""The page of `fit`: each plan in its surroundings, and beside its matches."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import shapely

from streetdiff.arrays import Array
from streetdiff.descriptions.properties import PROPERTIES
from streetdiff.geometry.earth import offset_m
from streetdiff.report.blocks import Block, Exhibit, Page, Report, Section, Sentences
from streetdiff.report.charts import Axis, Range, Ranges
from streetdiff.report.colours import BLUE, GOLD, GREEN, GREY, ORANGE, PINK
from streetdiff.report.exhibits import map_figure
from streetdiff.report.maps import Areas, Lines, Map, SideBySide
from streetdiff.report.places import (
    MISMATCH,
    POSITION,
    coordinates,
    in_city,
    in_words,
    map_link,
    square_round,
    tiles_map,
    with_links,
)
from streetdiff.report.tables import Column, Table
from streetdiff.report.wording import MISSING, capitalised
from streetdiff.results.result import Result, method_of
from streetdiff.results.schema import TILES
from streetdiff.studies.fit import (
    MATCH_TILES,
    PLAN_CHECKS,
    PLAN_CONNECTIONS,
    PLAN_MATCHES,
    PLAN_PROPERTIES,
    PLAN_SHAPES,
    PLANS,
)
from streetdiff.studies.fit.comparison import lead
from streetdiff.studies.fit.findings import (
    CONNECTIONS,
    TITLES,
    UNUSUAL,
    findings,
    likeness,
    percentile_text,
    rows_of,
    shown,
    state,
    title,
)
from streetdiff.studies.fit.ranks import LEVEL_DETOUR, LEVEL_UNLIKENESS
from streetdiff.studies.fit.scorecard import link_table, ranking, scorecard
from streetdiff.tiles.grid import OUTLINE

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_UNFOLDED = 3
_LINK_COLOURS = (GREEN, PINK, GOLD)
_TILE = "The matching tile"
_AROUND_M = 250  # of surroundings in view
TERMS = MISMATCH | {
    "detour": "A walk of 200 to 400 m from the site, over its straight line. 1 is direct.",
    "reach": "The length of street within a walk of 800 m from a point of the site.",
    "rank": "1 is the best connected, or the most like its surroundings. Level plans share one.",
    "unlikeness": "How unlike the places round it a layout is. The middling one has 1.",
    "percentile": (
        "The share of existing places of the plan's size and shape, out of 100, that are more "
        "usual than the plan."
    ),
}


_JOINING = (
    "Each plan took the place of the streets more than 20 m inside its site, but for those that it "
    "draws again and roads of limited access. Its own streets were cleaned like the city's and "
    "described. A rectangle of about the site's size and shape was laid on a lattice over the "
    "built-up parts of the city."
)
_RANKING = (
    "Its unlikeness is its score over the median place's. All plans of a site were given the same "
    "walks, between points of ground 200 to 400 m apart, by the nearest streets and never along a "
    "motorway. The detour is the harmonic mean of route over straight line. Detours within "
    f"{LEVEL_DETOUR:.0%} of each other are level, and so are unlikenesses within "
    f"{LEVEL_UNLIKENESS:.0%}. These margins allow for the drawing, and are no statistical test."
)


def page(result: Result) -> Page:
    plans = list(PLANS.of(result).itertuples())
    links, ranks = link_table(result), ranking(result)
    figures: list[Block] = [ranks, *_standings(result, plans), _built(result)]
    sections = [
        Section("What would help", [links] if len(links.rows) else []),
        Section("Side by side" if plans[1:] else "Its figures", figures),
    ]
    for plan in plans:
        words = [Sentences(list(likeness(result, plan)))] if plans[1:] else []
        tables = [_connections(result, plan), _properties(result, plan)]
        blocks: list[Block] = [*words, *_beside(result, plan, ["city"]), *tables]
        sections.append(Section(f"{plan.plan} in detail", blocks, len(plans) > _MOST_UNFOLDED))
    sections.append(Section("All the matches in the city", [_match_table(result, "city")], True))
    abroad: list[Block] = [one for plan in plans for one in _beside(result, plan, ["atlas"])]
    sections.append(
        Section("Matches in other cities", [*abroad, _match_table(result, "atlas")], True)
    )
    maps, card = _answer(result, plans), scorecard(result)
    matches = replace(ranks.only("plan", "match"), title="What each is like")
    brief: list[Block] = [maps, replace(card, caption=""), matches]  # a finding has that caption
    return Page([maps, card], sections, brief=brief, terms=TERMS, is_memo=True)


def methods(result: Result) -> Iterator[str]:
    yield method_of(result, "plan", _JOINING)
    yield (
        "The plan and each such place were scored by the mean distance of their descriptions to "
        "the closest 5% of the places that do not overlap them, over the root of that to the 10 "
        "closest of a fixed sample of the atlas's tiles. A plan's percentile is the share of "
        f"places with a lower score, and over {UNUSUAL} it is said to stand out."
    )
    if PLAN_CHECKS.is_in(result):
        yield _RANKING
    yield (
        "The detours to the surroundings and across the site are medians of the shortest route "
        "over the straight line, in both directions."
    )


def _answer(result: Result, plans: list[Any]) -> SideBySide:
    """The plans of one site are shown in one view, after the site as it is."""
    is_one_site = PLANS.of(result)["site"].nunique() <= 1
    maps = [_in_place(result, plan, _AROUND_M) for plan in plans]
    title = f"{'Each plan' if plans[1:] else plans[0].plan} in its surroundings"
    if not is_one_site or not PLAN_CHECKS.is_in(result):
        return SideBySide(title, maps, columns=3)
    outlines = _shapes(PLAN_SHAPES.of(result), "outline")
    view, where = _view(outlines, plans[0], _AROUND_M), maps[0].caption
    as_it_is = [
        replace(one, label="", colour=GREY, width_px=1)
        for one in maps[0].lines
        if one.colour in (GREY, ORANGE)
    ]
    has_own_streets = maps[0].lines[0].colour == GREY
    ground = Areas("The site", np.array([shapely.union_all(shapely.build_area(outlines))]))
    today = replace(maps[0], title="Today", areas=[ground], lines=as_it_is * has_own_streets)
    maps = [replace(one, view=view, caption="") for one in (today, *maps)]
    return SideBySide(title, maps, where, columns=4, moves_together=True)


def _shapes(rows: pd.DataFrame, part: str) -> Array:
    shapes: Array = shapely.from_wkb(rows["geometry"][rows["part"] == part].to_numpy(object))
    return shapes[np.flatnonzero(~shapely.is_empty(shapes))]


def _view(outline: Array, place: Any, margin_m: float) -> list[float]:
    offsets_m = offset_m(shapely.get_coordinates(outline), np.array([place.lon, place.lat]))
    return square_round(place.lon, place.lat, 2 * (np.abs(offsets_m).max() + margin_m))


def _in_place(result: Result, plan: Any, margin_m: float) -> Map:
    shapes = rows_of(result, PLAN_SHAPES, plan)
    outline = _shapes(shapes, "outline")
    links = _shapes(shapes, "link")
    lines = [
        Lines("Streets that it replaces", _shapes(shapes, "replaced"), ORANGE, 1.2),
        Lines("The plan's streets", _shapes(shapes, "streets"), BLUE, 2),
        *(Lines(f"Link {n + 1}", links[[n]], _LINK_COLOURS[n], 4) for n in range(len(links))),
    ]
    tiles = shapely.box(*TILES.of(result)[OUTLINE].to_numpy(float).T)
    if not shapely.intersects_xy(tiles, plan.lon, plan.lat).any():
        # The city's streets as mapped stop at the edge of its area.
        lines.insert(0, Lines("", _shapes(shapes, "existing"), GREY, 1))
    return Map(
        plan.plan,
        [result.record.subject],
        tiles=pd.DataFrame(),
        lines=[layer for layer in lines if np.size(layer.shapes)],
        areas=[Areas("The site", shapely.build_area(outline))],
        view=_view(outline, plan, margin_m),
        caption=f"{capitalised(plan.place)}, at {coordinates(plan.lon, plan.lat)}.",
    )


def _standings(result: Result, plans: list[Any]) -> list[Block]:
    among = {
        "surroundings": ("in its surroundings", BLUE),
        "city": (f"in {result.record.subject}", GREEN),
    }
    rows = [
        Range(f"{plan.plan}, {where}", percentile, percentile_text(percentile), colour=colour)
        for plan in plans
        for name, (where, colour) in among.items()
        if not np.isnan(percentile := getattr(plan, f"percentile_{name}"))
    ]
    caption = (
        f"0 is the most usual. Past the dashed line at {UNUSUAL}, a plan stands out, as one "
        "existing place in ten does. That says nothing of how good it is."
    )
    axis = Axis("Percentile", [0, 25, 50, 75, 100])
    return [Ranges("How unusual", rows, axis, caption, UNUSUAL)] if rows else []


def _built(result: Result) -> Table:
    columns = [
        Column("plan", "Plan"),
        Column("area_ha", "Site (ha)", "{:,.0f}"),
        Column("ground_ha", "Measured on (ha)", "{:,.0f}"),
        Column("street_km", "Streets (km)", "{:,.1f}"),
        Column("replaced_km", "Streets replaced (km)", "{:,.1f}"),
        Column("cut_off_km", "Streets cut off (km)", "{:,.1f}"),
        Column("joins", "Joins to existing streets"),
    ]
    return Table("What is built", PLANS.of(result), columns)


def _properties(result: Result, plan: Any) -> Table:
    rows = rows_of(result, PLAN_PROPERTIES, plan)

    def texts(column: str) -> pd.Series:
        return pd.Series(map(shown, rows["property"], rows[column]), rows.index)

    span = texts("surroundings_low") + " to " + texts("surroundings_high")
    units = {
        name: f", as a share{one.unit}" for name, one in PROPERTIES.items() if one.suffix == "%"
    }
    units["junction_count"] = " inside the outline"
    rows = rows.assign(
        what=[capitalised(TITLES[name]) + units.get(name, "") for name in rows["property"]],
        own=texts("value"),
        around=(texts("surroundings") + " (" + span + ")").where(rows["surroundings"].notna()),
        city=texts("whole_city").where(rows["whole_city"].notna()),
    )
    ends = ("surroundings_low", "surroundings_high")
    columns = [
        Column("what", "What"),
        Column("value", "The plan", shown="own"),
        Column("surroundings", "Its surroundings", interval=ends, shown="around"),
        Column("whole_city", "The city", shown="city"),
    ]
    caption = (
        "What differs most comes first. The surroundings and the city are the median place of the "
        "plan's size and shape. Nine in ten of the places round it lie in the bracketed range."
    )
    return Table(f"The streets of {plan.plan}, and those that are there", rows, columns, caption)


def _connections(result: Result, plan: Any) -> Table:
    rows = rows_of(result, PLAN_CONNECTIONS, plan)
    rows = rows.assign(
        what=[CONNECTIONS[name][0] for name in rows["measure"]],
        today=list(map(state, rows["measure"], rows["before"])),
        built=list(map(state, rows["measure"], rows["after"])),
    )
    columns = [
        Column("what", "What"),
        Column("before", "Today", shown="today"),
        Column("after", "With the plan", shown="built"),
    ]
    has_gaps = bool(rows[["before", "after"]].isna().any(axis=None))
    caption = f"“{MISSING}” means that there is nothing to measure." * has_gaps
    return Table(f"What {plan.plan} does to connections", rows, columns, caption)


def _beside(result: Result, plan: Any, among: list[str]) -> list[SideBySide]:
    """The plan beside its closest match in the city, the atlas or both."""
    shapes, matches = (rows_of(result, name, plan) for name in (PLAN_SHAPES, PLAN_MATCHES))
    maps, has_tiles = [], MATCH_TILES.is_in(result) and "atlas" in among
    for match in matches[(matches["rank"] == 1) & matches["among"].isin(among)].itertuples():
        own = shapes[(shapes["among"] == match.among) & (shapes["rank"] == 1)]
        outline, is_at_home = _shapes(own, "match_outline"), match.among == "city"
        doubt = " It is not a close match." * bool(is_at_home and plan.is_unmatched)
        heading = f"The closest in {match.city if is_at_home else 'the atlas'}"
        place = in_city(match.place, match.city, match.country)
        where = (
            f"{place}, at {coordinates(match.lon, match.lat)}. "
            f"Its mismatch is {match.distance:.2f}.{doubt}"
        )
        streets, is_tile = _shapes(own, "match_streets"), not is_at_home and has_tiles
        if is_tile:
            tiles = rows_of(result, MATCH_TILES, plan).query("rank == 1")
            if not len(streets):
                shown = tiles_map(heading, tiles, where, _TILE)
                maps.append(replace(shown, view=_view(outline, match, 200)))
                continue
            where += f" {in_words(tiles[tiles['is_match']])}"
        edge = shapely.build_area(outline)
        maps.append(
            Map(
                heading,
                [match.city] if is_at_home else [],
                tiles=pd.DataFrame(),
                streets=None if is_at_home else pd.DataFrame({"geometry": streets}),
                areas=[Areas(_TILE, edge, ORANGE) if is_tile else Areas("The site", edge)],
                view=_view(outline, match, 50),
                caption=where,
                link=map_link(match.lon, match.lat),
            )
        )
    title = f"{plan.plan} beside what is most like it{' elsewhere' * ('city' not in among)}"
    caption = "At one scale."
    if has_tiles:
        caption += " The atlas's match is a whole tile, whose mismatch is on another footing."
    maps = [_in_place(result, plan, 50), *maps]
    return [SideBySide(title, maps, caption, columns=3)] if len(maps) > 1 else []


def _match_table(result: Result, among: str) -> Table:
    matches = PLAN_MATCHES.of(result)
    columns = [
        Column("plan", "Plan"),
        Column("city", "City"),
        Column("country", "Country"),
        Column("place", "Place", link="link"),
        *POSITION,
        Column("distance", "Mismatch"),
    ]
    title = f"The closest places in {'the city' if among == 'city' else 'the atlas'}"
    return Table(title, with_links(matches[matches["among"] == among]), columns)


def summary(result: Result) -> Iterator[Table]:
    yield from (scorecard(result), ranking(result), link_table(result))
    for plan in PLANS.of(result).itertuples():
        yield from (_properties(result, plan), _connections(result, plan))


def exhibits(result: Result) -> Iterator[Exhibit]:
    yield Exhibit("plans", plan_map)


def plan_map(result: Result) -> "Figure":
    """A row for each plan: in its surroundings, and its closest matches in the city and the atlas.

    Args:
        result: Of `fit`.

    Returns:
        A new figure.

    Examples:
        >>> city = sd.load("sample:auckland")
        >>> plan = city.network.to_geopandas().clip((174.735, -36.89, 174.745, -36.88))
        >>> sd.figures.plan_map(sd.fit(plan, city)).savefig("plan-map.pdf")
    """
    PLANS.require(result)
    rows: list[Map | SideBySide] = []
    for plan in PLANS.of(result).itertuples():
        rows += _beside(result, plan, ["city", "atlas"]) or [_in_place(result, plan, _AROUND_M)]
    return map_figure(result, *rows)


REPORT = Report(title, findings, summary, exhibits, page, lead, methods)
