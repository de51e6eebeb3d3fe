"""Access by tile and by district."""

import numpy as np
import pytest
import shapely
from made_up import grid_lines, placed

import streetdiff as sd


def districts_of(streets, *boxes):
    shapes = placed([shapely.box(*box) for box in boxes], name=list("ABC")[: len(boxes)])
    return sd.within(streets, districts=shapes, distance_only=True).tables["districts"]


def test_a_small_district_has_the_figures_of_its_own_streets_and_routes_that_leave_it():
    lines = list(grid_lines(km=4, spacing=200, jitter=0))
    lines.append([(0, 0), (100, 100)])  # the only dead end
    table = districts_of(
        placed(lines), (60, 60, 140, 140), (360, 360, 440, 440), (240, 40, 360, 160)
    )
    assert table["dead_ends"].tolist() == pytest.approx([1, 0, np.nan], nan_ok=True)
    assert table["reach_km"][1] == pytest.approx(2 * 0.8**2 * 10, rel=0.01)  # the walk's diamond
    assert table["reach_km"][0] < 0.8 * table["reach_km"][1]


@pytest.mark.parametrize("shift_m", [-4, 0, 4])
def test_junctions_on_a_border_count_in_part_wherever_it_was_drawn(shift_m):
    """A block has a quarter of each of its four corners, and here one dead end inside."""
    lines = [*grid_lines(km=4, spacing=200, jitter=0), [(0, 0), (100, 100)]]
    table = districts_of(placed(lines), np.add((0, 0, 200, 200), shift_m))
    assert table["dead_ends"][0] == pytest.approx(0.5)


def test_the_cut_edge_of_a_file_does_not_lower_its_access():
    whole = grid_lines(km=8, spacing=125, jitter=0)
    cut = shapely.clip_by_rect(whole, -2570, -2570, 2570, 2570)
    result = sd.describe(placed(cut[~shapely.is_empty(cut)]))
    reach = result.tiles["reach_km"].dropna()
    assert len(reach) > 8 and reach.to_numpy() == pytest.approx(2 * 0.8**2 * 16, rel=0.02)
    assert result.cities["reach_km"][0] == pytest.approx(reach.mean(), rel=0.001)


def test_a_tile_has_the_mean_of_its_junctions():
    tiles, junctions = sd.describe("sample:auckland").tiles, sd.access("sample:auckland")
    means = tiles[["geometry"]].sjoin(junctions).groupby(level=0)[["reach_km", "detour"]].mean()
    np.testing.assert_allclose(tiles[["reach_km", "detour"]], means, rtol=1e-3)
