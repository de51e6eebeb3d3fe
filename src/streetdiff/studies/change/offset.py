"""Find a constant offset between two drawings of one city, as another datum or a scan gives."""

from dataclasses import replace

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from streetdiff.arrays import Array, norm
from streetdiff.geometry.earth import metres_per_degree, middle, offset_m, on_sphere_m
from streetdiff.network.container import Network

_LEAST_M, MOST_OFFSET_M = 2, 250
_VOTERS = 2000  # junctions of each drawing
_BIN_M, _AGREEING_M = 2, 6
_RIVAL = 0.6  # of the highest peak: in a regular grid, a shift by one city block fits as well
_LEAST_VOTES, _LEAST_SHARE = 20, 0.25


def constant_offset_m(before: Network, after: Network) -> Array:
    """How far east and north the later drawing lies from the earlier. Zero if nothing shows that.

    Junctions vote for the step to each junction near them in the other drawing. Of the steps that
    many agree on, the shortest is taken.
    """
    one, other = (network.junctions[network.street_count >= 3] for network in (before, after))
    if not len(one) or not len(other):
        return np.zeros(2)
    (forward, voters), (back, more_voters) = _votes(one, other), _votes(other, one)
    steps = np.vstack([forward, -back])
    if len(steps) < _LEAST_VOTES:
        return np.zeros(2)
    centres = np.arange(-MOST_OFFSET_M, MOST_OFFSET_M + 1, _BIN_M)
    sides = np.append(centres, centres[-1] + _BIN_M) - _BIN_M / 2
    votes = ndimage.gaussian_filter(np.histogramdd(steps, [sides, sides])[0], 1.5)
    is_peak = (votes == ndimage.maximum_filter(votes, 9)) & (votes >= _RIVAL * votes.max())
    peaks = centres[np.argwhere(is_peak)]
    agreeing = steps[norm(steps - peaks[norm(peaks).argmin()]) <= _AGREEING_M]
    if len(agreeing) < max(_LEAST_VOTES, _LEAST_SHARE * (voters + more_voters)):
        return np.zeros(2)
    step: Array = np.median(agreeing, axis=0)
    return step if norm(step) >= _LEAST_M else np.zeros(2)


def _votes(junctions: Array, others: Array) -> tuple[Array, int]:
    """The steps in metres from some of the junctions to the others near them, and from how many."""
    tree = KDTree(on_sphere_m(others), balanced_tree=False)
    gap_m = tree.query(on_sphere_m(junctions), distance_upper_bound=MOST_OFFSET_M)[0]
    voters = junctions[np.isfinite(gap_m)]
    voters = voters[np.lexsort(voters.T)][:: len(voters) // _VOTERS + 1]
    near = KDTree(on_sphere_m(voters)).sparse_distance_matrix(
        tree, MOST_OFFSET_M, output_type="ndarray"
    )
    return offset_m(others[near["j"]], voters[near["i"]]), len(voters)


def moved(network: Network, step_m: Array) -> Network:
    """The network so many metres further east and north."""
    step = step_m / metres_per_degree(middle(network.junctions)[1])
    return replace(network, paths=replace(network.paths, points=network.paths.points + step))
