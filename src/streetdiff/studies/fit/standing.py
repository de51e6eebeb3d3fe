"""How unusual a plan is among the places round it and in its city.

The plan and each place get the same score: the mean distance of its description to the closest 5%
of the places that do not overlap it, over the root of its mean distance to the 10 closest of a
fixed sample of the packaged atlas's tiles. The divisor keeps sparse places, which are far from
everything, from hiding a foreign layout. The unlikeness is the plan's score over the median
place's. The percentile is the share of places with a lower score. Over 90, the plan "stands out",
as one existing place in ten does. Under 10 places, there is neither.

Pattern and grain are the commonest in discs of the site's area, or of a tile's if that is less.

Places overlap, and the surroundings are few. Read a percentile there as a rough rank. Standing out
says nothing of how good a layout is. A small foreign layout often does not stand out. Patterns were
named for windows of 1 km², and are less sure on a small site.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import shapely

from streetdiff.arrays import Array, norm
from streetdiff.cities.city import City
from streetdiff.descriptions.closest import distances_between, mean_of_least
from streetdiff.descriptions.properties import PROPERTIES
from streetdiff.descriptions.windows import clearance
from streetdiff.inference.estimates import percentiles_of
from streetdiff.studies.fit.site_windows import SitePlaces, SiteSurvey, Window, lattice

_TIE = 1e-3  # a plan is drawn exactly, and the same layout on the map only nearly so

_LEAST_SCORE = 0.1  # only in a made-up town are places more alike

LEAST_PLACES = 10
_LEAST_REACH_M, _REACH_SIDES = 1500, 2.5  # of the surroundings, from the site's centre
_WIDENINGS = (1, 1.5, 2, 3, 4)  # of that reach, until it holds enough built-up places
_ENOUGH_PLACES = 30
_STEP_SIDES = 0.4  # between places
_MOST_PLACES = 1200  # over the city's tiles
_NEIGHBOURS = 0.05  # of the places: a plan is usual if it has so many close matches
_LEAST_NEIGHBOURS, _WORLD_NEIGHBOURS = 3, 10


@dataclass(frozen=True)
class Standing:
    """A layout among the places that do not overlap its site. Figures are NaN with too few."""

    is_apart: Array  # (places,) marks those
    percentile: float
    unlikeness: float  # its score over their median score
    separate: int  # about how many of them could be laid without overlap


@dataclass(frozen=True, eq=False)
class Reference:
    """Built-up places on a lattice, against which any layout of about their size is set.

    A layout and each place are scored alike, by the distance to their closest matches. A sparse or
    odd place is far from everything, at home and abroad. Dividing by the root of its distance to
    the world's closest tiles keeps such places from hiding a foreign layout.
    """

    places: SitePlaces
    window: Window
    step_m: float
    reach_m: float
    world: Array  # tiles of other cities, as points

    @cached_property
    def _overlaps(self) -> Array:
        return self.window.overlaps(self.places.centres_m[:, None] - self.places.centres_m)

    @cached_property
    def _scores(self) -> Array:
        return self._scored(self.places.points, self._overlaps)

    def _scored(self, points: Array, overlaps: Array) -> Array:
        distances = np.where(overlaps, np.inf, distances_between(points, self.places.points))
        count = max(_LEAST_NEIGHBOURS, round(_NEIGHBOURS * len(self.places)))
        abroad = mean_of_least(distances_between(points, self.world), _WORLD_NEIGHBOURS)
        scores: Array = mean_of_least(distances, count) / np.sqrt(abroad)
        return scores

    @cached_property
    def usual_match(self) -> float:
        """Nine in ten places have a match this close. NaN with too few."""
        if len(self.places) < LEAST_PLACES:
            return np.nan
        points = self.places.match_points
        closest = np.where(self._overlaps, np.inf, distances_between(points, points)).min(axis=1)
        closest = closest[np.isfinite(closest)]
        return float(np.quantile(closest, 0.9)) if len(closest) >= LEAST_PLACES else np.nan

    def standing(self, layout: SitePlaces, ground: shapely.Geometry) -> Standing:
        """Of a layout on this ground."""
        is_apart = ~self.window.lies_on(self.places.centres_m, ground)
        separate = int(np.ceil(is_apart.sum() * min(self.step_m / self.window.side_m, 1) ** 2))
        others = self._scores[is_apart] if is_apart.sum() >= LEAST_PLACES else np.zeros(0)
        if len(others := others[np.isfinite(others)]) < LEAST_PLACES:
            return Standing(is_apart, np.nan, np.nan, separate)
        score = self._scored(layout.points, ~is_apart)[0]
        percentile = float(percentiles_of(score, others, tie=_TIE))
        return Standing(
            is_apart, percentile, float(score / max(np.median(others), _LEAST_SCORE)), separate
        )


def city_reference(window: Window, city: City, sites: SiteSurvey, world: Array) -> Reference:
    """The places on the city's tiles."""
    tiles_m, size_m = sites.plane.to_metres(city.centres), city.tiling.tile_size
    step_m = max(_STEP_SIDES * window.side_m, size_m * np.sqrt(len(tiles_m) / _MOST_PLACES))
    centres_m = _built(window, lattice(step_m, tiles_m, size_m), sites)
    return Reference(
        sites.describe(window.at(np.zeros(2)), centres_m), window, step_m, np.inf, world
    )


def surroundings_step_m(window: Window) -> float:
    """Between the places round a site."""
    return max(_STEP_SIDES * window.side_m, _least_reach_m(window) / 12)


def _least_reach_m(window: Window) -> float:
    return max(_LEAST_REACH_M, _REACH_SIDES * window.side_m)


def surroundings(
    window: Window, centre_m: Array, city: City, sites: SiteSurvey, world: Array
) -> Reference:
    """The places near a point, on any of the ground that was given."""
    tiles_m, size_m = sites.plane.to_metres(city.given_centres), city.tiling.tile_size
    step_m = surroundings_step_m(window)
    for reach_m in _least_reach_m(window) * np.array(_WIDENINGS):  # a field has few neighbours
        centres_m = lattice(step_m, tiles_m[norm(tiles_m - centre_m) <= reach_m + size_m], size_m)
        centres_m = _built(window, centres_m[norm(centres_m - centre_m) <= reach_m], sites)
        if (~window.overlaps(centres_m - centre_m)).sum() >= _ENOUGH_PLACES:
            break
    places = sites.describe(window.at(np.zeros(2)), centres_m)
    return Reference(places, window, step_m, float(reach_m), world)


def _built(window: Window, centres_m: Array, sites: SiteSurvey) -> Array:
    """The centres of those that are built up, and clear of the data's edge."""
    is_used = sites.is_built(window.at(np.zeros(2)), centres_m)
    if len(edge := sites.survey.edge):
        is_used &= clearance(sites.plane.to_degrees(centres_m), edge, window.side_m) >= 1
    used: Array = centres_m[is_used]
    return used


def property_table(plan: Array, near: Array, city: Array) -> pd.DataFrame:
    """A row per property, in order of how far the plan departs from its surroundings.

    The plan's are (properties,), and the places' (places, properties).
    """
    rows = []
    for value, *of_places in zip(plan, near.T, city.T, strict=True):
        around, whole = (values[~np.isnan(values)] for values in of_places)
        spread = np.quantile(around, [0.5, 0.05, 0.95]) if len(around) else [np.nan] * 3
        percentiles = (float(percentiles_of(value, one, tie=_TIE)) for one in (around, whole))
        rows.append((value, *spread, np.median(whole) if len(whole) else np.nan, *percentiles))
    figures = np.array(rows)
    value, usual, low, high = figures.T[:4]
    order = np.argsort(-np.abs(value - usual) / (high - low).clip(0.01), kind="stable")
    columns = ["value", "surroundings", "surroundings_low", "surroundings_high", "whole_city"]
    columns += ["percentile_surroundings", "percentile_city"]
    names = np.array(list(PROPERTIES))[order].tolist()
    return pd.DataFrame({"property": names} | dict(zip(columns, figures[order].T, strict=True)))
