"""Join links into chains that run from one end point to the next."""

import numpy as np

from streetdiff.arrays import Array, offsets_of, pair_key
from streetdiff.geometry.paths import Paths


def trace(points: Array, links: Array, is_inner: Array) -> tuple[Paths, Array, Array]:
    """Chains through the inner points, which have two links each. Rings with no end are dropped.

    Also gives each chain's first half-link (2k runs along link k, and 2k + 1 against it), and each
    link's chain, or -1.
    """
    tail = links.ravel()
    half = np.arange(len(tail))
    head = tail[half ^ 1]
    leaving_sum = np.bincount(tail, half, len(points)).astype(np.int64)
    goes_on = is_inner[head]
    last = np.where(goes_on, leaving_sum[head] - (half ^ 1), half)
    steps_left = goes_on.astype(np.int64)
    unfinished = np.flatnonzero(goes_on[last])
    for _ in range(len(tail).bit_length()):  # each round doubles the reach
        reached = last[unfinished]
        steps_left[unfinished] += steps_left[reached]
        last[unfinished] = reached = last[reached]
        unfinished = unfinished[goes_on[reached]]

    first = np.flatnonzero(~is_inner[tail] & (half < (last ^ 1)))  # one direction of each chain
    offsets = offsets_of(steps_left[first] + 2)
    chain_ending = np.full(len(tail), -1)
    chain_ending[last[first]] = np.arange(len(first))
    chain = chain_ending[last]
    used = chain >= 0
    point = np.empty(offsets[-1], np.int64)
    point[offsets[:-1]] = tail[first]
    point[offsets[chain[used] + 1] - 1 - steps_left[used]] = head[used]
    return Paths(points, point, offsets), first, np.maximum(chain[::2], chain[1::2])


def distinct_links(segments: Array) -> tuple[Array, Array]:
    """Each pair of points once, lower index first, and the link of each segment."""
    keys, link = np.unique(pair_key(segments), return_inverse=True)
    return np.column_stack([keys >> 32, keys & 0xFFFFFFFF]), link
