"""Places that overlap, and boundaries that belong to another place."""

import numpy as np
import pytest
import shapely
from made_up import grid_city, grid_lines, notes_of, placed, town
from pyproj import Geod

import streetdiff as sd
from streetdiff.studies.questions import findings

WEST, EAST = (45.0, 9.97), (45.0, 10.03)


@pytest.fixture(scope="module")
def neighbours(tmp_path_factory):
    """One file with a fine grid in the west and a coarse one in the east, listed as two towns."""
    folder = tmp_path_factory.mktemp("neighbours")
    fine, coarse = (grid_lines(km=10, spacing=spacing) for spacing in (150, 240))
    x = [shapely.get_x(shapely.centroid(lines)) for lines in (fine, coarse)]
    placed([*fine[x[0] < -150], *coarse[x[1] > 150]]).to_parquet(folder / "both.parquet")
    grid_city(20, spacing=150).to_parquet(folder / "far.parquet")
    (folder / "towns.csv").write_text(
        "name,lat,lon,source\nWest,{},{},both.parquet\nEast,{},{},both.parquet\n".format(
            *WEST, *EAST
        )
    )
    return folder


def test_a_shared_tile_goes_to_the_nearer_centre(neighbours):
    result = sd.compare(neighbours / "towns.csv", area="square")
    row = result.rates.iloc[0]
    assert row["rate"] > 0.9 and row["common_ground"] == 0
    assert row["tiles_a"] + row["tiles_b"] == result.tiles["tile"].nunique()
    tiles = result.tables["tiles"].query("city == 'West'")
    lon, lat = (tiles["west"] + tiles["east"]) / 2, (tiles["south"] + tiles["north"]) / 2
    to_west, to_east = (
        Geod(ellps="WGS84").inv(lon, lat, 0 * lon + x, 0 * lat + y)[2] for y, x in (WEST, EAST)
    )
    assert np.array_equal(result.scores("West")["score"].notna(), to_west < to_east)
    assert "places_overlap" in notes_of(result)
    assert result.explain("West", "East")["evidence"][0] > 0.9
    assert sd.compare(result).rates["rate"][0] == row["rate"]


def test_common_ground_is_stated_and_never_offered_as_likeness():
    whole, twin = town("Fine", 10), town("Twin", 20, seed=1)
    cities = {"Whole": whole, "Part": whole.take(np.arange(20)), "Twin": twin}
    result = sd.compare(cities)
    assert result.rates["common_ground"].tolist() == [1, 0, 0]
    said = [text for text in findings(result) if text.startswith("Whole and Part")]
    assert len(said) == 1 and "100% of the smaller" in said[0] and "alike" not in said[0]
    assert result.cities["mean_rate"][0] == result.matrix.loc["Whole", "Twin"]
    ranking = sd.similar(whole, {"Copy": whole, "Twin": twin}).tables["ranking"]
    assert ranking["city"].tolist() == ["Twin", "Copy"] and not ranking["near_yardstick"][1]


def test_a_boundary_away_from_its_place_is_refused_and_the_remedy_works(neighbours, tmp_path):
    outline = shapely.box(9.95, 44.97, 10.05, 45.03)
    table = tmp_path / "one.csv"
    table.write_text(f"name,lat,lon,source\nA,45.3,10,{neighbours / 'both.parquet'}\n")
    with pytest.raises(sd.InputError, match="lies 30 km from its centre") as caught:
        sd.describe(table, boundary=outline)
    point = str(caught.value).split("give the city as ")[1].split(". ")[0].rstrip(".")
    table.write_text(table.read_text().replace("45.3,10", point))
    assert sd.describe(table, boundary=outline).cities["tiles"][0] > 30
    with pytest.raises(sd.InputError, match="both West and East"):
        sd.compare(neighbours / "towns.csv", boundary=outline)


def test_under_similar_a_boundary_is_the_subjects_alone(neighbours):
    outline = shapely.box(9.95, 44.97, 10.05, 45.03)
    result = sd.similar(neighbours / "both.parquet", [neighbours / "far.parquet"], boundary=outline)
    assert result.cities["area"].tolist() == ["inside the given boundary", "the whole source"]
