"""The streets that only one of two drawings has, and the patterns of the new ones."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from streetdiff.arrays import Array, group_sum, starts_of_runs
from streetdiff.descriptions.survey import Survey
from streetdiff.geometry.earth import great_circle_m, on_sphere_m
from streetdiff.geometry.paths import Paths
from streetdiff.network.container import Network
from streetdiff.patterns.rules import FRINGE, pattern_of
from streetdiff.studies.change.matching import Stretches
from streetdiff.tiles.grid import Grid, cell_names, centres_of

_ON_NEW_STREET_M = 20  # cleaning moves a junction about this far
_WINDOWS_ACROSS_TILE = 4


def street_table(network: Network, stretches: Stretches) -> tuple[pd.DataFrame, Paths]:
    """A row and a path for each unbroken part of one street that lies in one tile."""
    first, last = stretches.ends(network)
    street = network.paths.segments()[1][stretches.segment]
    is_after_gap = np.ones(len(street), bool)
    is_after_gap[1:] = great_circle_m(last[:-1], first[1:]) > 0.01
    is_first = starts_of_runs(street) | starts_of_runs(stretches.cell) | is_after_gap
    part = np.cumsum(is_first) - 1
    starts = np.flatnonzero(is_first)
    points = np.insert(last, starts, first[starts], axis=0)
    offsets = np.append(starts + np.arange(len(starts)), len(points))
    attributes = network.attributes.take(street[starts])
    texts = {
        name: pd.Series(attributes.get(name, [""] * len(starts)), dtype=str).replace("", None)
        for name in ("highway", "name")
    }
    table = pd.DataFrame(
        {"tile": pd.Series(cell_names(stretches.cell[starts]), dtype=str), **texts}
        | {"length_m": group_sum(part, stretches.length_m, len(starts)).astype(float)}
    )
    return table, Paths(points, np.arange(len(points)), offsets)


def as_wkb(paths: Paths) -> Array:
    """Each path as a line string in WKB."""
    wkb: Array = shapely.to_wkb(paths.lines()) if len(paths) else np.zeros(0, object)
    return wkb


def patterns_of_new(new: Paths, cleaned: Network, tile_size_m: float) -> Array:
    """For each new street, the pattern that it makes with the other new streets round it.

    Old streets do not count, so infill is not named after its neighbours. Where too few are new to
    have a pattern, it is fringe.
    """
    if not len(new):
        return np.zeros(0, object)
    along, _ = Network.of_streets(new).points_every(_ON_NEW_STREET_M / 2)
    gap_m, _ = KDTree(on_sphere_m(along)).query(
        on_sphere_m(cleaned.junctions), distance_upper_bound=_ON_NEW_STREET_M
    )
    built = cleaned.within(np.isfinite(gap_m))
    if not np.not_equal(*built.ends.T).any():
        return np.full(len(new), FRINGE, object)
    grid = Grid(tile_size_m / _WINDOWS_ACROSS_TILE)
    cells, window = np.unique(grid.cell_of(new.points[new.ends].mean(axis=1)), return_inverse=True)
    measures: Mapping[str, Array] = Survey(built).measure(
        centres_of(grid.outlines(cells)), tile_size_m
    )
    # An estate has a pattern though it fills little of a window. Its junctions must be enough.
    patterns: Array = pattern_of({**measures, "served": np.ones(len(cells))})[window]
    return patterns
