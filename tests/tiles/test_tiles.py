import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up import grid_city, grid_lines, placed
from pyproj import Geod

import streetdiff as sd
from streetdiff.tiles.grid import Grid, blocks_of, deal_blocks, lies_on

LON, LAT = st.floats(-180, 179.999), st.floats(-70, 70)


@given(LON, LAT, st.sampled_from([250, 700, 1000, 2000]), st.sampled_from([0, 0.5]))
def test_a_point_lies_in_its_cell_and_cells_are_square(lon, lat, size, offset):
    grid = Grid(size, offset=offset)
    west, south, east, north = grid.outlines(grid.cell_of(np.array([[lon, lat]])))[0]
    assert (lon - west + 1e-6) % 360 <= east - west + 2e-6
    assert south - 1e-6 <= lat <= north + 1e-6
    geod = Geod(ellps="WGS84")
    assert geod.inv(west, south, west, north)[2] == pytest.approx(size, rel=1e-4)
    assert geod.inv(west, south, east, south)[2] == pytest.approx(size, rel=0.015)


@given(LON, LAT, st.integers(0, 99), st.sampled_from(["none", "basic", "merge"]))
def test_tiles_are_simple_connected_and_inside_their_outline(lon, lat, seed, cleaning):
    streets = grid_city(lon, lat, km=2.4, dead_ends=0.4, seed=seed)
    city = sd.load(streets, clean=cleaning, crs="lon,lat")  # wherever it lies
    assert len(city.tiles) >= 2
    for row in range(len(city.tiles)):
        tile = city.tiles[row : row + 1]
        graph = nx.Graph(tile.ends.tolist())
        assert nx.is_connected(graph) and len(graph) == len(tile.xy)
        assert graph.number_of_edges() == len(tile.ends) >= 10
        assert all(degree <= tile.street_count[node] for node, degree in graph.degree)
        assert np.abs(tile.xy).max() <= 508


def test_junctions_on_a_border_keep_their_street_count():
    city = sd.load(grid_city(km=8), size=4, area="square")
    assert len(city.tiles) == 16
    assert set(city.tiles.street_count) == {4}


def test_a_city_across_the_180th_meridian_is_tiled_as_any_other():
    across, home = (sd.load(grid_city(lon, -17, km=8), size=6, area="square") for lon in (180, 0))
    assert len(across.tiles) == len(home.tiles) == 36
    assert across.indicators["street_km"] == pytest.approx(home.indicators["street_km"], rel=1e-3)
    assert across.table["fractal_dimension"].mean() == pytest.approx(
        home.table["fractal_dimension"].mean(), abs=0.02
    )


def test_the_papers_tiles_are_hundredths_of_a_degree():
    outlines = sd.load(grid_city(lat=60), protocol="paper").outlines
    assert outlines[:, 2:] - outlines[:, :2] == pytest.approx(0.01)
    assert outlines * 100 == pytest.approx((outlines * 100).round())


def test_the_urban_area_crosses_a_river_and_leaves_out_a_village():
    import shapely

    def moved(km, east):
        return shapely.transform(
            grid_lines(km=km, spacing=100), lambda xy: xy + np.array([east, 0])
        )

    streets = placed([*moved(4, -2500), *moved(4, 2500), *moved(2, 11_000)])
    city = sd.load(streets, area="urban", size=30)
    assert city.outlines[:, 0].min() < 9.96 and 10.04 < city.outlines[:, 2].max() < 10.08
    assert sd.load(streets, area="square", size=30).outlines[:, 2].max() > 10.11


@given(st.integers(15, 400), st.integers(0, 99))
def test_blocks_stay_whole_and_folds_are_balanced(count, seed):
    rng = np.random.default_rng(seed)
    centres = rng.normal((10, 45), 0.002 * np.sqrt(count), (count, 2))
    (block,) = blocks_of([centres], 3)
    (fold,) = deal_blocks([block], 5, rng)
    assert all(len(set(fold[block == own])) == 1 for own in set(block))
    sizes = np.bincount(fold, minlength=5)
    assert (sizes > 0).sum() >= 4 and np.ptp(sizes) <= np.unique(block, return_counts=True)[1].max()


def test_tiles_that_come_cut_keep_their_names_and_lines():
    lines = grid_lines(km=0.8, spacing=200)
    frame = placed([*lines, *lines, lines[0]], tile=["a"] * 40 + ["b"] * 40 + ["thin"])
    city = sd.load(frame, tile_column="tile", clean="none")
    assert city.table["tile"].tolist() == ["a", "b"]
    assert np.diff(city.tiles.street_offsets).tolist() == [40, 40]
    assert len(city.left_out) == 1


@pytest.mark.parametrize("west", [10, 179.995])
@pytest.mark.parametrize(("shift", "is_same"), [(0, True), (0.85, True), (0.95, False), (1, False)])
def test_tiles_cover_the_same_ground_if_they_overlap_by_over_a_tenth(west, shift, is_same):
    tile = np.array([[west, 0, west + 0.01, 0.01]])
    moved_west = (west + 0.01 * shift + 180) % 360 - 180
    other = np.array([[moved_west, 0, moved_west + 0.01, 0.01]])
    assert [lies_on(tile, other)[0], lies_on(other, tile)[0]] == [is_same, is_same]
    assert lies_on(other, tile, margin_m=200).all()
