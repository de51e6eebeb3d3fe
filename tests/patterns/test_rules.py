from dataclasses import replace
from functools import partial

import drawn_patterns as drawn
import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from made_up import placed

import streetdiff as sd
from streetdiff.cities.described import tile_measures, tile_places
from streetdiff.descriptions.survey import Survey

DRAWINGS = {
    "gridiron": [
        partial(drawn.grid, east=x, north=y) for x, y in ((60, 60), (250, 250), (260, 80))
    ],
    "staggered grid": [drawn.bricks],
    "patchwork": [drawn.turned_grids],
    "web": [drawn.voronoi, drawn.triangles, drawn.radial],
    "curvilinear": [drawn.loops_and_lollipops],
    "comb": [drawn.comb, drawn.fishbone],
    "branching": [drawn.tree],
    "fringe": [drawn.hamlets],
}
CASES = [(pattern, draw) for pattern, draws in DRAWINGS.items() for draw in draws]


def measured(city):
    return tile_measures([city])[0]


@pytest.mark.parametrize(("pattern", "draw"), CASES)
def test_a_drawing_gets_its_name_at_any_rotation_and_latitude(pattern, draw):
    rng = np.random.default_rng(CASES.index((pattern, draw)))
    city = drawn.drawn_city(draw(rng), rng.uniform(0, 360), lat=rng.uniform(-65, 65))
    tiles = measured(city)
    assert set(tiles["pattern"]) == {pattern}
    assert (tiles["grain"] == "none").all() == (pattern == "fringe")


@pytest.mark.parametrize(("side_m", "grain"), [(70, "fine"), (150, "medium"), (240, "coarse")])
def test_a_grid_has_the_grain_of_its_blocks(side_m, grain):
    tiles = measured(drawn.drawn_city(drawn.grid(None, side_m), 20))
    assert set(tiles["grain"]) == {grain}
    assert tiles["city_blocks_per_km2"].mean() == pytest.approx(1e6 / side_m**2, rel=0.1)


def test_a_few_tiny_blocks_do_not_make_a_comb_fine():
    lines = drawn.comb(np.random.default_rng(0))
    closes = [shapely.box(*line[1], *np.add(line[1], 45)).boundary for line in lines[40::3]]
    tiles = measured(drawn.drawn_city(lines + closes))
    assert (tiles["block_size_ha"] < 1.5).any()
    assert set(tiles["grain"]) == {"coarse"}


def test_straight_lines_leave_curves_unknown_and_other_patterns_as_they_were():
    city = sd.load("sample:auckland")
    streets = city.network.to_geopandas().query("u != v")
    straight = shapely.linestrings(city.network.junctions[streets[["u", "v"]]])
    other = sd.load(streets.set_geometry(straight, crs=4326).geometry)
    before, after = (measured(one).set_axis(one.table["tile"]) for one in (city, other))
    assert before["curved"].notna().all()
    assert after["curved"].isna().all()
    kept = before["pattern"][~before["pattern"].isin(["curvilinear"])]
    assert (kept == after["pattern"].reindex(kept.index)).mean() > 0.8


def test_a_part_has_the_rows_of_the_whole_and_the_cache_changes_none(cold_cache):
    city, rows = sd.load("sample:auckland"), np.arange(3, 40, 2)
    whole, unsurveyed = measured(city), replace(city, surveyed={})
    for same in (city, unsurveyed, unsurveyed):  # the last comes from the cache
        of_all, of_part = tile_measures([same, same.take(rows)])
        pd.testing.assert_frame_equal(of_all, whole)
        pd.testing.assert_frame_equal(of_part, whole.iloc[rows].reset_index(drop=True))
        assert tile_places(same.take(rows)).tolist() == tile_places(city)[rows].tolist()


def test_a_cached_city_is_neither_measured_nor_placed_again(monkeypatch):
    first = sd.describe("sample:auckland").tables["tiles"]
    monkeypatch.setattr(Survey, "measure_tiles", None)
    for name in ("measure_bare_tiles", "place_names"):
        monkeypatch.delattr(f"streetdiff.cities.described.{name}")
    pd.testing.assert_frame_equal(sd.describe("sample:auckland").tables["tiles"], first)


@pytest.mark.parametrize(("draw", "pattern"), [(drawn.grid, "gridiron"), (drawn.voronoi, "web")])
def test_tiles_without_a_network_are_named_too(draw, pattern):
    city = drawn.drawn_city(draw(np.random.default_rng(0)), 35)
    tiles = measured(replace(city, networks=None))
    assert set(tiles["pattern"]) == {pattern}
    assert tiles["curved"].isna().all()


def test_the_rim_of_a_tile_that_came_cut_does_not_stagger_its_grid():
    """Only 16 of its 36 junctions have kept four streets."""
    steps = np.arange(6) * 180.0
    lines = [shapely.LineString([(x, y) for x in steps]) for y in steps]
    lines += [shapely.LineString([(x, y) for y in steps]) for x in steps]
    streets = gpd.GeoDataFrame(placed(lines)).assign(tile="only")
    assert measured(sd.load(streets, tile_column="tile"))["pattern"].tolist() == ["gridiron"]
