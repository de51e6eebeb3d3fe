"""The tables of `fit`, plan by plan."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import shapely

from streetdiff.arrays import Array
from streetdiff.cities.city import City, cleaned_network, survey_of
from streetdiff.descriptions.closest import closest
from streetdiff.descriptions.survey import OF_GROUND, Survey
from streetdiff.descriptions.windows import window_radius_m
from streetdiff.errors import InputError
from streetdiff.geometry.earth import Plane, great_circle_m
from streetdiff.network.container import Network
from streetdiff.patterns.rules import grain_of, pattern_of
from streetdiff.results.schema import Schema
from streetdiff.sources.places.nearest import place_names
from streetdiff.studies.common.among_atlas import setting_unlike
from streetdiff.studies.common.match_views import (
    country_of,
    part_inside,
    streets_inside,
    tiles_round,
    with_drawings,
)
from streetdiff.studies.common.study import Study
from streetdiff.studies.fit import (
    MATCH_TILES,
    PLAN_CONNECTIONS,
    PLAN_MATCHES,
    PLAN_PROPERTIES,
    PLAN_SHAPES,
    PLANS,
)
from streetdiff.studies.fit.connections import connections
from streetdiff.studies.fit.joining import NEAR_MISS_M, RIM_M, Joined, join
from streetdiff.studies.fit.site import Site, probes_in
from streetdiff.studies.fit.site_windows import LEAST_JUNCTIONS, SitePlaces, SiteSurvey, SiteWindow
from streetdiff.studies.fit.standing import (
    MATCHES,
    Match,
    best_matches,
    property_table,
    standings,
    world_points,
)
from streetdiff.tiles.grid import OUTLINE, centres_of

_SHORTLISTED_TILES = 200  # enough to span several cities
_MATCH_TYPES = {"among": "str", "rank": int, "city": "str", "country": "str", "place": "str"}

_LEAST_OWN_STREETS = 6


_MATCH_TYPES |= dict.fromkeys(("lat", "lon", "distance"), float)


class Assessor:
    """Sets plans against the only city of a study."""

    def __init__(self, study: Study, *, has_drawings: bool) -> None:
        self._study, self._has_drawings = study, has_drawings
        self._city, self._atlas = city, atlas = study.cities[0], study.atlas
        self._cleaned = cleaned_network(city)
        self._sites = SiteSurvey(survey_of(city), Plane(city.given_centres), atlas.description)
        self._world = world_points(city)
        any_tiles = replace(atlas.tiling, clean=city.tiling.clean)  # windows are the site's
        cause = setting_unlike(atlas, any_tiles, city.facts.network)
        if cause:
            study.note(
                "atlas_not_searched",
                "The atlas was not searched. {city} is unlike its cities: {cause}.",
                city=city.label,
                cause=cause,
            )
        self._atlas_tiles = (
            [] if cause else [batch.off(city.given_outlines) for batch in atlas.tile_places()]
        )

    def tables_of(self, label: str, site: Site) -> dict[Schema, pd.DataFrame]:
        city, sites, plane = self._city, self._sites, self._sites.plane
        joined = join(site, city.network, self._cleaned, city.tiling.clean)
        junctions = site.plane.to_metres(joined.after.junctions)
        if (count := shapely.contains_xy(site.outline, *junctions.T).sum()) < LEAST_JUNCTIONS:
            raise InputError(
                f"Once joined and cleaned, it has {count} junctions and dead ends, which is too "
                "few to judge. Draw all its streets, as centrelines."
            )
        if count := len(joined.near_misses):
            lon, lat = site.plane.to_degrees(joined.near_misses)[0]
            self._study.note(
                "near_misses",
                "{label}: Streets that stop within {near_miss_m:.0f} m of an existing street, "
                "but too far from it to join, count as dead ends. It has {count}, such as at "
                "{lat:.5f},{lon:.5f}.",
                "If they should join, draw them to its centreline.",
                label=label,
                near_miss_m=NEAR_MISS_M,
                count=count,
                lat=lat,
                lon=lon,
            )
        outline = shapely.transform(
            site.outline, lambda points: plane.to_metres(site.plane.to_degrees(points))
        )
        window, centre_m = SiteWindow(outline), shapely.get_coordinates(outline.centroid)
        plan = SiteSurvey(Survey(joined.after), plane, self._atlas.description).describe(
            window, centre_m
        )
        near, far, reach_m = standings(plan, window, city, sites, self._world)
        around = plane.to_degrees(near.places.centres_m)
        at_home = best_matches(plan, far.places, window, sites, city.label)
        in_atlas, match_tiles = self._in_atlas(plan)
        matches = {
            "city": [replace(match, country=country_of(city)) for match in at_home],
            "atlas": in_atlas,
        }
        row = {
            "percentile_surroundings": near.percentile,
            "percentile_city": far.percentile,
            "places_surroundings": len(near.places),
            "places_city": len(far.places),
            "separate_places_surroundings": near.separate,
            "separate_places_city": far.separate,
            "surroundings_m": round(reach_m),
            **character(site, joined.after, self._cleaned, around, city.tiling.tile_size),
            "area_ha": site.area_ha,
            "has_outline": site.is_drawn,
            "street_km": shapely.length(joined.lines).sum() / 1000,
            "replaced_km": shapely.length(joined.replaced).sum() / 1000,
            "joins": joined.joins,
            "is_unmatched": any(best.distance > far.usual_match for best in matches["city"][:1]),
            **_located(site.centre),
        }
        tables = {
            PLANS: pd.DataFrame([row]),
            PLAN_PROPERTIES: property_table(plan, near.places, far.places),
            PLAN_CONNECTIONS: connections(site, joined),
            PLAN_MATCHES: _match_table(matches),
            PLAN_SHAPES: pd.DataFrame(_shapes(site, joined, matches)).astype(
                {"among": "str", "rank": "Int64"}
            ),
        }
        tables |= {MATCH_TILES: pd.concat(match_tiles, ignore_index=True)} if match_tiles else {}
        for table in tables.values():
            table.insert(0, "plan", pd.Series(label, table.index, "str"))
        return tables

    def _in_atlas(self, plan: SitePlaces) -> tuple[list[Match], list[pd.DataFrame]]:
        """The closest tile of each of the first cities, and the tiles round those."""
        points = self._atlas.description.match_points(plan.descriptions)
        listed = closest(points, self._atlas_tiles, _SHORTLISTED_TILES)
        matches, tiles = [], []
        best = [] if listed.empty else listed.drop_duplicates("entry").head(MATCHES).itertuples()
        for rank, tile in enumerate(best, 1):
            city = self._atlas.city(tile.entry)
            outline = np.array([getattr(tile, side) for side in OUTLINE])
            tiles.append(tiles_round(city, outline).assign(rank=rank))
            if self._has_drawings and rank == 1:
                (city,) = with_drawings(self._study, [part_inside(city, outline)])
            matches.append(_tile_match(city, outline, tile.distance))
        return matches, tiles


def _tile_match(city: City, outline: Array, distance: float) -> Match:
    lines = streets_inside(city, outline[None])["line"] if city.networks else []
    centre, box = centres_of(outline[None])[0], shapely.box(*outline)
    return Match(city.label, centre, distance, box, np.array(lines, object), country_of(city))


def _located(centre: Array) -> dict[str, Any]:
    lon, lat = centre.round(5).tolist()
    return {"place": place_names(centre[None])[0], "lat": lat, "lon": lon}


def _match_table(matches: Mapping[str, list[Match]]) -> pd.DataFrame:
    rows = [
        {"among": among, "rank": rank, "city": match.city, "country": match.country}
        | {"distance": match.distance}
        | _located(match.centre)
        for among, found in matches.items()
        for rank, match in enumerate(found, 1)
    ]
    return pd.DataFrame(rows, columns=list(_MATCH_TYPES)).astype(_MATCH_TYPES)


def _shapes(
    site: Site, joined: Joined, matches: Mapping[str, list[Match]]
) -> Iterator[dict[str, Any]]:
    """A row for each thing to draw, with all its lines as one shape."""

    def row(part: str, lines: Any, among: str | None = None, rank: int | None = None) -> Any:
        whole = shapely.MultiLineString(list(shapely.get_parts(lines)))
        return {"part": part, "among": among, "rank": rank, "geometry": whole.wkb}

    own = {"outline": [site.outline.boundary], "streets": joined.lines, "replaced": joined.replaced}
    own["existing"] = joined.existing
    for part, lines in own.items():
        yield row(part, shapely.transform(np.array(lines, object), site.plane.to_degrees))
    for among, found in matches.items():
        for rank, match in enumerate(found, 1):
            yield row("match_outline", match.outline.boundary, among, rank)
            yield row("match_streets", match.streets, among, rank)


def character(
    site: Site, joined: Network, city: Network, around: Array, tile_size_m: float
) -> dict[str, object]:
    """The commonest in discs of the site's area, or a tile's at most. `around` is in degrees."""
    side_m = min(float(np.sqrt(site.outline.area)), tile_size_m)
    inner = site.outline.buffer(-0.8 * window_radius_m(side_m))
    centres_m = probes_in(site.outline, 1) if inner.is_empty else probes_in(inner, 16)
    found = _commonest(_own_measures(site, joined, site.plane.to_degrees(centres_m), side_m))
    near = dict.fromkeys(found, None) | {"pattern_share": np.nan}
    if len(around):
        reach_m = great_circle_m(around, site.centre).max() + side_m + tile_size_m
        local = city.within(great_circle_m(city.junctions, site.centre) < reach_m)
        near = _commonest(Survey(local).measure(around, side_m))
    return found | {f"{name}_surroundings": value for name, value in near.items()}


def _own_measures(site: Site, joined: Network, centres: Array, side_m: float) -> dict[str, Array]:
    """A disc reaches past a small site, so shapes are taken from the streets inside it alone."""
    measures = Survey(joined).measure(centres, side_m)
    core = site.outline.buffer(-RIM_M)
    own = joined.within(shapely.contains_xy(core, *site.plane.to_metres(joined.junctions).T))
    if len(own.ends) < _LEAST_OWN_STREETS:
        return measures
    return Survey(own).measure(centres, side_m) | {name: measures[name] for name in OF_GROUND}


def _commonest(measures: dict[str, Array]) -> dict[str, object]:
    patterns = pd.Series(pattern_of(measures)).value_counts(normalize=True)
    return {
        "pattern": patterns.index[0],
        "pattern_share": patterns.iloc[0],
        "grain": pd.Series(grain_of(measures)).value_counts().index[0],
    }
