"""Districts: their names, the automatic centre, their indicators, and advice on too few tiles."""

import contextlib
from dataclasses import replace

import numpy as np
import pytest
import shapely
from made_up import grid_city, grid_lines, notes_of, placed, three_towns

import streetdiff as sd
from streetdiff.cities.build import measure_area
from streetdiff.cities.districts import as_cities, centre_of, divide, read_districts
from streetdiff.geometry.earth import great_circle_m

HALVES = [shapely.box(-4000, 0, 4000, 4000), shapely.box(-4000, -4000, 4000, 0)]
NAMES = ["Norte", "Sur"]


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"COD_DIS": ["011", "012"], "NOMBRE": NAMES}, NAMES),
        ({"code": ["AA", "AB"], "NOM_COM": ["Lyon"] * 2, "nom_quartier": NAMES}, NAMES),
        ({"district": [1, 2], "GSS": ["E0501", "E0502"], "WD21NM": NAMES}, NAMES),
        ({"kind": ["urban", "rural"], "BU_NAAM": NAMES}, NAMES),
        ({"id": [2, 1]}, ["2", "1"]),
        ({"area": [3.5, 4.5], "OBJECTID": [2.0, 1.0]}, ["2", "1"]),
        ({"name": ["Ville", "Ville"]}, ["Ville"]),
        ({"population": [900, 800]}, ["District 1", "District 2"]),
        ({}, ["District 1", "District 2"]),
    ],
)
def test_names_come_before_codes_and_ids_keep_their_values(columns, expected):
    assert list(read_districts(placed(HALVES, **columns), None)) == expected


def test_a_district_column_without_districts_is_refused():
    with pytest.raises(sd.InputError, match="districts=FILE"):
        sd.within(three_towns()[0], district_column="name")


def with_a_dense_corner(lon, lat):
    old_town = shapely.transform(grid_lines(1.5, 75, 3), lambda xy: xy + np.array([-2000, 2000]))
    return placed([*grid_lines(km=8, spacing=200), *old_town], lon, lat)


def test_a_files_centre_is_its_named_town_or_the_town_there():
    city = sd.load(with_a_dense_corner(-2.95, 43.28), label="roads")
    bilbao, barakaldo = np.array([[-2.925, 43.263], [-2.988, 43.296]])
    for label, centre in (("roads", bilbao), ("Madrid", bilbao), ("barakaldo", barakaldo)):
        assert great_circle_m(centre_of(replace(city, label=label))[0], centre) < 500


def test_among_villages_a_files_centre_is_its_densest_ground():
    dense = placed([shapely.Point(-2000, 2000)]).get_coordinates().to_numpy()[0]
    assert great_circle_m(centre_of(sd.load(with_a_dense_corner(10, 45)))[0], dense) < 1000


def test_a_file_whose_name_says_nothing_is_called_after_its_town(tmp_path):
    def labels(*names):
        for name in names:
            grid_city(-3.70, 40.42, km=3).to_parquet(tmp_path / f"{name.split('=')[-1]}.parquet")
        with contextlib.chdir(tmp_path):
            return sd.describe([f"{name}.parquet" for name in names]).labels

    assert labels("centerlines") == labels("Street_Network") == ["Madrid"]
    assert labels("roads_2015", "survey", "Ours=roads") == ["roads_2015", "survey", "Ours"]
    assert labels("roads", "streets") == ["roads", "streets"]  # both cannot be Madrid
    assert labels("roads", "Madrid") == ["roads", "Madrid"]


def test_an_unnamed_district_stays_apart_from_one_that_has_its_number():
    boxes = [shapely.box(x, 0, x + 100, 100) for x in range(0, 400, 100)]
    districts = read_districts(placed(boxes, name=["District 2", None, "NA", " "]), None)
    assert list(districts) == ["District 2", "District 2 (unnamed)", "NA", "District 4"]


def test_advice_on_the_tile_size_works_and_sectors_are_called_automatic():
    note = notes_of(sd.within(three_towns()[0]))["districts_without_rates"]
    assert note["districts"].startswith("Centre (")
    result = sd.within(three_towns()[0], tile_size=note["size_m"])
    assert "rates" in result.tables
    assert "automatic_sectors" in notes_of(result)
    assert {facts["area"] for facts in result.run["sources"].values()} == {
        "an automatic sector of Fine"
    }


def test_no_smaller_tile_is_advised_where_it_would_give_fewer_or_be_refused():
    for city in (grid_city(km=6, spacing=300), sd.describe(three_towns()[0])):
        result = sd.within(city)
        assert "rates" not in result.tables
        assert not notes_of(result)["districts_without_rates"]["size_m"]


def test_a_districts_indicators_are_those_of_the_junctions_in_its_tiles():
    city, halves = three_towns()[0], read_districts(placed(HALVES, name=NAMES), None)
    for district in as_cities(city, halves, NAMES):
        ground = city.take(divide(city, halves)[district.label]).to_geopandas().union_all()
        inside = shapely.intersects_xy(ground, *city.network.junctions.T)
        assert district.facts.indicators == measure_area(city.network.within(inside)).indicators
