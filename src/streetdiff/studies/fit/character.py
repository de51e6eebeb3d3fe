"""The street pattern and grain of a site, and of the places round it."""

import numpy as np
import pandas as pd
import shapely

from streetdiff.arrays import Array
from streetdiff.descriptions.windows import window_radius_m
from streetdiff.geometry.earth import great_circle_m
from streetdiff.network.container import Network
from streetdiff.patterns.rules import OF_GROUND, Survey, grain_of, pattern_of
from streetdiff.studies.fit.joining import RIM_M
from streetdiff.studies.fit.site import Site, probes_in

_LEAST_OWN_STREETS = 6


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
