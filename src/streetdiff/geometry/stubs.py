"""Find the stubs of lines that are drawn a little past the line they end at, as in an axial map."""

from dataclasses import dataclass, replace

import numpy as np

from streetdiff.arrays import Array, offsets_of, owner_of, take_rows
from streetdiff.geometry.loose_ends import line_counts
from streetdiff.geometry.paths import Paths

STUB_M = 25.0
_LEAST_STUBS = 4
_LEAST_END_SHARE = 0.5  # of the free ends
_LEAST_JUNCTION_SHARE = 0.05  # or a grid with a few short ends at its rim would have the habit


@dataclass(frozen=True)
class Stubs:
    """Free ends that lie within `STUB_M` of a crossing, along their line."""

    crossing: Array  # (stubs,) the point that each hangs from
    steps: Array  # of all stubs in turn, up to that point
    offsets: Array  # (stubs + 1,)

    def trimmed(self, paths: Paths) -> Paths:
        """The same paths, with each stub drawn back into its crossing."""
        point_index = paths.point_index.copy()
        point_index[self.steps] = self.crossing[owner_of(self.offsets)]
        return replace(paths, point_index=point_index)


def find_stubs(paths: Paths) -> tuple[Stubs, bool]:
    """The stubs of paths in metres, and whether they are the file's rule and so no dead ends."""
    counts = line_counts(paths)
    first, last = paths.offsets[:-1], paths.offsets[1:] - 1
    arms = counts[paths.point_index]
    junctions = np.concatenate([[-1], np.flatnonzero(arms > 2), [len(arms)]])
    # Each candidate is a run of steps between a free end and the nearest junction on its path.
    free_first, free_last = arms[first] == 1, arms[last] == 1
    ahead = junctions[np.searchsorted(junctions, first[free_first])]
    behind = junctions[np.searchsorted(junctions, last[free_last]) - 1]
    is_on_path = np.concatenate([ahead <= last[free_first], behind >= first[free_last]])
    end = np.concatenate([first[free_first], last[free_last]])[is_on_path]
    junction = np.concatenate([ahead, behind])[is_on_path]

    strides = np.diff(paths.points[paths.point_index], axis=0)
    along_m = np.append(0, np.cumsum(np.hypot(*strides.T)))
    is_stub = (np.abs(along_m[end] - along_m[junction]) <= STUB_M) & (arms[junction] >= 4)
    end, junction = end[is_stub], junction[is_stub]
    bounds = np.column_stack([np.minimum(end, junction), np.maximum(end, junction) + 1]).ravel()
    steps = take_rows(bounds, np.arange(0, len(bounds), 2))[0] if len(end) else end
    stubs = Stubs(paths.point_index[junction], steps, offsets_of(np.abs(end - junction) + 1))
    least = max(
        _LEAST_STUBS,
        _LEAST_END_SHARE * (counts == 1).sum(),
        _LEAST_JUNCTION_SHARE * (counts > 2).sum(),
    )
    return stubs, bool(len(end) >= least)
