"""Joining, on a true grid where every junction can be counted by hand."""

from itertools import pairwise

import numpy as np
import pytest
import shapely
from made_up import placed

from streetdiff.geometry.paths import Paths
from streetdiff.network.container import Network
from streetdiff.settings import Reading
from streetdiff.studies.fit.connections import connections
from streetdiff.studies.fit.drawings import read_plans
from streetdiff.studies.fit.joining import join
from streetdiff.studies.fit.site import site_of

AXIS = range(-1400, 1401, 200)


def grid(hole=0):
    """Blocks of 200 m. No street lies inside the square from -hole to hole."""
    lines = [[(a, b), (a + 200, b)] for a in AXIS[:-1] for b in AXIS]
    lines += [[point[::-1] for point in line] for line in lines]
    lines = [line for line in lines if np.abs(np.mean(line, axis=0)).max() >= hole]
    return Network.of_streets(Paths.of_lines(placed(lines).geometry.to_numpy()).welded())


def lattice(offsets, reach):
    """Long lines that cross without vertices."""
    across = [[(-reach, at), (reach, at)] for at in offsets]
    return across + [[point[::-1] for point in line] for line in across]


def joined_to(network, lines, **columns):
    (drawing,) = read_plans(placed(lines, **columns).to_crs(32632), Reading())
    site = site_of(drawing)
    joined = join(site, network, network, "merge")
    return site, joined, connections(site, joined).set_index("measure")


def degrees(network):
    return np.bincount(network.street_count, minlength=6).tolist()


@pytest.mark.parametrize("slip_m", [-8, -3, 0, 3, 8])
def test_the_missing_streets_of_a_grid_make_it_whole_wherever_their_ends_stop(slip_m):
    _, joined, table = joined_to(grid(hole=400), lattice([-200, 0, 200], 400 + slip_m))
    assert degrees(joined.after) == degrees(joined_to(grid(), lattice([-100, 100], 400))[1].before)
    assert joined.joins == 12 and not len(joined.replaced)
    assert shapely.length(joined.lines).sum() == pytest.approx(6 * 800, abs=1)
    assert table.loc["block_size_ha"].tolist() == pytest.approx([64, 4], rel=1e-3)
    assert np.isnan(table["before"]["detour_out"]) and 1 < table["after"]["detour_out"] < 2**0.5
    assert table["after"]["detour_across"] <= table["before"]["detour_across"]


def test_an_end_that_stops_well_short_is_a_dead_end():
    _, joined, table = joined_to(grid(hole=400), lattice([-200, 0, 200], 360))
    assert joined.joins == 0 and table.loc["dead_ends"].tolist() == [0, 12]
    assert np.isinf(table["after"]["detour_out"])


def test_covered_streets_go_and_those_that_bound_the_site_stay():
    lines = [*lattice([-300, -100, 100, 300], 403), shapely.box(-405, -405, 405, 405)]
    site, joined, table = joined_to(grid(), lines)
    assert site.is_drawn and site.area_ha == pytest.approx(81**2 / 100, rel=1e-3)
    assert shapely.length(joined.replaced).sum() == pytest.approx(6 * 800, abs=1)
    # 9 crossroads give way to 16. The rim has 12 that lose an arm, and 16 new T-junctions.
    change = np.subtract(degrees(joined.after), degrees(joined.before))
    assert change.tolist() == [0, 0, 0, 12 + 16, 16 - 9 - 12, 0]
    assert joined.joins == 16 and table.loc["dead_ends"].tolist() == [0, 0]


@pytest.mark.parametrize("seed", range(4))
def test_a_piece_of_the_grid_traced_street_by_street_changes_no_junction(seed):
    """The piece ends in mid-block, and each end is up to 3 m off in any direction."""
    rng = np.random.default_rng(seed)
    stops = [-500, -400, -200, 0, 200, 400, 500]
    lines = [[(a, b), (c, b)] for a, c in pairwise(stops) for b in stops[1:-1]]
    lines = np.concatenate([lines, np.flip(lines, axis=2)])
    _, joined, _ = joined_to(grid(), lines + rng.uniform(-2, 2, lines.shape))
    assert degrees(joined.after) == degrees(joined.before)


def test_a_traced_bounding_street_is_not_doubled():
    lines = [*lattice([-200, 0, 200], 403), *lattice([-403, 403], 403)]
    _, joined, _ = joined_to(grid(hole=400), lines)
    assert len(joined.after.ends) == len(joined.before.ends) + 6 * 4
    assert shapely.length(joined.lines).sum() == pytest.approx(6 * 800, rel=0.01)


def test_a_bridge_meets_nothing_that_it_crosses():
    lines = lattice([-200, 0, 200], 400)
    flat, raised = (
        joined_to(grid(hole=400), lines, bridge=["no", cell, *["no"] * 4])[1].after
        for cell in ("no", "yes")
    )
    assert degrees(flat)[4] - degrees(raised)[4] == 3


def test_the_notch_of_an_l_is_no_part_of_the_site():
    arm = [[(0, y), (1600, y)] for y in (0, 150, 300)] + [[(x, 0), (x, 300)] for x in (800, 1600)]
    (drawing,) = read_plans(placed([*arm, *np.flip(arm, axis=2)]), Reading())
    fillet_ha = 4 * (1 - np.pi / 4)  # of a 200 m disc in the inner corner
    assert site_of(drawing).area_ha == pytest.approx(2 * 48 - 9 + fillet_ha, rel=0.01)
