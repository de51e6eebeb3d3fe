"""Find the contiguous built-up tiles round a centre."""

import numpy as np
from scipy.spatial import KDTree

from streetdiff.arrays import Array, components
from streetdiff.geometry.earth import great_circle_m, on_sphere_m
from streetdiff.tiles.grid import centres_of, sides_m

_BUILT_UP_STREETS_PER_KM2 = 20
_CENTRAL_M = 3000


def urban_tiles(outlines: Array, streets: Array, centre: Array) -> Array:
    """The largest patch of built-up tiles near the centre, and the thinner tiles that it surrounds.

    A patch reaches across a gap of one tile, such as a river.
    """
    sides = sides_m(outlines)
    built_up = streets / sides.prod(axis=1) * 1e6 >= _BUILT_UP_STREETS_PER_KM2
    centres = centres_of(outlines)
    distance_m = great_circle_m(centres, centre)
    central: Array = built_up & (distance_m <= max(_CENTRAL_M, sides.max(initial=0)))
    if not central.any():
        return central
    tree = KDTree(on_sphere_m(centres))
    links = tree.query_pairs(
        1.1 * (sides.max() + max(sides.max(), 1000) - 100), output_type="ndarray"
    )
    patch = components(len(centres), links[built_up[links].all(axis=1)])
    core: Array = patch == max(patch[central], key=np.bincount(patch).__getitem__)
    touching = tree.query_pairs(1.5 * sides.max(), output_type="ndarray")
    core_neighbours = np.bincount(touching.ravel(), core[touching[:, ::-1]].ravel(), len(core))
    return core | (core_neighbours >= 3)
