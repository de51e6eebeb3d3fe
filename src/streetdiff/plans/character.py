"""The street pattern and grain of a site, and of the places round it."""

import numpy as np
import pandas as pd

from streetdiff.arrays import Array
from streetdiff.geometry.earth import great_circle_m
from streetdiff.network.container import Network
from streetdiff.plans.site import Site, probes_in
from streetdiff.tiles.patterns import Survey, grain_of, pattern_of
from streetdiff.tiles.windows import window_radius_m


def character(
    site: Site, joined: Network, city: Network, around: Array, tile_size_m: float
) -> dict[str, object]:
    """The commonest in discs of the site's area, or a tile's at most. `around` is in degrees."""
    side_m = min(float(np.sqrt(site.outline.area)), tile_size_m)
    inner = site.outline.buffer(-0.8 * window_radius_m(side_m))
    centres_m = probes_in(site.outline, 1) if inner.is_empty else probes_in(inner, 16)
    found = _commonest(joined, site.plane.to_degrees(centres_m), side_m)
    near = dict.fromkeys(found, None) | {"pattern_share": np.nan}
    if len(around):
        reach_m = great_circle_m(around, site.centre).max() + side_m + tile_size_m
        local = city.within(great_circle_m(city.junctions, site.centre) < reach_m)
        near = _commonest(local, around, side_m)
    return found | {f"{name}_surroundings": value for name, value in near.items()}


def _commonest(network: Network, centres: Array, side_m: float) -> dict[str, object]:
    measures = Survey(network).measure(centres, side_m)
    patterns = pd.Series(pattern_of(measures)).value_counts(normalize=True)
    return {
        "pattern": patterns.index[0],
        "pattern_share": patterns.iloc[0],
        "grain": pd.Series(grain_of(measures)).value_counts().index[0],
    }
