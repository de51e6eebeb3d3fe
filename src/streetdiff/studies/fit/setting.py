"""A city as plans are set in it. What no edit of a plan changes is worked out once, and kept."""

from copy import copy
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from streetdiff import cache
from streetdiff.arrays import Array, digest
from streetdiff.atlases.reader import Atlas, open_atlas
from streetdiff.cities.city import City, cleaned_network, survey_of
from streetdiff.descriptions.survey import Measures
from streetdiff.geometry.earth import Plane
from streetdiff.network.access import WALK_M, motorways
from streetdiff.network.merge import CLUSTER_DIAMETER_M
from streetdiff.sources.places.nearest import nearest_places
from streetdiff.studies.common.draft import Draft
from streetdiff.studies.common.match_views import country_of
from streetdiff.studies.common.study import Study
from streetdiff.studies.fit.connections import (
    cleaned_round,
    gates_of,
    long_detours,
    site_measures,
)
from streetdiff.studies.fit.joining import CLEANED_REACH_M, REACH_M
from streetdiff.studies.fit.limits import CHECKS, limits_met_by
from streetdiff.studies.fit.matches import AtlasTiles
from streetdiff.studies.fit.routes import Doors, Routes, Trips
from streetdiff.studies.fit.site_windows import SitePlaces, SiteSurvey, Window, centre_of
from streetdiff.studies.fit.standing import (
    LEAST_PLACES,
    Reference,
    city_reference,
    surroundings,
    surroundings_step_m,
)
from streetdiff.studies.fit.streets import Streets

_MARGIN_M, _BOX_STEP_M = 1400, 200  # of streets round the site, for routes
_NEAR_M, _MAPPED_SHARE = 300.0, 0.95
_SCORED_PLACES, _PLACE_STARTS_ACROSS = 100, 5
_LEAST_SERVED = 0.5  # of the site. On a green field, today's walks would mean nothing
_KEPT = 4


@dataclass(frozen=True, eq=False)
class Today:
    """A site as it is, and what all its plans are measured on."""

    ground: shapely.Geometry
    streets: Streets
    reach_m: float  # within which a plan's end joins one of them
    trips: Trips
    gates: Array
    measures: dict[str, float]
    layout: SitePlaces | None  # its streets, described. None unless it is built up


class Setting:
    """Everything is on one flat map, in metres.

    Attributes:
        city: As it was first given. Its label may have changed since.
        plane: The map.
        sites: Lays windows over the cleaned streets.
        cleaned: Those streets.
        atlas_tiles: The other cities' tiles.
        country: The code of the city's.
    """

    def __init__(self, city: City, atlas: Atlas) -> None:
        self.city, self.plane = city, Plane(city.given_centres)
        self.sites = SiteSurvey(survey_of(city), self.plane, atlas.description)
        cleaned, mapped = cleaned_network(city), city.network
        self.cleaned = Streets.of(cleaned, self.plane, motorways(cleaned, mapped))
        self._mapped = Streets.of(mapped, self.plane, motorways(mapped)) if mapped else None
        self.atlas_tiles = AtlasTiles(atlas, city)
        self.country = country_of(city) or nearest_places(city.given_centres)["country"].mode()[0]
        kept = lru_cache(_KEPT)
        self.in_city, self.usual_limits = kept(self._in_city), kept(self._usual_limits)
        self._near, self._streets_in = kept(self._surroundings), kept(self._streets_in_box)
        self._today = kept(self._measured_today)
        self._draft: Draft | None = None

    def draft(self, study: Study) -> Draft:
        """With the tables that every result has of the city."""
        if self._draft is None or self._draft.study.cities != study.cities:
            self._draft = Draft(study)
        draft = copy(self._draft)
        draft.study = study
        draft.tables = {schema: rows.copy(deep=False) for schema, rows in draft.tables.items()}
        return draft

    def _in_city(self, window: Window) -> Reference:
        return city_reference(window, self.city, self.sites, self.atlas_tiles.world)

    def round_site(self, window: Window, ground: shapely.Geometry) -> tuple[Reference, Measures]:
        """The places round a site, and the measures that their patterns are named by."""
        step_m = surroundings_step_m(window)
        return self._near(window, *(np.rint(centre_of(ground)[0] / step_m) * step_m).tolist())

    def _surroundings(self, window: Window, x: float, y: float) -> tuple[Reference, Measures]:
        near = surroundings(window, np.array([x, y]), self.city, self.sites, self.atlas_tiles.world)
        centres = self.plane.to_degrees(near.places.centres_m)
        return near, self.sites.survey.measure(
            centres, min(window.side_m, self.city.tiling.tile_size)
        )

    def _usual_limits(self, window: Window) -> dict[str, float]:
        """What nine in ten of the city's places meet, by an even sample of them."""
        centres_m = self.in_city(window).places.centres_m
        if len(centres_m) < LEAST_PLACES:
            return {}
        count = min(len(centres_m), _SCORED_PLACES)
        centres_m = centres_m[np.linspace(0, len(centres_m) - 1, count).astype(np.int64)]

        def scored() -> dict[str, Array]:
            table = pd.DataFrame([self._place_measures(window.at(at)) for at in centres_m])
            return {name: table[name].to_numpy() for name in CHECKS}

        assert self.city.networks is not None
        key = cache.key_for("places", self.city.networks.file_name, window, digest(centres_m))
        return limits_met_by(pd.DataFrame(cache.fetch_or_compute("features", key, scored)))

    def _place_measures(self, ground: shapely.Geometry) -> dict[str, float]:
        streets = self.cleaned.around(ground, _MARGIN_M)
        doors = Doors(streets.around(ground, WALK_M).on_foot, ground)
        routes = Routes(doors, Trips.over(doors, _PLACE_STARTS_ACROSS), is_cleaned=True)
        return site_measures(streets, doors.streets, ground, routes.walked)

    def today(self, ground: shapely.Geometry, lines: Array) -> Today:
        """Of a site, with streets that reach round these lines of its plans too."""
        box = shapely.total_bounds([ground, *lines]) / _BOX_STEP_M
        box = np.append(np.floor(box[:2]), np.ceil(box[2:])) * _BOX_STEP_M
        return self._today(ground, shapely.box(*box))

    def _streets_in_box(self, box: shapely.Geometry) -> tuple[Streets, float]:
        """A plan joins the streets as mapped, or the cleaned ones where only those reach."""
        is_mapped = self._mapped is not None and _reaches(self._mapped, self.cleaned, box)
        near = (self._mapped if self._mapped and is_mapped else self.cleaned).around(box, _MARGIN_M)
        streets = Streets.chained(near.paths, near.kind, near.is_new, near.exits)
        return streets, REACH_M if is_mapped else CLEANED_REACH_M

    def _measured_today(self, ground: shapely.Geometry, box: shapely.Geometry) -> Today:
        streets, reach_m = self._streets_in(box)
        on_foot = streets.on_foot
        doors = Doors(on_foot, ground)
        trips, gates = Trips.over(doors), gates_of(on_foot, ground)
        is_served = doors.serves(trips.points[: trips.starts]).mean() >= _LEAST_SERVED
        cleaned = cleaned_round(streets, ground, self.city.tiling.clean, self.plane)
        measures = site_measures(
            streets, cleaned, ground, Routes(doors, trips).walked if is_served else None
        )
        measures |= long_detours(on_foot, ground, gates)
        centre_m = centre_of(ground)
        is_built = self.sites.is_built(ground, centre_m)[0]
        layout = self.sites.near(ground).describe(ground, centre_m) if is_built else None
        return Today(ground, streets, reach_m, trips, gates, measures, layout)


_kept: dict[str, Setting] = {}
kept_atlas = lru_cache(1)(open_atlas)  # for the packaged one, which never changes


def setting_of(city: City, atlas: Atlas) -> Setting:
    """That of the last city is kept, so that an edited plan is judged again quickly."""
    assert city.networks is not None
    key = cache.key_of(
        city.networks.file_name, digest(city.given_outlines), len(city.tiles), atlas.identity
    )
    if (setting := _kept.get(key)) is None:
        _kept.clear()
        setting = _kept[key] = Setting(city, atlas)
    return setting


def _reaches(mapped: Streets, cleaned: Streets, box: shapely.Geometry) -> bool:
    """The mapped network stops at the edge of the city's area, where new districts often lie."""
    ours, theirs = (
        streets.paths.points[streets.ends[streets.is_near(box, _NEAR_M)].ravel()]
        for streets in (mapped, cleaned)
    )
    is_found = KDTree(ours).query(theirs)[0] <= CLUSTER_DIAMETER_M
    return bool(is_found.sum() >= _MAPPED_SHARE * len(theirs))
