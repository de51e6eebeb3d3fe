"""No figure sees how exactly a map was drawn."""

import numpy as np
import pytest
import shapely
from made_up import grid_lines, placed

import streetdiff as sd
from streetdiff.cities.described import tile_measures
from streetdiff.descriptions.numbers import length_ratio, slack_deg, squared_up


def shaken(lines, error_m, seed=0):
    def move(points):
        vertices, vertex = np.unique(points.round(2) @ [1, 1j], return_inverse=True)
        return points + np.random.default_rng(seed).normal(0, error_m, (len(vertices), 2))[vertex]

    return shapely.transform(lines, move)


def test_slack_is_the_angle_that_seven_metres_make_at_a_streets_end():
    lengths_m = np.array([100.0, 400])
    assert slack_deg(lengths_m) == pytest.approx(np.degrees(np.arctan(7 / lengths_m)), rel=0.01)
    angles = squared_up(np.array([88.0, 100, 177, 45.5, 262]), np.full(5, 4.0))
    assert angles == pytest.approx([90, 96, 180, 49.5, 266])
    assert length_ratio(np.array([100.0, 103]), np.array([103.0, 100])).tolist() == [1, 1]


@pytest.mark.parametrize("seed", range(3))
def test_a_shaken_grid_keeps_its_description_its_pattern_and_its_properties(seed):
    exact = shapely.segmentize(grid_lines(km=5, spacing=125, jitter=0, dead_ends=0.1), 25)
    other = grid_lines(km=5, spacing=125, jitter=15, dead_ends=0.1)
    cities = {"exact": exact, "shaken": shaken(exact, 1, seed), "other": other}
    result = sd.compare({name: placed(lines) for name, lines in cities.items()})
    assert result.distances["exact"]["shaken"] < result.distances["exact"]["other"] / 20
    both = result.rows_of("tiles", "exact").merge(result.rows_of("tiles", "shaken"), on="tile")
    assert len(both) > 20 and both["pattern_x"].equals(both["pattern_y"])
    for name in ("right_angles", "grid_alignment"):
        assert (both[f"{name}_x"] - both[f"{name}_y"]).abs().max() < 0.02


def test_straight_streets_drawn_with_a_shaky_hand_do_not_curve():
    lines = shapely.segmentize(grid_lines(km=3, spacing=200, jitter=20), 15)
    measures = tile_measures([sd.load(placed(shaken(lines, 2)))])[0]
    assert measures["curved"].median() < 0.1


def test_a_real_city_is_not_told_from_itself_at_two_metres():
    streets = sd.load("sample:salt-lake-city").network.to_geopandas().geometry.to_crs(32612)
    redrawn = streets.copy()
    redrawn[:] = shaken(streets.to_numpy(), 2)
    assert sd.compare({"a": streets, "b": redrawn}).rates["rate"][0] < 0.6
