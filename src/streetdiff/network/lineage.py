"""Chains of streets between end points, which remember the mapped streets that each is made of."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, vstack
from scipy.spatial import KDTree

from streetdiff.arrays import Array, group_sum, norm, offsets_of, owner_of, pair_key
from streetdiff.geometry.nearby import stretches
from streetdiff.geometry.paths import Paths, Ruler
from streetdiff.network.container import Network
from streetdiff.sources.attributes import Attributes

_SAMPLE_M = 5.0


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
    used = np.flatnonzero(chain >= 0)
    point = np.empty(offsets[-1], np.int64)
    point[offsets[:-1]] = tail[first]
    point[(offsets[1:] - 1)[chain[used]] - steps_left[used]] = head[used]
    return Paths(points, point, offsets), first, np.maximum(chain[::2], chain[1::2])


def distinct_links(segments: Array) -> tuple[Array, Array]:
    """Each pair of points once, lower index first, and the link of each segment."""
    keys, link = np.unique(pair_key(segments), return_inverse=True)
    return np.column_stack([keys >> 32, keys & 0xFFFFFFFF]), link


@dataclass(frozen=True)
class Chains:
    """Paths in metres, and the mapped streets that each is made of."""

    paths: Paths
    shares: csr_array  # (paths, mapped streets) of each path's length, so each row sums to 1

    @classmethod
    def of(cls, paths: Paths) -> Self:
        """The paths as the mapped streets themselves."""
        rows = np.arange(len(paths) + 1)
        return cls(paths, csr_array((np.ones(len(paths)), rows[:-1], rows), (len(paths),) * 2))

    def take(self, rows: Array) -> "Chains":
        return Chains(self.paths.take(rows), self.shares[rows])

    def rechained(self, may_join: Array | bool = True) -> "Chains":
        """The same lines, each segment once, ending only where they branch or stop."""
        points = self.paths.points
        segments, path = self.paths.segments()
        has_length = segments[:, 0] != segments[:, 1]
        links, link = distinct_links(segments.compress(has_length, axis=0))
        is_inner = np.bincount(links.ravel(), minlength=len(points)) == 2
        chains, _, chain = trace(points, links, is_inner & may_join)
        length_m = norm(np.subtract(*points.take(links.T, axis=0))) / np.bincount(link)
        return self._remade(chains, path[has_length], chain[link], length_m[link])

    def contracted(self) -> "Chains":
        """A quicker `rechained` after some chains were dropped. It redoes only their neighbours."""
        points, ends = self.paths.points, self.paths.ends
        degree = np.bincount(ends.ravel(), minlength=len(points))
        may_join = (degree == 0) | (degree == 2)
        is_touched = np.logical_or(*may_join[ends.T])
        kept, joined = self.take(~is_touched), self.take(is_touched).rechained(may_join)
        steps = np.concatenate([kept.paths.point_index, joined.paths.point_index])
        offsets = np.append(kept.paths.offsets, kept.paths.offsets[-1] + joined.paths.offsets[1:])
        return Chains(Paths(points, steps, offsets), vstack([kept.shares, joined.shares], "csr"))

    def redrawn(self, drawn: Paths) -> "Chains":
        """New lines over the same ground. Each stretch comes from the path that is nearest."""
        old_points, old_path, _ = _samples(self.paths)
        points, path, length_m = _samples(drawn)
        return self._remade(drawn, old_path[KDTree(old_points).query(points)[1]], path, length_m)

    def attributes(self, mapped: Attributes) -> Attributes:
        """The attributes of these paths, from those of the mapped streets."""
        path = owner_of(self.shares.indptr)
        length_m = self.shares.data * Ruler(self.paths).length_m[path]
        return mapped.blend(self.shares.indices, path, length_m, len(self.paths))

    def _remade(self, paths: Paths, source: Array, target: Array, length_m: Array) -> "Chains":
        is_used = target >= 0
        source, target = source[is_used], target[is_used]
        length_m = np.maximum(length_m[is_used], 1e-6)
        share = length_m / group_sum(target, length_m, len(paths))[target]
        step = csr_array((share, (target, source)), (len(paths), len(self.paths)))
        return Chains(paths, step @ self.shares)


def _samples(paths: Paths) -> tuple[Array, Array, Array]:
    """Points close together along the paths, with the path of each and the length it stands for."""
    segments, path = paths.segments()
    middles, segment, length_m = stretches(paths.points[segments], _SAMPLE_M)
    return middles, path[segment], length_m


def attributes_between(network: Network, lines: Array) -> Attributes:
    """The attributes of straight lines, (n, 2, 2), from the streets between the same positions."""
    junctions, streets = len(network.junctions), len(network.paths)
    positions = np.concatenate([network.junctions, lines.reshape(-1, 2)])
    place = pd.factorize(positions[:, 0] + 1j * positions[:, 1])[0]
    pairs, pair = distinct_links(np.vstack([place[network.ends], place[junctions:].reshape(-1, 2)]))
    source, target = np.arange(streets), pair[:streets]
    return network.attributes.blend(source, target, network.length_m, len(pairs)).take(
        pair[streets:]
    )
