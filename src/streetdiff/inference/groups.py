"""Groups of cities that survive resampling their blocks."""

import numpy as np
from scipy.cluster import hierarchy

from streetdiff.arrays import Array
from streetdiff.inference.estimates import Estimates

_MOST_GROUPS = 6
_RESAMPLES = 100
_SAME_GROUP = 0.75  # Jaccard's overlap
_SURVIVING = 0.95  # of the resamples
_AT_ONCE = 10


def surviving_groups(distances: Estimates, is_usable: Array, seed: int) -> Array | None:
    """Each city's group, from 1, or None where no grouping survives.

    The tree is cut into two to six groups, or fewer for few cities. A cut survives if nearly every
    resample gives back each of its groups, and the finest such cut is taken.

    Args:
        distances: Of every pair, in the order of `itertools.combinations`.
        is_usable: Which of those show likeness. The others count as average.
        seed: Of the resamples.
    """
    cities = len(distances.terms)
    sizes = list(range(2, min(_MOST_GROUPS, cities - 1) + 1))
    if not sizes or not is_usable.any():
        return None

    def cuts_of(values: Array) -> dict[int, Array]:
        lengths = np.sqrt(np.where(is_usable, values, values[is_usable].mean()).clip(0))
        tree = hierarchy.linkage(lengths, "average")
        return {size: hierarchy.fcluster(tree, size, "maxclust") for size in sizes}

    cuts, losses = cuts_of(distances.value), dict.fromkeys(sizes, 0)
    rng = np.random.default_rng(seed)
    for _ in range(_RESAMPLES // _AT_ONCE):
        for values in distances.resampled(_AT_ONCE, rng):
            for size, again in cuts_of(values).items():
                losses[size] += not _is_given_back(cuts[size], again)
        sizes = [size for size in sizes if losses[size] <= (1 - _SURVIVING) * _RESAMPLES]
        if not sizes:
            return None
    groups = cuts[sizes[-1]]
    _, first, number = np.unique(groups, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[number] + 1 if len(first) > 1 else None


def _is_given_back(groups: Array, again: Array) -> bool:
    members, others = (np.unique(cut)[:, None] == cut for cut in (groups, again))
    common = members.astype(float) @ others.T
    overlap = common / (members.sum(axis=1)[:, None] + others.sum(axis=1) - common)
    return bool((overlap.max(axis=1) >= _SAME_GROUP).all())
