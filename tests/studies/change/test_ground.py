"""change compares the ground that both sources cover, in bounded batches, once."""

import numpy as np
import pytest
import shapely
from made_up import grid_lines, notes_of, placed

import streetdiff as sd
from streetdiff.studies.change import matching
from streetdiff.studies.change.matching import constant_offset_m
from streetdiff.tiles.grid import Grid

TOWN = grid_lines(km=4, spacing=200, jitter=15)
WHOLE_AREA = placed([shapely.box(-4000, -4000, 4000, 4000)])


def changed_km(result):
    return (result.tables["change"][["added_m", "removed_m"]].sum() / 1000).tolist()


def clipped(lines, polygon):
    parts = shapely.get_parts(shapely.intersection(lines, polygon))
    return parts[shapely.length(parts) > 0]


CUTS = {
    "clipped": clipped(TOWN, shapely.box(-3000, -3000, 1300, 3000)),
    "whole streets": TOWN[shapely.within(TOWN, shapely.box(-3000, -3000, 100, 3000))],
    "a corner": clipped(
        TOWN, shapely.box(-3000, -3000, 3000, 3000) - shapely.box(100, 100, 3000, 3000)
    ),
}


@pytest.mark.parametrize("cut", CUTS)
@pytest.mark.parametrize("step", [1, -1])
def test_ground_that_one_file_leaves_out_is_named_and_not_counted(cut, step):
    result = sd.change(*[placed(TOWN), placed(CUTS[cut])][::step])
    table = result.tables["change"]
    assert changed_km(result) == [0, 0]
    assert "less_ground" in notes_of(result)
    assert table["compared"].sum() >= 5 and table["distance"][~table["compared"]].isna().all()
    assert set(result.tiles["tile"]) <= set(table["tile"][table["compared"]])


@pytest.mark.parametrize("step", [1, -1])
def test_ground_between_long_ways_that_cross_a_cut_is_not_counted(step):
    town = grid_lines(km=6, spacing=200, jitter=0)
    x, y = shapely.get_coordinates(shapely.centroid(town)).T
    is_stray = (x < 1600) & (np.abs((y + 400) % 800 - 400) < 50)
    extract = town[(x < -900) | is_stray]
    result = sd.change(*[placed(town), placed(extract)][::step], distance_only=True)
    assert changed_km(result) == [0, 0] and result.tables["change"]["compared"].sum() >= 5


def test_a_boundary_says_that_all_the_ground_is_covered():
    lost_km = (shapely.length(TOWN).sum() - shapely.length(CUTS["whole streets"]).sum()) / 1000
    result = sd.change(placed(CUTS["whole streets"]), placed(TOWN), boundary=WHOLE_AREA)
    assert changed_km(result) == pytest.approx([lost_km, 0], rel=0.02)


def test_a_hole_inside_and_a_new_district_outside_both_count():
    is_razed = shapely.within(TOWN, shapely.box(-900, -900, 900, 900))
    estate = shapely.transform(grid_lines(0.8, 200, 0), lambda xy: xy + np.array([2800, 0]))
    road = shapely.LineString([shapely.get_coordinates(TOWN[219])[1], (2400, 0)])
    result = sd.change(placed(TOWN), placed([*TOWN[~is_razed], *estate, road]))
    expected = [8 + road.length / 1000, shapely.length(TOWN[is_razed]).sum() / 1000]
    assert changed_km(result) == pytest.approx(expected, rel=0.02)
    assert result.tables["change"]["compared"].all()


def test_a_cut_at_the_rim_does_not_hide_a_new_road_in_a_wide_bay():
    town = grid_lines(km=8, spacing=200, jitter=0)
    town = town[~shapely.intersects(town, shapely.box(-1399, 1, 1399, 5000))]
    exits = [shapely.LineString([(x, -4000), (x, -4500)]) for x in range(-3000, 3001, 1000)]
    cut_exits = clipped(exits, shapely.box(-5000, -4150, 5000, 0))
    road = shapely.LineString([(-1400, 2000), (1400, 2000)])
    dates = placed([*town, *cut_exits]), placed([*town, *exits, road])
    result = sd.change(*dates, distance_only=True)
    assert "less_ground" in notes_of(result)
    assert changed_km(result) == pytest.approx([2.8, 0], abs=0.03)


@pytest.mark.parametrize("step", [1, -1])
def test_new_streets_count_up_to_the_edge_of_a_small_old_map(step):
    today = grid_lines(km=6, spacing=200, jitter=0)
    old_map = clipped(today, shapely.box(-601, -1401, 601, 1401))
    avenues = [shapely.LineString([(x, -3000), (x, 3000)]) for x in (-300, 100)]
    dates = placed(old_map), placed(shapely.get_parts(shapely.union_all([*today, *avenues])))
    result = sd.change(*dates[::step])
    assert changed_km(result)[::step] == pytest.approx([2 * 2.8, 0], abs=0.3)
    left_out_km = result.tables["change"]["left_out_m"].sum() / 1000
    whole_km = (shapely.length([*today, *avenues]).sum() - shapely.length(old_map).sum()) / 1000
    assert left_out_km + sum(changed_km(result)) == pytest.approx(whole_km, rel=0.01)


@pytest.mark.parametrize("seed", range(4))
def test_a_constant_offset_is_taken_out_and_named(seed):
    offset_m = np.random.default_rng(seed).uniform(-150, 150, 2)
    closed = TOWN[210]
    later = shapely.transform(TOWN[closed != TOWN], lambda xy: xy + offset_m)
    result = sd.change(placed(TOWN), placed(later), distance_only=True)
    assert changed_km(result) == pytest.approx([0, closed.length / 1000], abs=0.02)
    assert notes_of(result)["drawn_with_offset"]["offset_m"] == pytest.approx(
        np.hypot(*offset_m), abs=0.5
    )


def test_no_offset_is_found_between_cuts_of_a_regular_grid_or_between_other_streets():
    grid = grid_lines(km=4, spacing=100, jitter=0)
    cuts = [clipped(grid, shapely.box(x, -2000, x + 2500, 2000)) for x in (-2050, -550)]
    unrelated = [
        grid_lines(km=4, spacing=spacing, jitter=40, seed=spacing) for spacing in (130, 170)
    ]
    for pair in (cuts, unrelated):
        assert not constant_offset_m(*(sd.load(placed(lines)).network for lines in pair)).any()


def test_countryside_counts_also_for_a_loaded_city():
    lane = shapely.LineString([(3000, 0), (3000, 900)])
    roads = grid_lines(km=8, spacing=1000, jitter=0)
    dates = [
        placed([*TOWN, *roads, *new])
        for new in ([], [shapely.transform(lane, lambda xy: xy + 300)])
    ]
    of_files, loaded = sd.change(*dates), sd.change(*map(sd.load, dates))
    assert changed_km(loaded) == changed_km(of_files) == pytest.approx([0.9, 0], abs=0.02)


@pytest.mark.parametrize(("step", "verb"), [(1, "added"), (-1, "removed")])
@pytest.mark.parametrize("kept_class", ["primary", "motorway"])
def test_a_class_that_one_date_lacks_altogether_is_named(step, verb, kept_class):
    classes = np.where(np.arange(len(TOWN)) == 210, kept_class, "residential")
    motorway = shapely.LineString([(-1500, 100), (1500, 100)])
    whole = placed([*TOWN, motorway], highway=[*classes, "motorway"])
    result = sd.change(*[whole[:-1], whole][::step], distance_only=True)
    note = notes_of(result).get("classes_missing")
    assert bool(note) == (kept_class != "motorway")
    if note:
        assert (note["classes"], note["change"]) == ("motorway", verb)
        assert note["missing_km"] == pytest.approx(3, abs=0.05)
    assert changed_km(result)[::step] == pytest.approx([3, 0], abs=0.03)


def test_matching_is_the_same_in_many_bands_and_is_cached(cold_cache, monkeypatch):
    networks = [sd.load(placed(lines)).network for lines in (TOWN[::2], TOWN[40:])]
    whole = matching.matched_lengths(*networks, Grid())
    monkeypatch.setattr(matching, "_BAND_KM", 7)
    banded = matching._match([matching._Segments(network) for network in networks], Grid())
    monkeypatch.delattr(matching, "_match")
    for lengths in (banded, matching.matched_lengths(*networks, Grid())):
        assert all(np.allclose(lengths[name], whole[name], rtol=1e-12) for name in whole)
