"""Which plan connects better, and which is more like its surroundings.

Plans that share half of the smaller's ground are for one site, unless one is over four times the
other. They are measured on all the ground that any of them covers, with the same walks.

- `connection_rank` is by the detour, and plans within 2% are level. One with no way in comes last.
- `likeness_rank` is by the unlikeness to the surroundings or, if a plan has too few, to the city.
  Plans within 10% are level.

The margins are no statistical test. They are about what drawing the same streets again can change.
"""

import numpy as np
import pandas as pd

from streetdiff.arrays import Array

# Two figures within this share of each other are level. docs/checks.md has what these rest on.
LEVEL_DETOUR, LEVEL_UNLIKENESS = 0.02, 0.1


def is_lower(value: Array | float, other: Array | float, level: float) -> Array:
    """Whether a figure is lower than another, and not level with it."""
    return np.asarray(value * (1 + level) < other)


def ranks_of(values: Array, level: float) -> pd.arrays.IntegerArray:
    """One more than the number of figures that are lower. Missing for NaN."""
    ranks = 1 + is_lower(values, values[:, None], level).sum(axis=1)
    return pd.arrays.IntegerArray(ranks, np.isnan(values))


def likeness_basis(plans: pd.DataFrame) -> str:
    """Plans are set against their surroundings or, if one has too few, all against the city."""
    return "surroundings" if plans["percentile_surroundings"].notna().all() else "city"


def with_ranks(plans: pd.DataFrame) -> pd.DataFrame:
    """The table "fit" with its two ranks. A plan with no way in comes after all that have one."""
    detour, is_cut_off = plans["detour"].to_numpy(float), plans["joins"].to_numpy() == 0
    connection = pd.array(np.zeros(len(plans)), "Int64")
    for group, before in ((~is_cut_off, 0), (is_cut_off, (~is_cut_off).sum())):
        connection[group] = ranks_of(detour[group], LEVEL_DETOUR) + before
    unlikeness = plans[f"unlikeness_{likeness_basis(plans)}"].to_numpy(float)
    ranked = plans.copy()
    ranked.insert(1, "connection_rank", connection)
    ranked.insert(2, "likeness_rank", ranks_of(unlikeness, LEVEL_UNLIKENESS))
    return ranked
