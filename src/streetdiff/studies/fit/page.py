"""The page of `fit`: each plan in its surroundings, and beside its matches."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import shapely

from streetdiff.arrays import Array
from streetdiff.descriptions.properties import PROPERTIES
from streetdiff.geometry.earth import offset_m
from streetdiff.report.blocks import Block, Exhibit, Page, Report, Section, Sentences
from streetdiff.report.charts import Axis, Range, Ranges
from streetdiff.report.colours import BLUE, GREEN, GREY, ORANGE, PURPLE
from streetdiff.report.exhibits import map_figure
from streetdiff.report.maps import Areas, Lines, Map, SideBySide
from streetdiff.report.places import (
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
from streetdiff.report.wording import MISSING, capitalised
from streetdiff.results.result import Result
from streetdiff.results.schema import TILES
from streetdiff.studies.fit import (
    MATCH_TILES,
    PLAN_CONNECTIONS,
    PLAN_MATCHES,
    PLAN_PROPERTIES,
    PLAN_SHAPES,
    PLANS,
)
from streetdiff.studies.fit.findings import (
    CONNECTIONS,
    TITLES,
    UNUSUAL,
    details,
    findings,
    lead,
    percentile_text,
    rows_of,
    shown,
    state,
    title,
)
from streetdiff.tiles.grid import OUTLINE

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_UNFOLDED, _MOST_IN_BRIEF = 3, 3
_TILE = "The matching tile"
_AROUND_M = 500  # of surroundings in view
_TERMS = MISMATCH | {
    "percentile": (
        "The share of existing places of the plan's size and shape, out of 100, that are more "
        "usual than the plan."
    ),
}


def page(result: Result) -> Page:
    plans = list(PLANS.of(result).itertuples())
    is_one = len(plans) == 1
    sections = [Section("Side by side", [] if is_one else _side_by_side(result))]
    for plan in plans:
        words = [] if is_one else [Sentences(list(details(result, plan)))]
        figures = [_properties(result, plan), _connections(result, plan)]
        blocks: list[Block] = [*words, *_matches(result, plan), *figures]
        sections.append(Section(f"{plan.plan} in detail", blocks, len(plans) > _MOST_UNFOLDED))
    sections.append(Section("All the matches", [_match_table(result)], is_folded=True))
    return Page(
        _answer(result, plans),
        sections,
        brief=_answer(result, plans[:_MOST_IN_BRIEF]),
        terms=_TERMS,
    )


def methods(result: Result) -> Iterator[str]:
    yield (
        "Each plan was joined to the network in place of the streets more than 20 m inside its "
        "site, and cleaned like the city. It was described in a window that is its site, and the "
        "same window was laid on a lattice over the built-up parts of the city."
    )
    yield (
        "The plan and each such place were scored by the mean distance of their descriptions to "
        "the closest 5% of the places that do not overlap them, over the root of that to the 10 "
        "closest of a fixed sample of the atlas's tiles. A plan's percentile is the share of "
        f"places with a lower score, and over {UNUSUAL} it is said to stand out."
    )
    yield "Detours are medians of the shortest route over the straight line, in both directions."


def _answer(result: Result, plans: list[Any]) -> list[Block]:
    maps = [_in_place(result, plan, _AROUND_M) for plan in plans]
    title = f"{plans[0].plan if len(plans) == 1 else 'Each plan'} in its surroundings"
    if len(plans) == 1:
        return [replace(maps[0], title=title), *_standings(result, plans)]
    columns = 2 if len(plans) in (2, 4) else 3
    return [SideBySide(title, maps, columns=columns), *_standings(result, plans)]


def _shapes(rows: pd.DataFrame, part: str) -> Array:
    shapes: Array = shapely.from_wkb(rows["geometry"][rows["part"] == part].to_numpy(object))
    return shapes[np.flatnonzero(~shapely.is_empty(shapes))]


def _view(outline: Array, place: Any, margin_m: float) -> list[float]:
    offsets_m = offset_m(shapely.get_coordinates(outline), np.array([place.lon, place.lat]))
    return square_round(place.lon, place.lat, 2 * (np.abs(offsets_m).max() + margin_m))


def _in_place(result: Result, plan: Any, margin_m: float) -> Map:
    shapes = rows_of(result, PLAN_SHAPES, plan)
    outline = _shapes(shapes, "outline")
    lines = [
        Lines("Streets that it replaces", _shapes(shapes, "replaced"), ORANGE, 2),
        Lines("The plan's streets", _shapes(shapes, "streets"), BLUE),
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
        areas=[Areas("The site", shapely.build_area(outline), PURPLE)],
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
        "existing place in ten does."
    )
    axis = Axis("Percentile", [0, 25, 50, 75, 100])
    return [Ranges("How unusual", rows, axis, caption, UNUSUAL)] if rows else []


def _side_by_side(result: Result) -> list[Table]:
    fit = PLANS.of(result)
    after = PLAN_CONNECTIONS.of(result).pivot(index="plan", columns="measure", values="after")
    figures = [
        Column("percentile_surroundings", "Percentile in its surroundings", percentile_text),
        Column("percentile_city", "Percentile in the city", percentile_text),
        Column("pattern", "Pattern"),
        Column("area_ha", "Site (ha)", "{:,.0f}"),
        Column("street_km", "Streets (km)", "{:,.1f}"),
        Column("replaced_km", "Streets replaced (km)", "{:,.1f}"),
        Column("joins", "Joins to existing streets"),
    ]
    connections = [
        Column(name, heading, partial(state, name))
        for name, (heading, _) in CONNECTIONS.items()
        if name in after
    ]
    plan = Column("plan", "Plan")
    return [
        Table("The plans", fit, [plan, *figures]),
        Table("Connections with each plan built", fit.join(after, on="plan"), [plan, *connections]),
    ]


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


def _matches(result: Result, plan: Any) -> list[SideBySide]:
    shapes, matches = (rows_of(result, name, plan) for name in (PLAN_SHAPES, PLAN_MATCHES))
    maps, has_tiles = [], MATCH_TILES.is_in(result)
    for match in matches[matches["rank"] == 1].itertuples():
        own = shapes[(shapes["among"] == match.among) & (shapes["rank"] == 1)]
        outline, is_at_home = _shapes(own, "match_outline"), match.among == "city"
        doubt = " It is not a close match." * bool(is_at_home and plan.is_unmatched)
        heading = f"The closest in {match.city if is_at_home else 'the atlas'}"
        country = None if is_at_home else match.country
        where = (
            f"{in_city(match.place, match.city, country)}, at {coordinates(match.lon, match.lat)}. "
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
                areas=[Areas(_TILE, edge, ORANGE) if is_tile else Areas("The site", edge, PURPLE)],
                view=_view(outline, match, 50),
                caption=where,
                link=map_link(match.lon, match.lat),
            )
        )
    title = f"{plan.plan} beside the existing places most like it"
    caption = "All at one scale."
    if has_tiles:
        caption += " The atlas's match is a whole tile, so the two mismatches are not comparable."
    maps = [_in_place(result, plan, 50), *maps]
    return [SideBySide(title, maps, caption, columns=3)] if len(maps) > 1 else []


def _match_table(result: Result) -> Table:
    matches = PLAN_MATCHES.of(result)
    among = matches["among"].map({"city": "The city", "atlas": "The atlas"})
    columns = [
        Column("plan", "Plan"),
        Column("among", "Found in"),
        Column("city", "City"),
        Column("country", "Country"),
        Column("place", "Place", link="link"),
        Column("lat", "Latitude", "{:.3f}"),
        Column("lon", "Longitude", "{:.3f}"),
        Column("distance", "Mismatch"),
    ]
    return Table(
        "The most similar existing places", with_links(matches).assign(among=among), columns
    )


def summary(result: Result) -> Iterator[Table]:
    yield _side_by_side(result)[0]
    for plan in PLANS.of(result).itertuples():
        yield from (_properties(result, plan), _connections(result, plan))
    yield _match_table(result).without("among")


def exhibits(result: Result) -> Iterator[Exhibit]:
    yield Exhibit("plans", plan_map)


def plan_map(result: Result) -> "Figure":
    """A row for each plan: in its surroundings, and its closest matches in the city and the atlas.

    Args:
        result: Of `fit`.

    Returns:
        A new figure.

    Example:
        >>> city = sd.load("sample:auckland")
        >>> plan = city.network.to_geopandas().clip((174.735, -36.89, 174.745, -36.88))
        >>> sd.figures.plan_map(sd.fit(plan, city)).savefig("plan-map.pdf")
    """
    PLANS.require(result)
    rows: list[Map | SideBySide] = []
    for plan in PLANS.of(result).itertuples():
        rows += _matches(result, plan) or [_in_place(result, plan, _AROUND_M)]
    return map_figure(result, *rows)


REPORT = Report(title, findings, summary, exhibits, page, lead, methods)
