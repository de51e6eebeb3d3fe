"""Dates, groups and indicators as users have them."""

from functools import cache

import pandas as pd
import pytest
import shapely
from made_up import placed, town

import streetdiff as sd


@cache
def four_towns():
    return sd.compare(
        [town(label, 10 * n, spacing=160 + 20 * n) for n, label in enumerate("ABCD", 1)]
    )


def test_dates_are_put_in_order_as_days(server):
    days = ["31.01.2015", "15.01.2020", "1 March 2021"]
    result = sd.change("Liège", dates=days, size=2, distance_only=True)
    assert result.labels == ["Liège 2015-01-31", "Liège 2020-01-15", "Liège 2021-03-01"]
    server.reset()
    for wrong, cause in (
        (days[1::-1], "earliest to the latest"),
        (["2015-01-31", "31.01.2015"], "earliest to the latest"),
        (["01/02/2015", "01/02/2020"], "more than one day"),
    ):
        with pytest.raises(sd.InputError, match=cause):
            sd.change("Liège", dates=wrong)
    assert not server.requests


def test_none_is_a_group(tmp_path):
    (tmp_path / "a.csv").write_text("name,empire\nA,none\nB,None\nC,British\nD,British\n")
    result = sd.relate(four_towns(), tmp_path / "a.csv", group="empire")
    assert set(result.tables["group_means"]["group_a"]) == {"none", "British"}
    assert result.contrast("none", "British", group="empire").first > 0.5


@pytest.mark.parametrize("name", ["wards.gpkg", "wards.shp", "wards.geojson", "wards.parquet"])
def test_a_gis_file_gives_the_indicators_that_its_table_gives(tmp_path, name):
    table = pd.DataFrame({"name": list("ABCD"), "income": [1.5, 2, 3.125, 1234]})
    boxes = [shapely.box(x, 0, x + 90, 90) for x in range(0, 400, 100)]
    wards = placed(boxes, ward=table["name"], title=list("wxyz"), income=table["income"])
    wards = wards.assign(OBJECTID=range(4), Shape_Area=8100.0)
    wards.to_parquet(tmp_path / name) if "parquet" in name else wards.to_file(tmp_path / name)
    of_file, of_table = (sd.relate(four_towns(), one).tables for one in (tmp_path / name, table))
    for part in ("indicator_values", "indicator_tests"):
        pd.testing.assert_frame_equal(of_file[part], of_table[part])
