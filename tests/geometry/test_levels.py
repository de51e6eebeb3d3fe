"""Streets that cross on different levels make no junction, however their file says so."""

from collections import Counter

import geopandas as gpd
import numpy as np
import pytest
from made_up import grid_lines, placed

import streetdiff as sd
from streetdiff.settings import Reading
from streetdiff.studies.fit.drawings import read_plans

AXIS = np.arange(0, 700, 100)
GRID = [[(a, b), (a + 100, b)] for a in AXIS[:-1] for b in AXIS]
GRID += [[point[::-1] for point in line] for line in GRID]
GRID_COUNTS = {3: 20, 4: 25}
# Between two rows, from rim to rim. It crosses five streets, and is split at each.
OVERPASS = [[(x, 250), (x + 100, 250)] for x in AXIS[:-1]]


def town(**of_overpass):
    """The grid on the ground, with each column's value there and on the overpass."""
    lines = [
        part
        for (a, b) in GRID
        for part in ([[a, (a[0], 250)], [(a[0], 250), b]] if a[1] < 250 < b[1] else [[a, b]])
    ]
    columns = {
        name: [ground] * len(lines) + (above if isinstance(above, list) else [above] * 6)
        for name, (ground, above) in of_overpass.items()
    }
    return placed([*lines, *OVERPASS], **columns)


def counts(frame):
    return dict(Counter(sd.load(frame).network.street_count.tolist()))


PARTED, JOINED = {3: 22, 4: 25}, {3: 22, 4: 30}  # its two ends land either way


@pytest.mark.parametrize(
    "columns",
    [
        {"bridge": ("no", "yes")},
        {"TUNNEL": ("F", "T")},
        {"layer": (None, 2)},
        {"pos_sol": ("0", "1")},
        {"f_zlev": (0, [0, 1, 1, 1, 1, 1]), "t_zlev": (0, [1, 1, 1, 1, 1, 0])},
        {"frm_lvl_co": (13, 17), "to_lvl_co": (13, 17)},
        {"NodeLevelF": ("M", "Q"), "NodeLevelT": ("M", "Q")},
        {"highway": ("residential", "motorway"), "bridge": (None, "viaduct")},
    ],
)
def test_an_overpass_that_is_split_at_its_crossings_joins_only_at_its_ends(columns):
    assert counts(town(**columns)) == PARTED
    cleaned = sd.load(town(**columns), clean="basic").networks.cleaned()
    assert Counter(cleaned.street_count.tolist()) == PARTED


@pytest.mark.parametrize(
    "columns",
    [
        {},
        {"level": (3, 1)},  # a rank of roads
        {"layer": ("0", "1"), "EntityHandle": ("A", "B")},  # the layers of a CAD drawing
        {"highway": ("residential", "motorway"), "bridge": (None, "yes"), "osm_id": (1, 2)},
    ],
)
def test_other_codes_are_no_levels_and_a_maps_own_nodes_stand(columns):
    assert counts(town(**columns)) == JOINED


def test_bridges_that_land_together_or_at_a_corner_stay_joined():
    street = [[(-100, 0), (0, 0)], [(0, 0), (100, 0)]]
    fork = [[(0, 0), (-20, 100)], [(0, 0), (20, 100)]]
    assert counts(placed(street + fork, bridge=[0, 0, 1, 1])) == {1: 4, 4: 1}
    arms = [[(0, 0), (0, 100)], *street, [(0, 0), (0, -100)]]
    assert counts(placed(arms, bridge=[0, 0, 1, 1])) == {1: 4, 4: 1}


def test_a_ramp_joins_its_own_level_of_a_stack():
    lines = [[(-90, 0), (0, 0), (90, 0)], [(0, -90), (0, 0), (0, 90)]]
    lines += [[(-90, -90), (0, 0), (90, 90)], [(0, 0), (90, -90)], [(300, 0), (400, 0)]]
    lines += [[(300, 90), (400, 90)]]
    network = sd.load(placed(lines, layer=[0, 1, 2, 2, 0, 0])).network
    at_fork = (network.street_count[network.ends] == 3).any(axis=1)
    assert network.length_m[at_fork] == pytest.approx([90 * 2**0.5] * 3, abs=1)


@pytest.mark.parametrize("seed", range(3))
def test_levels_that_cross_nothing_change_nothing(seed):
    lines = grid_lines(km=1, seed=seed)
    is_bridge = np.arange(len(lines)) % 5 == seed  # never two in a row
    assert counts(placed(lines, bridge=is_bridge)) == counts(placed(lines))


def test_a_plan_follows_the_same_rule():
    (drawing,) = read_plans(town(bridge=("no", "yes")), Reading())
    joined_by_vertices_alone = gpd.GeoDataFrame(geometry=drawing.lines, crs=4326).assign(u=0, v=0)
    assert counts(joined_by_vertices_alone) == PARTED
