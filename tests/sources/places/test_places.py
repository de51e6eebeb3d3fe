import random

import pytest
from openpyxl import Workbook

import streetdiff as sd
from streetdiff.settings import Reading
from streetdiff.sources.city_table import GAWC30, read_city_table
from streetdiff.sources.places.gazetteer import places_in
from streetdiff.sources.places.search import find_place
from streetdiff.sources.request import parse_city


@pytest.mark.parametrize(
    ("text", "country", "lat"),
    [
        ("sao paulo", "BR", -23.5),
        ("MÜNCHEN", "DE", 48.1),
        ("東京", "JP", 35.7),
        ("Paris", "FR", 48.9),
        ("Paris, US", "US", 33.7),
        ("Portland, US", "US", 45.5),
        ("Portland, Maine", "US", 43.7),
        ("New York", "US", 40.7),
        ("St. Louis", "US", 38.6),
    ],
)
def test_names(text, country, lat):
    place = parse_city(text, Reading()).place
    assert (place.country, place.lat) == (country, pytest.approx(lat, abs=0.1))


def test_close_calls_and_typing_errors_list_the_choices():
    with pytest.raises(sd.InputError, match=r"could be .*VE.*ES|could be .*ES.*VE"):
        find_place("Valencia")
    with pytest.raises(sd.InputError, match='Did you mean "Chicago'):
        find_place("Chicgo")


def test_a_countrys_cities_leave_out_suburbs():
    names = [place.name for place in places_in("Portugal", 100_000)]
    assert names[:2] == ["Lisbon", "Porto"] and "Amadora" not in names


def test_labels(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("st.louis.osm.pbf", "year=2020.gpkg"):
        (tmp_path / name).write_text("x")
    texts = [
        "st.louis.osm.pbf",
        "year=2020.gpkg",
        "A=year=2020.gpkg",
        "=1+1=sample:liege",
        "a/b=Paris",
    ]
    assert [parse_city(text, Reading()).label for text in texts] == [
        "st.louis",
        "year=2020",
        "A",
        "=1+1",
        "a/b",
    ]


@pytest.mark.parametrize("text", ["paris.osm.pbf", "data/Paris", "Paris.SHP", "./Paris", "porto"])
def test_a_name_meant_as_a_file_never_reaches_a_server(text, server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "porto.osm.pbf").write_text("x")
    with pytest.raises(sd.InputError, match="file"):
        sd.load(text)
    assert not server.requests


def rows_of(path):
    return [
        (r.label, r.place.lat, r.place.lon, dict(r.attributes))
        for r in read_city_table(path, Reading())
    ]


EXPECTED = [
    ("São Paulo", -23.55, -46.633, {"coast": "no"}),
    ("Liège", 50.64, 5.57, {"coast": "no"}),
]
CLEAN = "name,lat,lon,coast\nSão Paulo,-23.55,-46.633,no\nLiège,50.64,5.57,no\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        (CLEAN + "Total,27.09,-41.063,\n").encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace(",", ";").replace(".", ",").encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        (
            "My cities,,,\n\n" + CLEAN.replace("name,lat,lon", " City , Latitude,LON") + ",,,\n"
        ).encode(),
    ],
)
def test_tables_as_spreadsheets_save_them(tmp_path, content):
    (tmp_path / "a.csv").write_bytes(content)
    assert rows_of(tmp_path / "a.csv") == EXPECTED


def test_xlsx(tmp_path):
    book = Workbook()
    for row in (["name", "lat", "lon", "coast"], *[[*row[:3], "no"] for row in EXPECTED]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    assert rows_of(tmp_path / "a.xlsx") == EXPECTED


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("town\nParis\n", "no column called name"),
        ("name,lat,lon\nParis,2.35,48.85\n", "line 2.*swapped"),
        ("name,lat,lon\nTokyo,139.7,35.7\n", "swapped"),
        ("name,lat,lon\nParis,48.85,\n", "Only one"),
        ("name,lat,lon\nParis,north,2\n", "not a number"),
        ("name,source\nA,gone.gpkg\n", "no file"),
        ("name\n" + "Paris\n" * 1001, "limit"),
    ],
)
def test_bad_tables_name_the_cause(tmp_path, content, cause):
    (tmp_path / "a.csv").write_text(content)
    with pytest.raises(sd.InputError, match=cause):
        read_city_table(tmp_path / "a.csv", Reading())


@pytest.mark.parametrize(
    "text", ["2018/1/31", "31/01/2018", "1/31/2018", "31.1.2018", "31 Jan 2018"]
)
def test_dates_as_people_write_them(text):
    assert Reading(date=text).date == "2018-01-31"


@pytest.mark.parametrize("text", ["01/02/2018", "2018", "March 2018", "soon", "43131"])
def test_no_date_is_guessed(text):
    with pytest.raises(sd.InputError, match="Write it as"):
        Reading(date=text)


def test_paths_are_relative_to_the_table(tmp_path):
    (tmp_path / "maps").mkdir()
    (tmp_path / "maps/a.gpkg").write_text("x")
    (tmp_path / "a.csv").write_text("name,source,where\nA,maps\\a.gpkg,kind = 1\n")
    (request,) = read_city_table(tmp_path / "a.csv", Reading())
    assert (request.source, request.reading.where) == (tmp_path / "maps/a.gpkg", "kind = 1")


def test_gawc30_lies_at_its_cities():
    requests = read_city_table(GAWC30, Reading())
    assert len(requests) == 30 and all(request.attributes["region"] for request in requests)
    for request in requests:
        assert request.place.point == pytest.approx(find_place(request.label).point, abs=0.25)


def test_fuzzed_tables_and_names_are_read_or_refused(tmp_path):
    rng, outcomes = random.Random(0), set()
    pieces = [
        b'"',
        b",",
        b";",
        b"\t",
        b"\n",
        b"\r",
        b"\x00",
        b"\xff",
        b"1e999",
        b"-",
        b"=",
        b"/",
        b"name",
    ]
    for _ in range(150):
        content = bytearray(CLEAN.encode())
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(content))
            content[at : at + rng.randint(0, 3)] = rng.choice(pieces)
        (tmp_path / "a.csv").write_bytes(content)
        typed = content[19:].decode(errors="replace").replace("\n", "/")
        for read, argument in ((read_city_table, tmp_path / "a.csv"), (parse_city, typed)):
            try:
                outcomes.add(bool(read(argument, Reading())))
            except sd.InputError:
                outcomes.add(False)
    assert outcomes == {True, False}
