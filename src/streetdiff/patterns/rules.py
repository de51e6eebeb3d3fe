"""The street pattern and the grain of a window, by plain rules.

A window gets the first name whose rule it meets. A tile is named from the mean measures of its four
windows, whatever `--grids` is, so its name reflects some ground round it too.

- fringe: not built up.
- curvilinear: curved over 30% and square corners over 70%; or curved over 40%, square corners over
  40% and served over 90%. In both cases, one grid at most 65% and crossing at most 50%.
- comb: dead ends over 30%, and right angles over 45%.
- branching: dead ends over 30%.
- gridiron: one grid over 65%, and crossing over 50%.
- staggered grid: one grid over 65%.
- patchwork: right angles over 50%.
- web: the rest.

Each measure is a share:

- Served: of the window that lies within 100 m of a street.
- Dead ends: of junctions with one street.
- Crossing: of the other junctions that have four streets or more.
- One grid: of street length within 7.5° of the window's two main axes. A street counts for at most
  300 m.
- Right angles: of corners within 10° of square, with streets drawn straight from junction to
  junction.
- Square corners: of corners within 15° of square, by the first straight stretch of each street.
- Curved: of street length in streets whose gentle bends add up to over 15°. A street counts for at
  most 250 m.

Bends within 7 m of the straight are passed over, since they may be the drawing.

The grain is the served ground to each city block: `fine` under 1.5 ha, `medium` under 3 ha, and
otherwise `coarse`. Fringe has the grain `none`.

The limits are conventions, set by looking at examples, and a tile near one could have either name.
They are meant for tiles of about 1 km. `web` also takes in motorway interchanges and mixed ground.

A tile is built up if its four windows, on average, meet either condition:

- They have 20 junctions to the km².
- They have large blocks: streets close round city blocks of 5 to 20 ha, and 70% of the ground lies
  within 100 m of a street. A grid of 400 m does. Country lanes with as many junctions do not.

Any other tile or window has the pattern `fringe`. So by default no tile is fringe. A village with
20 junctions to the km² is built up.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from streetdiff.arrays import Array, ratio

_LEAST_JUNCTIONS_PER_KM2 = 20
_LARGE_BLOCKS_PER_KM2 = (5, 20)  # of 20 ha down to 5 ha
_LEAST_SERVED = 0.7  # a grid of 400 m has 0.75

FRINGE, CURVILINEAR, NO_GRAIN = "fringe", "curvilinear", "none"
PATTERNS = {
    "gridiron": "a regular grid, mostly of crossroads",
    "staggered grid": "one grid, mostly of T-junctions",
    "patchwork": "square corners, in grids that face different ways",
    "web": "well joined streets that meet at all angles",
    CURVILINEAR: "curving streets and loops that mostly meet squarely",
    "comb": "dead ends set square to their streets",
    "branching": "dead ends that branch at all angles",
    FRINGE: "too few streets to have a pattern",
}
GRAINS = {"fine": 1.5, "medium": 3.0, "coarse": np.inf}  # up to so many hectares to a city block


def is_built_up(measures: Mapping[str, Array]) -> Array:
    """Which windows or tiles have 20 junctions to the km², or `has_large_blocks`."""
    is_dense: Array = measures["junctions_per_km2"] >= _LEAST_JUNCTIONS_PER_KM2
    return is_dense | has_large_blocks(measures)


def has_large_blocks(measures: Mapping[str, Array]) -> Array:
    """Where streets close round city blocks of 5 to 20 ha, and 70% of the ground is near one.

    Country lanes can have as many junctions, but they enclose little or leave wide fields.
    """
    least, most = _LARGE_BLOCKS_PER_KM2
    blocks = measures["city_blocks_per_km2"]
    is_large: Array = (least <= blocks) & (blocks <= most) & (measures["served"] >= _LEAST_SERVED)
    return is_large


def pattern_of(measures: Mapping[str, Array]) -> Array:
    """The name of the first rule that each window meets. Only one rule needs streets' shapes."""
    is_closed = measures["dead_ends"] > 0.3
    is_one_grid, is_crossing = measures["on_one_grid"] > 0.65, measures["crossing"] > 0.5
    curved, square = measures["curved"], measures["square_corners"]
    # Country lanes and interchanges wind too, but leave ground unserved.
    is_winding = (curved > 0.4) & (square > 0.4) & (measures["served"] > 0.9)
    is_curving = is_winding | ((curved > 0.3) & (square > 0.7))
    rules = {
        FRINGE: ~is_built_up(measures),
        CURVILINEAR: is_curving & ~is_one_grid & ~is_crossing,
        "comb": is_closed & (measures["right_angles"] > 0.45),
        "branching": is_closed,
        "gridiron": is_one_grid & is_crossing,
        "staggered grid": is_one_grid,
        "patchwork": measures["right_angles"] > 0.5,
    }
    return np.select(list(rules.values()), list(rules), "web")


def grain_of(measures: Mapping[str, Array]) -> Array:
    """By the served ground to each city block. A tree of streets is coarse. A fringe has none."""
    size_ha = ratio(100 * measures["served"], measures["city_blocks_per_km2"], np.inf)
    grain = np.select([size_ha < most for most in GRAINS.values()], list(GRAINS), "coarse")
    return np.where(is_built_up(measures), grain, NO_GRAIN)


def without_fringe(measures: pd.DataFrame) -> pd.DataFrame:
    """The rows that have a pattern or, where none has, all of them."""
    built_up = measures[measures["pattern"] != FRINGE]
    return built_up if len(built_up) else measures
