"""Measures of paths that are drawn in metres."""

import numpy as np

from streetdiff.arrays import Array, norm
from streetdiff.geometry.paths import Paths


class Ruler:
    """A tape laid along all the paths, one after another."""

    def __init__(self, paths: Paths) -> None:
        self._points = paths.points.take(paths.point_index, axis=0)
        step_m = norm(np.diff(self._points, axis=0, prepend=self._points[:1]))
        step_m[paths.offsets[:-1]] = 1  # a gap between paths, so that none runs into the next
        self.travelled_m = np.cumsum(step_m)  # (steps,)
        self._start_m = self.travelled_m[paths.offsets[:-1]]
        self.length_m = self.travelled_m[paths.offsets[1:] - 1] - self._start_m  # (paths,)

    def points_at(self, distance_m: Array | float) -> Array:
        """For each path, the point that lies this far from its start."""
        target = self._start_m + np.clip(distance_m, 0, self.length_m)
        return np.column_stack(
            [np.interp(target, self.travelled_m, axis) for axis in self._points.T]
        )
