"""Joining, on true grids where every junction can be counted by hand."""

from functools import cache
from itertools import pairwise

import numpy as np
import pytest
import shapely
from made_up import notes_of, placed
from made_up_plans import GRID, card_of, fitted, grid_town, lattice, row_of, town_lines, tree

import streetdiff as sd
from streetdiff.settings import Reading
from streetdiff.studies.fit.drawings import read_plans
from streetdiff.studies.fit.site import site_of
from streetdiff.studies.questions import findings

pytestmark = pytest.mark.xdist_group("joining")


def joined_to(city, lines, **columns):
    result = fitted(placed(lines, **columns).to_crs(32632), city)
    table = result.tables["plan_connections"].set_index("measure")[["before", "after"]]
    return row_of(result), table, result


@pytest.mark.parametrize("slip_m", [-8, 0, 8])
def test_the_missing_streets_of_a_grid_make_it_whole_wherever_their_ends_stop(slip_m):
    lines = [*lattice([-200, 0, 200], 400 + slip_m), shapely.box(-400, -400, 400, 400)]
    plan, table, _ = joined_to(grid_town(hole=400), lines)
    assert (plan["joins"], plan["replaced_km"]) == (12, 0)
    assert table.loc["junctions"].tolist() == [16, 25] and table.loc["dead_ends"].sum() == 0
    assert table.loc["block_size_ha"].tolist() == pytest.approx([64, 4], rel=1e-3)
    assert np.isnan(table["before"]["detour_out"]) and 1 < table["after"]["detour_out"] < 2**0.5
    assert table["after"]["detour_across"] <= table["before"]["detour_across"]


def test_an_end_that_stops_well_short_is_a_dead_end():
    plan, table, _ = joined_to(grid_town(hole=400), lattice([-200, 0, 200], 360))
    assert plan["joins"] == 0 and table["after"]["dead_ends"] == 12
    assert np.isinf(table["after"]["detour_out"])


def test_covered_streets_go_and_those_that_bound_the_site_stay():
    lines = [*lattice([-300, -100, 100, 300], 403), shapely.box(-405, -405, 405, 405)]
    plan, table, _ = joined_to(grid_town(), lines)
    assert plan["has_outline"] and plan["area_ha"] == pytest.approx(81**2 / 100, rel=1e-3)
    assert plan["replaced_km"] == pytest.approx(6 * 0.8, abs=0.001)
    # 9 crossroads give way to 16. The rim has 16 junctions, and gains 16.
    assert table.loc["junctions"].tolist() == [25, 48] and table.loc["dead_ends"].sum() == 0
    assert plan["joins"] == 16


@pytest.mark.parametrize("seed", range(3))
def test_streets_that_are_drawn_again_stay_and_change_nothing(seed):
    """The piece ends in mid-block, and each end is up to 3 m off in any direction."""
    stops = [-500, -400, -200, 0, 200, 400, 500]
    lines = [[(a, b), (c, b)] for a, c in pairwise(stops) for b in stops[1:-1]]
    lines = np.concatenate([lines, np.flip(lines, axis=2)])
    shaken = lines + np.random.default_rng(seed).uniform(-2, 2, lines.shape)
    plan, table, result = joined_to(grid_town(), shaken)
    assert plan["replaced_km"] == 0
    assert table["after"].to_numpy() == pytest.approx(table["before"].to_numpy(), rel=1e-6)
    assert card_of(result).to_numpy() == pytest.approx(card_of(result, "today").to_numpy())


def test_a_traced_bounding_street_is_not_doubled():
    lines = [*lattice([-200, 0, 200], 403), *lattice([-403, 403], 403)]
    plan, table, _ = joined_to(grid_town(hole=400), lines)
    assert plan["joins"] == 12 and table["after"]["junctions"] == 25


def test_a_bridge_meets_nothing_that_it_crosses():
    lines = [*lattice([-200, 0, 200], 400), shapely.box(-400, -400, 400, 400)]
    _, table, _ = joined_to(grid_town(hole=400), lines, bridge=["no", "yes", *["no"] * 5])
    assert table["after"]["junctions"] == 25 - 3


def test_the_notch_of_an_l_is_no_part_of_the_site():
    arm = [[(0, y), (1600, y)] for y in (0, 150, 300)] + [[(x, 0), (x, 300)] for x in (800, 1600)]
    (drawing,) = read_plans(placed([*arm, *np.flip(arm, axis=2)]), Reading())
    fillet_ha = 4 * (1 - np.pi / 4)  # of a 200 m disc in the inner corner
    assert site_of(drawing).area_ha == pytest.approx(2 * 48 - 9 + fillet_ha, rel=0.01)


def test_a_scrap_of_a_replaced_street_is_no_way_in():
    """Of the bent street, only a piece in the site's rim would be left, and the stem ends on it."""
    bent = [(-400, 200), (-100, 200), (-100, 292), (100, 292), (100, 200), (400, 200)]
    city = sd.load(placed([*town_lines(hole=400), bent]))
    lines = [*tree(stem=(0, -250)), [(0, 250), (0, 292)], shapely.box(-300, -300, 300, 300)]
    plan, _, result = joined_to(city, lines)
    assert plan["joins"] == card_of(result)["ways_in"] == 0
    assert "No road leads to Plan 1" in findings(result)[0]


def test_streets_that_are_reached_only_through_the_site_are_no_way_in_and_can_be_cut_off():
    lane = [
        [(-400, 0), (0, 0)],
        [(0, 0), (320, 0)],
        [(320, -150), (320, 0)],
        [(320, 0), (320, 150)],
    ]
    city, site = sd.load(placed([*town_lines(hole=400), *lane])), shapely.box(-300, -300, 300, 300)
    plan, _, result = joined_to(city, [*tree(), site])
    assert plan["joins"] == 1 and plan["cut_off_km"] == pytest.approx(0.3, abs=0.001)
    assert "It cuts off 0.3 km" in " ".join(findings(result))
    plan, _, _ = joined_to(city, [*tree(), [(250, 0), (320, 0)], site])
    assert (plan["joins"], plan["cut_off_km"]) == (1, 0)


@cache
def divided_town(road):
    """A road of this class runs north through the site, 50 m east of its centre."""
    streets, through = town_lines(hole=400), [[(50, -2100), (50, 2100)]]
    classes = [*["residential"] * len(streets), road]
    return sd.load(placed([*streets, *through], highway=classes, osm_id=range(len(classes))))


@pytest.mark.parametrize("road", ["motorway", "motorway_link", "trunk"])
@pytest.mark.parametrize("bridge", ["yes", "no"])
def test_a_road_of_limited_access_is_neither_replaced_nor_joined(road, bridge):
    lines = lattice([-200, 0, 200], 400)
    plan, table, result = joined_to(divided_town(road), lines, bridge=[bridge] * 6)
    assert (plan["replaced_km"], plan["joins"], table["after"]["dead_ends"]) == (0, 12, 0)
    said = notes_of(result).get("taken_as_bridges", {}).get("found", "")
    assert said.startswith("Plan 1 has 3") == (bridge == "no")


def test_a_street_that_crosses_a_motorway_at_a_slant_runs_on():
    lines = [*lattice([-200, 200], 400), [(10, -200), (90, 200)]]
    _, table, _ = joined_to(divided_town("motorway"), lines)
    assert table["after"]["dead_ends"] == 0 and table["after"]["junctions"] == 8 + 4 + 2


def test_a_line_of_no_length_changes_nothing():
    plain, slipped = (fitted(placed([*GRID, *more])) for more in ([], [[(50, 50), (50, 50)]]))
    assert card_of(plain).equals(card_of(slipped))


def test_an_ordinary_road_in_its_place_is_replaced():
    plan, _, _ = joined_to(divided_town("primary"), lattice([-200, 0, 200], 400))
    assert plan["replaced_km"] > 0.6


@pytest.mark.parametrize(("end", "joins"), [(50, 13), (44, 12)])
def test_a_motorway_is_joined_only_by_an_end_that_is_drawn_on_it(end, joins):
    lines = [*lattice([-200, 0, 200], 400), [(-200, 100), (end, 100)]]
    assert joined_to(divided_town("motorway"), lines)[0]["joins"] == joins


@pytest.mark.parametrize(("drawn_as", "replaced_km"), [("primary", 0.6), ("motorway", 0)])
def test_a_motorway_gives_way_only_to_a_lower_class_drawn_along_it(drawn_as, replaced_km):
    lines = [*lattice([-200, 200], 400), [(50, -300), (50, 300)]]
    plan, _, _ = joined_to(
        divided_town("motorway"), lines, highway=[*["residential"] * 4, drawn_as]
    )
    assert plan["replaced_km"] == pytest.approx(replaced_km, abs=0.02)


@pytest.mark.parametrize("turn_deg", [8, 14, 30])
def test_a_true_grid_is_all_on_one_grid_whatever_lies_round_it(turn_deg):
    for lines in (GRID, lattice(range(-200, 201, 100), 200)):
        result = fitted(placed(lines), grid_town(100, turn_deg=turn_deg))
        own = result.tables["plan_properties"].set_index("property")["value"]
        assert own[["grid_alignment", "right_angles", "dead_ends"]].tolist() == pytest.approx(
            [1, 1, 0]
        )
        assert row_of(result)["pattern"] == "gridiron"


def test_culs_de_sac_off_a_cross_are_a_comb_and_short_ones_off_a_road_can_be_judged():
    teeth = [[(x, -240), (x, 240)] for x in (-225, -150, -75, 75, 150, 225)]
    assert row_of(fitted(placed([*lattice([0], 300), *teeth])))["pattern"] == "comb"
    closes = [[(x, -400), (x, -150)] for x in range(-300, 301, 100)]
    plan, _, result = joined_to(grid_town(hole=400), [*closes, shapely.box(-400, -400, 400, -100)])
    assert plan["joins"] == 7 and card_of(result)["cul_de_sac_m"] == pytest.approx(250, abs=1)


def test_a_street_that_is_drawn_again_joins_a_new_one_that_its_end_nearly_meets():
    city = sd.load(placed([*town_lines(hole=400), [(-400, 0), (-7, 0)]]))
    lines = [*tree(stem=(0, -250))[:3], [(-400, 0), (0, 0)], shapely.box(-400, -400, 400, 400)]
    _, table, _ = joined_to(city, lines)
    assert np.isfinite(table["after"]["detour_out"])
