"""The tables of `fit`, plan by plan."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import shapely

from streetdiff.arrays import Array
from streetdiff.descriptions.properties import PROPERTIES
from streetdiff.results.schema import Schema
from streetdiff.sources.places.nearest import place_names
from streetdiff.studies.common.among_atlas import setting_unlike
from streetdiff.studies.common.match_views import part_inside, with_drawings
from streetdiff.studies.common.study import Study
from streetdiff.studies.fit import (
    MATCH_TILES,
    PLAN_CHECKS,
    PLAN_CONNECTIONS,
    PLAN_LINKS,
    PLAN_MATCHES,
    PLAN_PROPERTIES,
    PLAN_SHAPES,
    PLANS,
)
from streetdiff.studies.fit.connections import cleaned_round, long_detours, site_measures
from streetdiff.studies.fit.joining import NEAR_MISS_M, Joined, join
from streetdiff.studies.fit.limits import CHECK_COLUMNS, CHECKS, checked_figures
from streetdiff.studies.fit.links import LARGEST_SITE_HA, Link, best_links, obstacles_of
from streetdiff.studies.fit.matches import Match, matches_in_city, tile_match
from streetdiff.studies.fit.own_streets import commonest, own_measures, own_survey
from streetdiff.studies.fit.routes import Doors, Routes
from streetdiff.studies.fit.setting import Today, setting_of
from streetdiff.studies.fit.site import Site
from streetdiff.studies.fit.site_windows import SitePlaces, SiteSurvey, Window, centre_of
from streetdiff.studies.fit.standing import property_table
from streetdiff.studies.fit.streets import Streets

Tables = dict[Schema, pd.DataFrame]
_CONNECTIONS = (
    *("junctions", "dead_ends", "block_size_ha", "reach_km"),
    *("detour", "detour_out", "detour_across"),
)
_SHAPE_COLUMNS = {"part": "str", "among": "str", "rank": "Int64", "geometry": object}
_SHOWN_ROUND_M = 500
_DOUBTS = {
    "near_misses": (
        f"Some dead ends lie within {NEAR_MISS_M:.0f} m of an existing street.",
        "To join one, draw it to the centreline.",
    ),
    "taken_as_bridges": (
        "Streets that cross a road of limited access count as bridges.",
        "To join one, end it on that road.",
    ),
}


class Assessor:
    """Sets plans against the only city of a study.

    Attributes:
        setting: That city, as plans are set in it.
    """

    def __init__(self, study: Study, limits: Mapping[str, float], *, has_drawings: bool) -> None:
        self._study, self._limits, self._has_drawings = study, limits, has_drawings
        self._city = city = study.cities[0]
        atlas = study.atlas
        self._doubts: dict[str, list[str]] = {code: [] for code in _DOUBTS}
        self.setting = setting_of(city, atlas)
        any_tiles = replace(atlas.tiling, clean=city.tiling.clean)  # windows are the site's
        self._why_no_atlas = setting_unlike(atlas, any_tiles, city.facts.network)
        if self._why_no_atlas:
            study.note(
                "atlas_not_searched",
                "The atlas was not searched. {city} is unlike its cities: {cause}.",
                city=city.label,
                cause=self._why_no_atlas,
            )

    def tables_of(self, label: str, site: Site, today: Today) -> Tables:
        """The rows of one plan, without its label. Its `site` is on the setting's map."""
        city, window = self._city, Window.like(today.ground)
        joined = join(site, today.streets, today.reach_m)
        cleaned = cleaned_round(joined.after, today.ground, city.tiling.clean, site.plane)
        own = own_survey(site, joined, cleaned, city.tiling.clean, self._study.atlas.description)
        self._keep_doubts(label, site, joined)
        built, links = self._connections(label, site, joined, cleaned, today)
        row, properties, matches, match_tiles = self._likeness(site, own, today, window)
        row |= {
            "detour": built["detour"],
            "area_ha": site.area_ha,
            "ground_ha": today.ground.area / 1e4,
            "has_outline": site.is_drawn,
            "street_km": site.streets.length / 1000,
            "replaced_km": shapely.length(joined.replaced).sum() / 1000,
            "cut_off_km": joined.cut_off_m / 1000,
            "joins": int(built["ways_in"]),
        }
        centres = [site.centre, *(match.centre for found in matches.values() for match in found)]
        here, *there = _located(np.array(centres))
        usual = {} if len(self._limits) == len(CHECKS) else self.setting.usual_limits(window)
        connections = [(name, today.measures[name], built[name]) for name in _CONNECTIONS]
        tables = {
            PLANS: pd.DataFrame([row | here]),
            PLAN_CHECKS: _typed_table(
                list(checked_figures(today.measures, built, self._limits, usual)), CHECK_COLUMNS
            ),
            PLAN_LINKS: _link_table(links, built),
            PLAN_PROPERTIES: properties,
            PLAN_CONNECTIONS: pd.DataFrame(connections, columns=["measure", "before", "after"]),
            PLAN_MATCHES: _match_table(matches, there),
            PLAN_SHAPES: _typed_table(list(_shapes(site, joined, links, matches)), _SHAPE_COLUMNS),
        }
        return tables | (
            {MATCH_TILES: pd.concat(match_tiles, ignore_index=True)} if match_tiles else {}
        )

    def note_doubts(self) -> None:
        """Of the plans so far. Each matter gets one note, however many plans it is about."""
        for code, (statement, remedy) in _DOUBTS.items():
            if found := self._doubts[code]:
                self._study.note(code, f"{statement} {{found}}.", remedy, found=". ".join(found))

    def _keep_doubts(self, label: str, site: Site, joined: Joined) -> None:
        for code, points in zip(_DOUBTS, (joined.near_misses, joined.bridged), strict=True):
            if len(points):
                lon, lat = site.plane.to_degrees(points)[0]
                self._doubts[code].append(f"{label} has {len(points)}, as at {lat:.5f},{lon:.5f}")

    def _connections(
        self, label: str, site: Site, joined: Joined, cleaned: Streets, today: Today
    ) -> tuple[dict[str, float], list[Link]]:
        """The measures with the plan built, and the links that would help it."""
        after, ground = joined.after, today.ground
        routes = Routes(Doors(after.on_foot, ground), today.trips)
        built = site_measures(after, cleaned, ground, routes.walked)
        built |= long_detours(after.on_foot, ground, today.gates)
        if ground.area / 1e4 <= LARGEST_SITE_HA:
            obstacles = obstacles_of(joined, site.outline)
            return built, best_links(routes, obstacles, site.outline, today.reach_m)
        self._study.note(
            "no_links",
            "{label}: Links are sought only on sites of up to {most_ha} ha.",
            "Give its neighbourhoods as plans of their own.",
            label=label,
            most_ha=LARGEST_SITE_HA,
        )
        return built, []

    def _likeness(
        self, site: Site, own: SiteSurvey, today: Today, window: Window
    ) -> tuple[dict[str, Any], pd.DataFrame, dict[str, list[Match]], list[pd.DataFrame]]:
        """Its columns of the table "fit", its properties, its matches and the tiles round those."""
        setting, ground = self.setting, today.ground
        plan = own.describe(site.outline, centre_of(site.outline))
        near, measures_near = setting.round_site(window, ground)
        references = {"surroundings": near, "city": (far := setting.in_city(window))}
        row: dict[str, Any] = {}
        is_apart, properties = {}, []
        is_count = np.array(list(PROPERTIES)) == "junction_count"
        to_the_site = np.where(is_count, site.outline.area / window.area_m2, 1)
        for name, reference in references.items():
            standing = reference.standing(plan, ground)
            as_it_is = (
                reference.standing(today.layout, ground).unlikeness if today.layout else np.nan
            )
            row |= {
                f"percentile_{name}": standing.percentile,
                f"unlikeness_{name}": standing.unlikeness,
                f"unlikeness_{name}_today": as_it_is,
                f"places_{name}": int(standing.is_apart.sum()),
                f"separate_places_{name}": standing.separate,
            }
            is_apart[name] = standing.is_apart
            properties.append(reference.places.properties[standing.is_apart] * to_the_site)
        at_home = matches_in_city(
            plan,
            far,
            is_apart["city"],
            site.outline,
            setting.cleaned,
            site.plane,
            self._city.label,
            setting.country,
        )
        in_atlas, match_tiles = self._in_atlas(plan)
        around = commonest(measures_near, is_apart["surroundings"])
        row |= {
            "surroundings_m": round(near.reach_m),
            **commonest(own_measures(own, site.outline, self._city.tiling.tile_size)),
            **{f"{name}_surroundings": value for name, value in around.items()},
            "is_unmatched": any(best.distance > far.usual_match for best in at_home[:1]),
        }
        table = property_table(plan.properties[0], *properties)
        return row, table, {"city": at_home, "atlas": in_atlas}, match_tiles

    def _in_atlas(self, plan: SitePlaces) -> tuple[list[Match], list[pd.DataFrame]]:
        """The closest tile of each of the first cities, and the tiles round those."""
        atlas, matches, tiles = self.setting.atlas_tiles, [], []
        found = [] if self._why_no_atlas else atlas.closest(plan)
        for rank, (entry, outline, distance) in enumerate(found, 1):
            city = atlas.entry(entry)
            tiles.append(atlas.tiles_round(entry, outline).assign(rank=rank))
            if self._has_drawings and rank == 1:
                (city,) = with_drawings(self._study, [part_inside(city, np.array(outline))])
            matches.append(tile_match(city, np.array(outline), distance))
        return matches, tiles


def _typed_table(rows: list[tuple[Any, ...]], kinds: Mapping[str, Any]) -> pd.DataFrame:
    """Its columns have these types, also where they are empty."""
    columns = {
        name: pd.Series([row[at] for row in rows], dtype=kind)
        for at, (name, kind) in enumerate(kinds.items())
    }
    return pd.DataFrame(columns)


def _located(centres: Array) -> list[dict[str, Any]]:
    return [
        {"place": place, "lat": lat, "lon": lon}
        for place, (lon, lat) in zip(place_names(centres), centres.round(5).tolist(), strict=True)
    ]


def _link_table(links: list[Link], built: Mapping[str, float]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "rank": np.arange(len(links)) + 1,
            "length_m": np.array([link.line.length for link in links]),
            "detour_before": built["detour"],
            "detour_after": np.array([link.detour for link in links]),
            "reach_km_before": built["reach_km"],
            "reach_km_after": np.array([link.reach_km for link in links]),
        }
    )


def _match_table(matches: Mapping[str, list[Match]], places: list[dict[str, Any]]) -> pd.DataFrame:
    rows = [
        (among, rank, match.city, match.country, *where.values(), match.distance)
        for (among, rank, match), where in zip(_ranked(matches), places, strict=True)
    ]
    kinds = {"among": "str", "rank": int, "city": "str", "country": "str", "place": "str"}
    return _typed_table(rows, kinds | dict.fromkeys(("lat", "lon", "distance"), float))


def _ranked(matches: Mapping[str, list[Match]]) -> Iterator[tuple[str, int, Match]]:
    for among, found in matches.items():
        for rank, match in enumerate(found, 1):
            yield among, rank, match


def _shapes(
    site: Site, joined: Joined, links: list[Link], matches: Mapping[str, list[Match]]
) -> Iterator[tuple[Any, ...]]:
    """A row for each thing to draw, with all its lines as one shape."""

    def row(part: str, lines: Any, among: str | None = None, rank: int | None = None) -> Any:
        whole = shapely.multilinestrings(shapely.get_parts(lines)) or shapely.MultiLineString()
        whole = whole if among else shapely.transform(whole, site.plane.to_degrees)
        return part, among, rank, whole.wkb

    after = joined.after
    view = site.outline.centroid.buffer(
        np.ptp(shapely.get_coordinates(site.outline), axis=0).max() / 2 + _SHOWN_ROUND_M
    )
    existing = after.paths.take(~after.is_new & after.is_near(view, 0)).lines()
    yield row("outline", site.outline.boundary)
    yield row("streets", site.streets)
    yield row("replaced", joined.replaced)
    yield row("existing", shapely.clip_by_rect(existing, *view.bounds))
    for rank, link in enumerate(links, 1):
        yield row("link", link.line, rank=rank)
    for among, rank, match in _ranked(matches):
        yield row("match_outline", match.outline.boundary, among, rank)
        yield row("match_streets", match.streets, among, rank)
