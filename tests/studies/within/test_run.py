"""Districts' profiles and unusual places, on cities whose parts are known."""

from functools import cache

import numpy as np
import pyogrio
import pytest
import shapely
from known_parts import OLD_TOWN, mixed_town, said, sample
from made_up import grid_lines, placed

import streetdiff as sd
from streetdiff.cities.described import tile_measures
from streetdiff.results.exports import with_shapes

pytestmark = pytest.mark.xdist_group("within")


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
    with pytest.raises(sd.InputError, match="No column 'kind'"):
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


def test_within_singles_out_a_planted_district(transplant):
    _, after, districts = transplant
    result = sd.within(after, districts=districts)
    assert result.cities.set_index("city")["mean_rate"].idxmax() == "planted"
    assert result.tiles.groupby("city")["unusualness"].mean().idxmax() == "planted"


def test_within_has_sectors_by_default():
    result = sd.within(sample("Auckland"))
    assert result.labels[0] == "Centre" and set(result.labels) <= {
        "Centre",
        "North",
        "East",
        "South",
        "West",
    }
    by_sector = result.tables["unusual"].groupby("district")["west"].mean()
    assert by_sector["East"] > by_sector["Centre"] > by_sector["West"]
