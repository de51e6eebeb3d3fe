"""Tell a city from the other towns round it."""

import numpy as np
from scipy.spatial import KDTree

from streetdiff.arrays import Array, components
from streetdiff.geometry.earth import great_circle_m, on_sphere_m
from streetdiff.tiles.grid import centres_of, sides_m

_CENTRAL_M = 3000
_GAP_SHARE = 0.5  # of the side of a square with the city's area
_LEAST_GAP_M, _MOST_GAP_M = 1000, 6000


def city_round(outlines: Array, centre: Array) -> Array:
    """Marks those of some built-up tiles that make the city at a centre.

    It grows from the largest patch within 3 km of the centre. A larger city goes on across wider
    water and hills: half the side of a square of its area, from 1 to 6 km.
    """
    sides, centres = sides_m(outlines), centres_of(outlines)
    side_m = sides.max(initial=0)
    is_central: Array = great_circle_m(centres, centre) <= max(_CENTRAL_M, side_m)
    if not is_central.any():
        return is_central
    places = on_sphere_m(centres)

    def reach_m(gap_m: float) -> float:
        """Between the centres of tiles with such a gap, and a little for rows that are offset."""
        return float(1.05 * (side_m + max(gap_m, side_m)))

    links = KDTree(places).query_pairs(reach_m(_LEAST_GAP_M), output_type="ndarray")
    patch = components(len(places), links)
    is_city: Array = patch == max(patch[is_central], key=np.bincount(patch).__getitem__)
    while True:
        width_m = np.sqrt(sides[is_city].prod(axis=1).sum())
        gap_m = np.clip(_GAP_SHARE * width_m, _LEAST_GAP_M, _MOST_GAP_M)
        is_near = KDTree(places[is_city]).query(places[~is_city])[0] <= reach_m(gap_m)
        if not is_near.any():
            return is_city
        is_city |= np.isin(patch, patch[~is_city][is_near])
