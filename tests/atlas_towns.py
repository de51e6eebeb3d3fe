"""Made-up towns for atlases. Run this file to write a small atlas of today's format."""

import sys
from functools import cache

import numpy as np
import shapely
from made_up import grid_lines, placed

import streetdiff as sd


def walled_lines(km=4.4, spacing=200, seed=0, dead_ends=0.0):
    """A whole town: a ring road closes it, so no street runs on beyond it."""
    lines = grid_lines(km, spacing, dead_ends=dead_ends, seed=seed)
    whole = grid_lines(km, spacing, seed=seed)
    is_rim = np.abs(shapely.get_coordinates(shapely.centroid(whole))).max(axis=1) > km * 500 - 500
    return np.where(is_rim, whole, lines)


def cut_out_lines(half_m=3050, **shape):
    """A square of a larger city. Each street that crosses its border is left as a loose end."""
    lines = shapely.clip_by_rect(grid_lines(km=8, **shape), -half_m, -half_m, half_m, half_m)
    return lines[~shapely.is_empty(lines)]


@cache
def towns():
    """Far from any real town of their names. Two are draws of one pattern."""
    return {
        "Éden": placed(walled_lines(), 10, 45).assign(highway="residential"),
        "Twin": placed(walled_lines(seed=1), 20, 45),
        "Comb": placed(walled_lines(seed=2, dead_ends=0.5), 30, 50),
        "Cutout": placed(cut_out_lines(spacing=200, seed=3), 2, 47),
    }


if __name__ == "__main__":
    sd.build_atlas(towns(), sys.argv[1])
