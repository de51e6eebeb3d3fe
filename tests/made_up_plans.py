"""Plans and towns in metres round one point, small enough to work out by hand."""

from functools import cache

import numpy as np
import shapely
from made_up import placed

import streetdiff as sd

HERE = "+proj=aeqd +lat_0=45 +lon_0=10"  # the map that `placed` draws on
ANY_LIMITS = {"block_side_m": 200, "cul_de_sac_m": 150, "ways_in": 2}
ANY_LIMITS |= {"junctions_per_km2": 50, "detour": 1.6, "reach_km": 8}


def lattice(offsets, reach):
    """Long lines that cross without vertices."""
    across = [[(-reach, at), (reach, at)] for at in offsets]
    return across + [[point[::-1] for point in line] for line in across]


GRID = lattice(range(-300, 301, 100), 300)  # 8.4 km on 36 ha
SITE = shapely.box(-380, -380, 380, 380)  # 57.76 ha


def tree(stem=(0, -400)):
    """One stem with five cross streets, which end 50 m inside a square of 600 m."""
    return [[stem, (0, 250)], *([(-250, y), (250, y)] for y in range(-200, 201, 100))]


def town_lines(spacing=200, hole=0, reach=2000):
    """A true grid, street by street. None lies inside the square from -hole to hole."""
    axis = range(-reach, reach + 1, spacing)
    lines = [[(a, b), (a + spacing, b)] for a in axis[:-1] for b in axis]
    lines += [[point[::-1] for point in line] for line in lines]
    return [line for line in lines if np.abs(np.mean(line, axis=0)).max() >= hole]


@cache
def grid_town(spacing=200, hole=0, turn_deg=0):
    lines = shapely.multilinestrings(shapely.linestrings(town_lines(spacing, hole)))
    turned = shapely.affinity.rotate(lines, turn_deg, (30, 70))
    return sd.load(placed(shapely.get_parts(turned)), label="Gridton")


def fitted(plans, city=None, **options):
    """With given limits, since the city's own take a while."""
    return sd.fit(plans, city or grid_town(turn_deg=20), **{"limits": ANY_LIMITS} | options)


def row_of(result):
    return result.tables["fit"].iloc[0]


def card_of(result, column="value"):
    return result.tables["plan_checks"].set_index("check")[column]
