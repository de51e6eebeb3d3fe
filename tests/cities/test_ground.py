"""One rule of ground, however a city is handed in."""

from functools import cache

import numpy as np
import pytest
import shapely
from atlas_towns import cut_out_lines
from made_up import grid_lines, notes_of, placed

import streetdiff as sd
from streetdiff.geometry.earth import offset_m

HOME = np.array([10.0, 45])
HAMLET = grid_lines(km=0.2, spacing=60, jitter=0)


def moved(lines, east_m, north_m=0):
    return shapely.transform(lines, lambda xy: xy + np.array([east_m, north_m]))


@cache
def town_and_country():
    """A town of 6 km, and hamlets of 16 junctions 2 km apart to its north."""
    hamlets = [moved(HAMLET, x, y) for x in range(-4400, 4400, 2100) for y in (5600, 7900)]
    return placed([*grid_lines(km=6, spacing=150), *np.concatenate(hamlets)])


def names(city):
    return city.table["tile"].tolist()


def test_a_file_an_object_a_boundary_a_place_and_an_entry_have_the_same_tiles(tmp_path):
    streets, path = town_and_country(), tmp_path / "town.parquet"
    streets.to_parquet(path)
    sd.build_atlas({"Town": path}, tmp_path / "own.atlas")
    city = sd.load(streets)
    assert 30 <= len(city.tiles) <= 49 and np.abs(offset_m(city.centres, HOME)).max() < 3500
    for other in (
        sd.load(path),
        sd.load(path, boundary=placed([shapely.box(-9e3, -9e3, 9e3, 9e3)])),
        sd.load(path, area="urban"),
        sd.load(path, size=20),
        sd.load("atlas:town", atlas=tmp_path / "own.atlas"),
    ):
        assert names(other) == names(city)


@pytest.mark.parametrize("options", [{"all_tiles": True}, {"area": "square"}])
def test_the_countryside_is_fringe_and_is_counted_where_it_is_left_out(options):
    city, every = sd.load(town_and_country()), sd.describe(town_and_country(), **options).tiles
    is_fringe = every["pattern"] == "fringe"
    assert is_fringe.any() and every["tile"][~is_fringe].tolist() == names(city)
    assert notes_of(city)["tiles_left_out"]["counts"].startswith(f"{is_fringe.sum()} tiles")


def test_classic_indicators_are_of_all_that_was_given():
    whole_km = town_and_country().to_crs(32632).length.sum() / 1000
    assert sd.load(town_and_country()).indicators["street_km"] == pytest.approx(whole_km, rel=0.01)


def test_the_papers_protocol_keeps_the_countryside():
    assert (sd.describe(town_and_country(), protocol="paper").tiles["pattern"] == "fringe").any()


@pytest.mark.parametrize(("spacing", "is_built_up"), [(300, True), (380, True), (600, False)])
def test_large_blocks_are_built_up_and_fields_are_not(spacing, is_built_up):
    city = sd.load(placed(grid_lines(km=8, spacing=spacing, jitter=5)))
    inner_tiles = (np.abs(offset_m(city.centres, HOME)).max(axis=1) < 3000).sum()
    assert inner_tiles >= 0.9 * 36 if is_built_up else not len(city.tiles)


@pytest.mark.parametrize("size", [20, 40])
def test_a_city_goes_on_across_a_wide_river_and_another_town_is_named(size):
    banks = [moved(grid_lines(km=6, spacing=150, seed=side), 4250 * side - 4250) for side in (0, 2)]
    village = moved(grid_lines(km=1.5, spacing=100), 0, 16_000)
    city = sd.load(placed([*banks[0], *banks[1], *village]), area="urban", size=size)
    assert names(city) == names(sd.load(placed([*banks[0], *banks[1]])))
    assert ("of other towns" in notes_of(city)["tiles_left_out"]["counts"]) == (size == 40)


def test_a_cut_reads_as_the_same_ground_inside_a_boundary():
    shape = {"spacing": 100, "jitter": 3}
    cut = sd.describe(placed(cut_out_lines(2550, **shape)))
    box = placed([shapely.box(-2550, -2550, 2550, 2550)])
    inside = sd.describe(placed(grid_lines(km=8, **shape)), boundary=box)
    assert set(cut.tiles["pattern"]) == set(inside.tiles["pattern"]) == {"gridiron"}
    # The edge is found to within 100 m, so a tile whose centre lies on it may go either way.
    out_m = np.abs(offset_m(cut.city("City 1").centres, HOME)).max(axis=1)
    assert out_m.max() < 2550 + 100 and len(cut.tiles) >= 0.75 * len(inside.tiles)
    assert "the data's edge cuts" in " ".join(cut.run["sources"]["City 1"]["notes"])


def test_too_few_built_up_tiles_are_refused_with_the_remedy_that_works():
    hamlets = [moved(HAMLET, x, y) for x in range(0, 8000, 2000) for y in range(0, 12000, 2000)]
    country = {name: placed(np.concatenate(hamlets), lon) for name, lon in (("A", 10), ("B", 20))}
    with pytest.raises(sd.InputError, match=r"0 built up.*all_tiles"):
        sd.compare(country)
    assert sd.compare(country, all_tiles=True, distance_only=True).cities["tiles"].min() >= 15


def test_a_city_that_joins_a_saved_study_takes_its_rule_and_a_mixture_is_named():
    other = placed(grid_lines(spacing=200), 20)
    saved = sd.describe({"Other": other}, all_tiles=True)
    joined = sd.compare([saved, {"Town": town_and_country()}], distance_only=True)
    assert (joined.rows_of("tiles", "Town")["pattern"] == "fringe").any()
    mixed = sd.compare([sd.load(town_and_country(), all_tiles=True), other], distance_only=True)
    for result, is_named in ((joined, False), (mixed, True)):
        assert ("unlike_ground" in notes_of(result)) == is_named
