import random

import pandas as pd
import pytest

import streetdiff as sd
from streetdiff.studies.relate.indicator_table import matched, read_indicators


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "a.csv").write_bytes(text.encode(encoding))
        return read_indicators(tmp_path / "a.csv")

    return read


def values(table):
    return {name: cells.dropna().to_dict() for name, cells in table.select_dtypes("number").items()}


@pytest.mark.parametrize(
    "text",
    [
        'city,pop\nA,"231,800"\nB,950\n',
        "city;pop;share\nA;231.800;0,5\nB;950;1\n",
        "city\tpop\tshare\nA\t231,800\t0.5\nB\t950\t1\n",
        "city,pop\nA,231800 e\nB,950 bp\nC,:\nD,: c\nE,(X)\nF,-666666666\n",
        "city,pop\n,(people)\nA,231 800\nB,950\n",
    ],
)
def test_numbers_as_offices_write_them(read, text):
    assert values(read(text))["pop"] == {"A": 231800, "B": 950}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("city;pop\nA;231.800\nB;950\n", "thousands separator"),
        ("city;pop\nA;231,800\nB;522,250\n", "thousands separator"),
        ("city,gdp\nA,1.2 bn\nB,950\nC,800\n", "not a number"),
        ("city,pop\nA,1\nA,2\n", "two rows"),
    ],
)
def test_doubtful_cells_are_refused(read, text, cause):
    with pytest.raises(sd.InputError, match=cause):
        read(text)


def test_random_numbers_survive_either_style(read):
    rng = random.Random(0)
    for _ in range(20):
        truth = {name: round(10 ** rng.uniform(0, 7), 2) for name in "ABCD"}
        english = "city;v\n" + "".join(f"{name};{v:,.2f}\n" for name, v in truth.items())
        for text in (english, english.translate(str.maketrans(".,", ",."))):
            assert values(read(text)) == {"v": truth}


def test_garbled_names_are_refused(read):
    with pytest.raises(sd.InputError, match="Save it as UTF-8"):
        read("city,pop\nМосква,1\n", "cp1251")


def test_coordinates_with_hemispheres(read):
    table = read("city,Latitude (deg),lon\nPorto,41.15°N,8.61°W\n")
    assert values(table) == {"lat": {"Porto": 41.15}, "lon": {"Porto": -8.61}}


def test_the_us_census(read):
    table = read(
        "GEO_ID,NAME,B1_001E,B1_001M,\nGeography,Geographic Area Name,Estimate,Margin,\n"
        '1,"Chicago city, Illinois",1,9,\n2,"Portland city, Oregon",2,*****,\n'
        '3,"Portland city, Maine",3,9,\n4,"Carson City, Nevada",4,9,\n'
    )
    rows, _ = matched(table, ["Chicago", "Portland, ME", "Carson City", "Carson"])
    assert values(rows) == {"B1_001E": {"Chicago": 1, "Portland, ME": 3, "Carson City": 4}}


def test_eurostats_workbook_layout(read):
    table = read(
        "Dataset:,Population,,,\n\nTIME,2020,,2021,\nCITIES (Labels),,,,\n"
        "Paris (greater city),10,e,11,\nLyon,:,,2,p\n\nSpecial value,,,,\n:,not available,,,\n"
    )
    rows, _ = matched(table, ["Paris", "Lyon"])
    assert values(rows) == {"2020": {"Paris": 10}, "2021": {"Paris": 11, "Lyon": 2}}


def test_eurostats_long_layout(read):
    table = read("cities,TIME_PERIOD,OBS_VALUE,OBS_FLAG\nA,2020,1,e\nA,2021,2,\nB,2020,3,\n")
    assert values(table) == {"2020": {"A": 1, "B": 3}, "2021": {"A": 2}}


@pytest.mark.parametrize(
    "text",
    [
        '"Data Source","WDI",\n\n"Last Updated Date","2024-06-28",\n\n'
        '"Country Name","Country Code","Indicator Name","Indicator Code","1960","2020",\n'
        '"Singapore","SGP","GDP","NY","","5.5",\n"Singapore","SGP","Cars","IS","","2",\n'
        '"Monaco","MCO","GDP","NY","","7",\n',
        "Country Name,Country Code,Series Name,Series Code,1960,2020\n"
        "Singapore,SGP,GDP,NY,..,5.5\nSingapore,SGP,Cars,IS,..,2\nMonaco,MCO,GDP,NY,..,7\n"
        ",,,,,\nData from database: WDI,,,,,\nLast Updated: 06/28/2024,,,,,\n",
    ],
)
def test_the_world_banks_layouts(read, text):
    expected = {"GDP 2020": {"Singapore": 5.5, "Monaco": 7}, "Cars 2020": {"Singapore": 2}}
    assert values(read(text)) == expected


def test_a_namesake_in_another_state_is_not_matched(read):
    table = read("city,state,v\nPortland,Oregon,1\nColumbus,Ohio,2\nColumbus,Georgia,3\n")
    study = pd.DataFrame({"state": ["ME", "GA"]}, ["Portland", "Columbus"])
    assert values(matched(table, list(study.index), study)[0]) == {"v": {"Columbus": 3}}
    assert values(matched(table, ["Portland, ME", "Columbus, OH"])[0]) == {"v": {"Columbus, OH": 2}}


def test_a_pandas_table_keeps_its_numbers():
    frame = pd.DataFrame({"v": [1.234, 2.0], "n": [1, 2], "coast": [True, False]}, ["A", "B"])
    assert values(read_indicators(frame)) == frame.astype(float).to_dict()


def test_a_table_that_was_read_reads_the_same_again(read):
    table = read("city,state,v,code\nColumbus,Ohio,2.125,01\nColumbus,Georgia,,02\n")
    pd.testing.assert_frame_equal(read_indicators(table), table)


def test_names_in_the_index_come_before_a_column_of_countries(read):
    table = read("city,Country Name,sex,v\nPorto,Portugal,Total,1.5-\nLyon,France,Total,2\n")
    assert values(read_indicators(table)) == {"v": {"Porto": -1.5, "Lyon": 2}}
