"""Districts' profiles, changed streets and resemblance, on towns whose parts are known."""

from functools import cache

import numpy as np
import pyogrio
import pytest
import shapely
from atlas_towns import towns, walled_lines
from made_up import grid_lines, placed, town
from pyproj import Geod
from scipy.spatial.distance import cdist

import streetdiff as sd
from streetdiff.cities.described import tile_measures
from streetdiff.cli.main import tidied
from streetdiff.descriptions.description import SHAPE
from streetdiff.studies.questions import findings
from streetdiff.results.exports import with_shapes
from streetdiff.studies.resemble.scores import resemblance, world_sample

pytestmark = pytest.mark.xdist_group("parts")
OLD_TOWN = shapely.box(-2400, -2400, 0, 0)


def said(result):
    return " ".join(findings(result))


def moved(lines, east_m, north_m):
    return shapely.transform(lines, lambda xy: xy + np.array([east_m, north_m]))


@cache
def mixed_town():
    """Blocks of 200 m, an old town with blocks of 100 m, and a hamlet out to the east."""
    coarse = grid_lines(km=6, spacing=200, jitter=6)
    fine = moved(grid_lines(km=2.3, spacing=100, jitter=6, seed=1), -1200, -1200)
    hamlet = moved(grid_lines(km=0.22, spacing=70, jitter=0), 5000, 0)
    lines = [*coarse[~shapely.within(coarse, OLD_TOWN)], *fine, *hamlet]
    return sd.load(placed(lines), label="Mixed", all_tiles=True)


@cache
def small_districts():
    squares = {
        "Old": shapely.box(-1800, -1800, -600, -600),
        "Plot": shapely.box(-1230, -1230, -1170, -1170),
        "New": shapely.box(700, 700, 2300, 2300),
        "Far": shapely.box(20_000, 0, 21_000, 1000),
    }
    return sd.within(mixed_town(), districts=placed(squares.values(), name=list(squares)))


def test_every_district_has_a_profile_however_small():
    result = small_districts()
    districts = result.tables["districts"].set_index("district")
    blocks = result.tables["district_properties"].query("property == 'block_size_ha'")
    blocks = blocks.set_index("district")
    # Blocks of 100 m have 1 ha and those of 200 m have 4. The old town is a sixth of the ground.
    assert blocks["value"][["Old", "Plot", "New"]].tolist() == pytest.approx([1, 1, 4], rel=0.05)
    assert blocks["city_value"]["Old"] == pytest.approx(4, rel=0.05)
    assert blocks["percentile"][["Old", "Plot"]].max() < 17 < blocks["percentile"]["New"]
    assert districts["pattern"][["Old", "Plot", "New"]].tolist() == ["gridiron"] * 3
    assert districts["junctions"]["Old"] == 12 * 12 and districts["windows"]["Far"] == 0
    assert districts["own_share"]["Plot"] < 0.05 and districts["own_share"]["New"] > 0.6
    shares = result.tables["district_patterns"].groupby("district")["share"].sum()
    assert shares[["Old", "Plot", "New"]].tolist() == pytest.approx([1, 1, 1])
    assert "round it: Plot." in said(result) and "next to Far." in said(result)


def test_unusual_places_lie_apart_and_none_is_fringe():
    result = small_districts()
    tiles, places = result.tables["unusual"], result.tables["unusual_places"]
    assert len(tiles) == len(mixed_town().tiles) and (tiles["pattern"] == "fringe").any()
    assert "fringe" not in set(places["pattern"])
    assert placed([OLD_TOWN]).geometry[0].contains(shapely.Point(places[["lon", "lat"]].iloc[0]))
    rows = tiles.set_index("tile").loc[places["tile"]].reset_index()
    squares = with_shapes(rows).geometry.to_numpy()
    assert shapely.intersects(squares[:, None].copy(), squares).sum() == len(squares) > 1


def test_a_half_empty_tile_is_not_listed_however_unusual():
    lines = grid_lines(km=6, spacing=150, jitter=6)
    east_m = shapely.get_coordinates(shapely.centroid(lines))[:, 0]
    is_under_park = (east_m > 500) & (np.abs(east_m % 1000 - 500) < 260)
    city = sd.load(placed(lines[~is_under_park]))
    tables = sd.within(city, distance_only=True).tables
    tiles = tables["unusual"].assign(served=tile_measures([city])[0]["served"]).set_index("tile")
    tiles = tiles[tiles["pattern"] != "fringe"]
    assert tiles["served"][tiles["unusualness"].idxmax()] < 0.8
    assert tiles["served"][tables["unusual_places"]["tile"]].min() >= 0.8


def test_districts_without_rates_save_open_and_report(tmp_path, coarse_figures):
    result = sd.open_result(small_districts().save(tmp_path / "out"))
    assert result.labels == ["Mixed"] and said(result) == said(small_districts())
    borders = pyogrio.read_dataframe(tmp_path / "out/districts.gpkg")
    assert borders["district"].tolist() == ["Old", "Plot", "New", "Far"]
    assert borders.to_crs(32632).area[0] == pytest.approx(1200**2, rel=0.01)
    assert "classifier" not in (tmp_path / "out/report.html").read_text("utf-8").split("<script")[0]
    with pytest.raises(sd.InputError, match="two places of 15 tiles"):
        sd.relate(result, group="kind")


def test_automatic_sectors_have_borders_that_hold_their_tiles():
    result = sd.within(mixed_town(), distance_only=True)
    borders = with_shapes(result.tables["districts"]).set_index("district").geometry
    tiles = with_shapes(result.tables["unusual"])
    centres = shapely.centroid(tiles.geometry.to_numpy())
    assert shapely.dwithin(borders[tiles["district"]].to_numpy(), centres, 2e-5).all()  # 2 m


def test_districts_off_the_city_are_refused():
    with pytest.raises(sd.InputError, match="No district lies on"):
        sd.within(mixed_town(), districts=placed([OLD_TOWN], lon=11))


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


@pytest.mark.parametrize("days", [["2015-01-01", "2020-01-01"], ["2015-01-01"] * 3])
def test_dates_may_stand_before_the_place(days):
    flags = [word for day in days for word in ("--dates", day)]
    assert list(tidied(["change", "--dates", *days, "Porto"])) == ["change", *flags, "Porto"]


@pytest.fixture(scope="module")
def atlas(tmp_path_factory):
    path = tmp_path_factory.mktemp("parts") / "small.atlas"
    sd.build_atlas({name: towns()[name] for name in ("Éden", "Twin", "Comb")}, path)
    return path


def test_change_takes_an_entry_of_an_atlas(atlas):
    lines = walled_lines()
    closed = lines[np.argmin(shapely.distance(shapely.centroid(lines), shapely.Point(0, 0)))]
    far_estate = moved(grid_lines(km=1), 5000, 0)
    result = sd.change("atlas:eden", placed([*lines[lines != closed], *far_estate]), atlas=atlas)
    step = result.tables["steps"].iloc[0]
    assert step["added_m"] == 0 and step["removed_m"] == pytest.approx(closed.length, abs=10)
    assert step["tiles"] == len(sd.load("atlas:eden", atlas=atlas).tiles)


def fine_town(lon, km=5):
    return town(f"Fine {lon}", lon, km=km, spacing=100, jitter=6, seed=lon)


def test_resemble_marks_the_part_that_was_built_as_the_targets_were(tmp_path, coarse_figures):
    result = sd.resemble(mixed_town(), [fine_town(20), fine_town(30)])
    result = sd.open_result(result.save(tmp_path / "out"))
    tiles, old_town = with_shapes(result.tables["resemblance"]), placed([OLD_TOWN]).geometry[0]
    assert tiles["looks_alike"][tiles.within(old_town)].tolist() in ([True], [True] * 2, [True] * 4)
    assert not tiles["looks_alike"][tiles.disjoint(old_town)].any()
    assert tiles["score"].isna().equals(tiles["pattern"] == "fringe") and tiles["score"].hasnans
    assert result.labels == ["Mixed"] and len(list((tmp_path / "out/networks").iterdir())) == 1
    typical = with_shapes(result.tables["typical_places"]).to_crs(3035)
    assert typical.length.tolist() == pytest.approx([20_000] * 2, rel=0.1)  # 10 streets each way


def test_nothing_is_claimed_where_nothing_is_alike():
    result = sd.resemble(town("Coarse", 30, spacing=230, seed=2), fine_town(20))
    assert said(result).startswith("No part of Coarse looks like Fine 20")


def of_the_world(rows):
    """Real windows, as a city in the Pacific."""
    windows = world_sample().descriptions[rows].astype(np.float32)[:, None]
    return Ground(windows, np.arange(len(windows)) % 8, np.array([-140.0, 0]))


@pytest.mark.parametrize(("windows", "closest"), [(200, 3), (1500, 5)])
def test_a_gap_is_the_mean_distance_from_the_closest_windows(windows, closest):
    city, target = of_the_world(np.arange(40)), of_the_world(40 + np.arange(windows))
    distances = cdist(*(SHAPE.distance_points(one.windows[:, 0]) for one in (city, target)))
    expected = np.sort(distances)[:, :closest].mean(axis=1)
    assert resemblance(city, [target]).gaps[:, 0] == pytest.approx(expected, abs=1e-3)


def test_a_place_has_one_score_whatever_else_its_city_holds():
    target = of_the_world(np.arange(100, 400))
    alone, among = (resemblance(of_the_world(np.arange(n)), [target]).scores for n in (10, 60))
    assert alone == pytest.approx(among[:10], abs=0.1) and np.ptp(alone) > 1


def test_a_uniform_city_looks_like_targets_of_which_only_one_is_of_its_kind():
    targets = [town("Coarse", 30, spacing=230, seed=2), town("Closed", 20, dead_ends=0.6)]
    without, beside = (
        sd.resemble(fine_town(10), [*targets, *more]).tables["resemblance"]
        for more in ([], [fine_town(40)])
    )
    assert not without["looks_alike"].any() and beside["looks_alike"].all()


def test_targets_by_country_leave_out_the_citys_own_ground(atlas):
    entries = sd.atlas(atlas=atlas).set_index("key")
    countries = entries["country"][["eden", "twin"]].tolist()
    result = sd.resemble({"Éden": towns()["Éden"]}, "atlas:twin", country=countries, atlas=atlas)
    assert result.tables["targets"]["target"].tolist() == ["Twin"]
    assert "sharing ground with Éden" in " ".join(result.run["notes"])
    with pytest.raises(sd.InputError, match=r"no entry in the continent 'Asia'\. It has: Europe"):
        sd.resemble(mixed_town(), continent="Asia", atlas=atlas)
    with pytest.raises(sd.InputError, match="no effect"):
        sd.resemble(mixed_town(), fine_town(20), seed=1)
