"""Changed streets and metres, where it is known what was built and closed."""

from functools import cache

import numpy as np
import pyogrio
import pytest
import shapely
from atlas_towns import walled_lines
from known_parts import moved, said
from made_up import grid_lines, notes_of, placed, sample_elements
from pyproj import Geod

import streetdiff as sd

pytestmark = pytest.mark.xdist_group("change")


@cache
def three_dates():
    """First an estate of 6 by 6 blocks is built. Then a bent lane is, and one street closes."""
    grid = grid_lines(km=3, spacing=200, jitter=0)
    estate = moved(grid_lines(km=0.6, spacing=100, jitter=0), 1950, 0)
    lane = shapely.LineString([(-1400, -1500), (-1400, -1420), (-1340, -1340)])
    states = [list(grid), [*grid, *estate], [*grid[grid != grid[100]], *estate, lane]]
    frames = [placed(lines).assign(highway="residential", name="=Main") for lines in states]
    return sd.change(*frames, boundary=placed([shapely.box(-3000, -3000, 3000, 3000)]))


def test_each_step_has_its_streets_and_their_patterns():
    result = three_dates()
    steps, streets = result.tables["steps"], result.tables["changed_streets"]
    assert steps["added_m"].tolist() == pytest.approx([2 * 7 * 600, 180], rel=0.01, abs=10)
    assert steps["removed_m"].tolist() == pytest.approx([0, 200], abs=10)
    patterns = result.tables["new_patterns"][["step", "pattern", "share"]]
    assert patterns.to_numpy().tolist() == [[1, "gridiron", 1], [2, "fringe", 1]]
    assert "100% gridiron" in said(result) and "too scattered" in said(result)
    tiles = result.tables["change"].set_index(["step", "tile"])
    for verb, rows in streets.groupby("change"):
        metres = rows.groupby(["step", "tile"])["length_m"].sum().reindex(tiles.index, fill_value=0)
        assert (tiles[f"{verb}_m"] - metres).between(-1e-6, 1 + 1e-6).all()  # the table rounds up


def test_changed_streets_are_exported_with_their_true_shapes(tmp_path, coarse_figures):
    file = three_dates().save(tmp_path / "out") / "change.gpkg"
    assert pyogrio.list_layers(file)[:, 0].tolist() == ["change", "changed_streets"]
    streets = pyogrio.read_dataframe(file, layer="changed_streets")
    metres = [Geod(ellps="WGS84").geometry_length(line) for line in streets.geometry]
    assert metres == pytest.approx(streets["length_m"].tolist(), rel=0.004)
    assert set(streets["highway"]) == {"residential"} and set(streets["name"]) == {"=Main"}
    lane = streets.query("step == 2 and change == 'added'").union_all()
    assert lane.distance(placed([shapely.Point(-1400, -1420)]).geometry[0]) < 1e-6  # its bend


def test_two_dates_without_change_have_an_empty_layer(tmp_path):
    lines = placed(grid_lines(km=2))
    result = sd.open_result(sd.change(lines, lines).save(tmp_path / "out", report=False))
    assert "step" not in result.tables["change"] and result.tables["changed_streets"].empty
    assert sd.figures.changed_streets(result).axes[0].has_data()
    assert pyogrio.read_dataframe(tmp_path / "out/change.gpkg", layer="changed_streets").empty


def test_change_takes_an_entry_of_an_atlas(small_atlas):
    lines = walled_lines()
    closed = lines[np.argmin(shapely.distance(shapely.centroid(lines), shapely.Point(0, 0)))]
    far_estate = moved(grid_lines(km=1), 5000, 0)
    result = sd.change(
        "atlas:eden", placed([*lines[lines != closed], *far_estate]), atlas=small_atlas
    )
    step = result.tables["steps"].iloc[0]
    assert step["added_m"] == 0 and step["removed_m"] == pytest.approx(closed.length, abs=10)
    assert step["tiles"] == len(sd.load("atlas:eden", atlas=small_atlas).tiles)


def test_change_marks_the_planted_tiles_and_finds_no_metres_elsewhere(transplant):
    before, after, districts = transplant
    result = sd.change(before, after)
    table = result.tables["change"]
    tiles = shapely.box(*table[["west", "south", "east", "north"]].to_numpy().T)
    inside, outside = (
        table[shapely.within(tiles, districts.geometry[0])],
        table[shapely.disjoint(tiles, districts.geometry[0])],
    )
    assert (inside["added_m"] > 0).all() and (inside["distance"].dropna() > 0.5).all()
    assert len(outside) > 50 and (outside[["added_m", "removed_m"]] == 0).all(axis=None)
    assert "rate_misses_local_change" in notes_of(result)


def metres_by_tile(streets, table):
    """By Shapely and PROJ alone: the length of street in each tile, and how often it leaves it."""
    outlines = shapely.box(*table[["west", "south", "east", "north"]].to_numpy().T)
    lines = shapely.multilinestrings(streets.geometry.to_numpy())
    inside, exits = (shapely.intersection(x, lines) for x in (outlines, shapely.boundary(outlines)))
    metres = np.array([Geod(ellps="WGS84").geometry_length(part) for part in inside])
    return metres, shapely.get_num_coordinates(exits)


@pytest.mark.parametrize("moved_m", [0, 4, 25])
def test_change_gives_each_tile_the_metres_that_were_built_and_closed_in_it(moved_m):
    """Dead ends of 120 m come and go at the middles of a grid's streets, and all is shifted."""
    grid = grid_lines(km=4, spacing=200, jitter=0)
    feet = np.random.default_rng(0).permutation(
        [(x, y) for x in range(-1900, 2000, 200) for y in range(-2000, 2000, 200)]
    )
    tips = feet + np.array([0, 120])
    closed, built = np.split(shapely.linestrings(np.stack([feet, tips], 1)[:24]), 2)
    grid_after, built = (shapely.transform(x, lambda xy: xy + moved_m) for x in (grid, built))
    before, after = placed([*grid, *closed]), placed([*grid_after, *built])
    whole_area = placed([shapely.box(-3000, -3000, 3000, 3000)])
    table = sd.change(before, after, boundary=whole_area).tables["change"]
    grid, closed = (shapely.transform(x, lambda xy: xy + moved_m) for x in (grid, closed))
    streets_of = {  # all where the later date draws them
        "before_m": placed([*grid, *closed]),
        "after_m": after,
        "removed_m": placed(closed),
        "added_m": placed(built),
    }
    for column, streets in streets_of.items():
        expected, exits = metres_by_tile(streets, table)
        # The table samples streets every 5 m, measures on a sphere, and rounds up.
        allowed_m = 2.5 * exits + 0.003 * expected + 1
        assert ((table[column] - expected).abs() <= allowed_m).all(), column
        assert (table[column][expected == 0] == 0).all()


def test_change_measures_metres_and_includes_tiles_of_one_date():
    grid = grid_lines(km=2, spacing=200, jitter=0)
    result = sd.change(placed(grid), placed([*grid[1:], [(5000, 0), (5000, 700)]]))
    table = result.tables["change"]
    assert table[["added_m", "removed_m"]].sum().tolist() == pytest.approx([700, 200], abs=15)
    assert table.query("present == 'after'")["added_m"].sum() == pytest.approx(700, abs=5)
    with pytest.raises(sd.InputError, match="share no ground"):
        sd.change(placed(grid), placed(grid, lon=20))


def test_change_between_dates(server):
    dated = [
        one | {"tags": one["tags"] | {"start_date": "2020"}}
        if one["type"] == "way" and one["id"] % 40 == 0
        else one
        for one in sample_elements("Liège", 0.02)
    ]
    server.maps = [lambda: dated]
    result = sd.change("Liège", dates=("2015-01-01", "2024-01-01"), size=3)
    assert result.labels == ["Liège 2015-01-01", "Liège 2024-01-01"]
    assert result.tables["change"]["added_m"].sum() > 5 * result.tables["change"]["removed_m"].sum()
    longer = sd.change("Liège", dates=("2015-01-01", "2018-01-01", "2024-01-01"), size=3)
    assert longer.tables["steps"]["added_m"].tolist() == [0, *result.tables["steps"]["added_m"]]
