"""Whether one set of tiles holds copies of another's streets, wherever and however turned."""

import numpy as np
from scipy.spatial import KDTree

from streetdiff.arrays import Array
from streetdiff.descriptions.shape import Shape
from streetdiff.tiles.container import Tiles

_NEARER = 4  # times than the next junction: by chance, about one in 65 is
_LEAST_SHARE = 0.25


def holds_copies(one: Tiles, other: Tiles) -> bool:
    """Whether many junctions of the smaller recur in the larger, by their streets' lengths."""
    fewer, more = sorted(map(_shortest_streets_m, (one, other)), key=len)
    if len(fewer) < 2:
        return False
    tree = KDTree(more)
    gap_m, match = tree.query(fewer)
    spacing_m = tree.query(more[match], k=2)[0][:, 1]
    return bool(np.mean(_NEARER * gap_m < spacing_m) >= _LEAST_SHARE)


def _shortest_streets_m(tiles: Tiles) -> Array:
    """(junctions, 3) for each junction that has three or four streets, all within its tile."""
    shape = Shape.of_tiles(tiles)
    lengths_m = (shape.length_m[shape.arm_street[shape.arms_of(degree)]] for degree in (3, 4))
    return np.vstack([np.sort(of_degree)[:, :3] for of_degree in lengths_m])
