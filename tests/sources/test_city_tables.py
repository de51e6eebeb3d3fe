import random

import pandas as pd
import pytest

import streetdiff as sd
from streetdiff.settings import Reading
from streetdiff.sources.city_table import read_city_frame, read_city_table
from streetdiff.sources.tables import read_table

MAINE = pytest.approx((43.66, -70.26), abs=0.02)


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "a.csv").write_bytes(text.encode(encoding))
        return read_city_table(tmp_path / "a.csv", Reading())

    return read


def centre(request):
    return request.place.lat, request.place.lon


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("state", "Maine"),
        ("State Code,country", "ME,US"),
        ("Province/State,ISO3", "Maine,USA"),
        ("admin_name,iso2", "Maine,US"),
        ("region", "Maine"),
        ("state_fips,state_name,region", "23,Maine,North America"),
        ("Latitude (deg),Longitude (deg)", "43.66,-70.26"),
        ("decimalLatitude,decimalLongitude", "43.66,-70.26"),
        ("centre_lon,centre_lat", "-70.26,43.66"),
        ("X,Y", "-70.26,43.66"),
        ("POINT_X,POINT_Y", "-70.26,43.66"),
        ("lat,lon,X,Y", "43.66,-70.26,398400,4834900"),
        ("lat,lon", "43.66°N,70.26°W"),
        ("lat,lon", 'N 43.66,"70,26 W"'),
        ("lat,lon", "43°39′36″N,70° 15' 36'' W"),
        ("coordinates", '"43.66, -70.26"'),
        ("WKT", "POINT (-70.26 43.66)"),
    ],
)
def test_a_row_gives_the_place_that_it_describes(read, header, cells):
    assert centre(read(f"name,{header}\nPortland,{cells}\n")[0]) == MAINE


@pytest.mark.parametrize(
    ("header", "name", "cell", "country"),
    [
        ("country_code", "Birmingham", "US", "US"),
        ("CountryCode", "Cordoba", "ES", "ES"),
        ("Country Name", "Cordoba", "Spain", "ES"),
        ("country", "Richmond", "CA", "CA"),
        ("country", "Windhoek", "NA", "NA"),
        ("region", "Paris", "Europe", "FR"),
        ("region", "Paris", "North", "FR"),
        ("region", "Paris", "EU", "FR"),
        ("region", "Lima", "South America", "PE"),
        ("region", "Cordoba", "Andalucía", "ES"),
        ("province", "London", "Ontario", "CA"),
        ("state", "Perth", "WA", "AU"),
        ("iso3", "Salem", "IND", "IN"),
        ("long_name", "Paris", "City of Paris", "FR"),
    ],
)
def test_countries(read, header, name, cell, country):
    (request,) = read(f"name,{header}\n{name},{cell}\n")
    assert (request.place.country, request.attributes) == (country, {header: cell})


@pytest.mark.parametrize("cells", ["state\nPorto,done", "region\nPorto,Maine"])
def test_a_state_without_the_town_is_refused_and_the_remedy_works(read, cells):
    with pytest.raises(sd.InputError, match="rename it to group"):
        read(f"name,{cells}\n")
    assert read(f"name,group\n{cells.split()[1]}\n")[0].place.country == "PT"


def test_namesakes_are_labelled_by_state(read):
    requests = read("city,state\nPortland,OR\nPortland,ME\nBoston,MA\n")
    assert [request.label for request in requests] == ["Portland, OR", "Portland, ME", "Boston"]


@pytest.mark.parametrize(
    ("header", "cells", "cause"),
    [
        ("X,Y", "398400,4834900", "not the longitude"),
        ("Easting (m),Northing (m)", "398400,4834900", "not the longitude"),
        ("X,Y", "-30,30", "not the longitude"),
        ("Latitude (N),Longitude (W)", "43.66,70.26", "cannot tell"),
        ("Latitude", "43.66", "cannot tell"),
        ("lat,lon", "70.26°W,43.66°N", "not a number"),
        ("lat,lon", "43.66N,-70.26W", "not a number"),
        ("lat,lon", "4 3,-70", "not a number"),
    ],
)
def test_unusable_coordinates_are_refused(read, header, cells, cause):
    with pytest.raises(sd.InputError, match=cause):
        read(f"name,{header}\nPortland,{cells}\n")


def test_minutes_and_seconds_equal_decimal_degrees(read):
    rng = random.Random(0)
    seconds = [(rng.randrange(80 * 3600), rng.randrange(180 * 3600)) for _ in range(30)]
    rows = [
        "#,{}°{}′{}″S,{}°{}′{}″E".format(
            *(p for s in pair for p in (s // 3600, s // 60 % 60, s % 60))
        )
        for pair in seconds
    ]
    for request, (south, east) in zip(
        read("\n".join(["name,lat,lon", *rows])), seconds, strict=True
    ):
        assert centre(request) == pytest.approx((-south / 3600, east / 3600))


@pytest.mark.parametrize(
    "citation",
    ["INE", "INE/Eurostat", "https://ine.pt/x", "ine.pt", "doi:10.1/x", "Silva et al. " * 40],
)
def test_a_source_column_of_citations_names_no_files(read, citation):
    porto, _ = read(f"name,source\nPorto,{citation}\nLisbon,\n")
    assert (porto.source, porto.place.country) == (None, "PT")
    assert porto.attributes == {"source": citation.strip()}


@pytest.mark.parametrize("missing", ["porto.gpkg", "data/porto", "../Porto", "streets"])
def test_a_missing_file_in_the_source_column_is_never_taken_for_a_citation(read, tmp_path, missing):
    (tmp_path / "streets.gpkg").write_text("x")  # Windows hides the suffix
    with pytest.raises(sd.InputError, match="There is no file"):
        read(f"name,source\nPorto,{missing}\nLisbon,INE\n")


def test_a_file_with_a_centre_and_attributes(read, tmp_path):
    (tmp_path / "a.gpkg").write_text("x")
    (request,) = read("name,country,lat,lon,file,source\nPortland,US,43.66,-70.26,a.gpkg,Census\n")
    assert (request.source, centre(request)) == (tmp_path / "a.gpkg", MAINE)
    assert request.attributes == {"country": "US", "source": "Census"}


def with_centres(names):
    return "name,lat,lon\n" + "".join(f"{name},41.15°N,8.61°W\n" for name in names.split(";"))


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        ("Москва;Казань", "cp1251"),
        ("Уфа", "cp1251"),
        ("Plzeň;Hradec Králové;Nový Jičín", "cp1250"),
        ("Poznań;Kraków", "cp1250"),
        ("Wrocław", "cp1250"),
        ("Łódź", "cp1250"),
        ("Győr;Pécs", "cp1250"),
        ("İzmir;Çanakkale", "cp1254"),
        ("Rīga", "cp1257"),
        ("Αθήνα", "cp1253"),
        ("北京;上海", "gbk"),
        ("東京;大阪", "shift_jis"),
        ("서울", "cp949"),
        ("Köln", "mac_roman"),
        ("Medellín", "mac_roman"),
        ("Liège", "cp850"),
    ],
)
def test_other_code_pages_are_refused_and_utf8_works(read, names, encoding):
    with pytest.raises(sd.InputError, match="Save it as UTF-8"):
        read(with_centres(names).replace("°", ""), encoding)
    assert [request.label for request in read(with_centres(names))] == names.split(";")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8"])
@pytest.mark.parametrize(
    "names",
    ["São Paulo;Zona Açores", "Köln;Gießen;Größe", "A Coruña", "Tromsø", "L’Aquila;Chamberí"],
)
def test_western_names_are_read(read, names, encoding):
    assert [request.label for request in read(with_centres(names), encoding)] == names.split(";")


def test_a_pandas_table():
    frame = pd.DataFrame(
        {"City": ["A", "Portland"], "Latitude": [43.66, None], "lon": [-70.26, None]}
    ).assign(state=[None, "Maine"], rank=[1, 2])
    for table in (frame, frame.set_index("City")):
        requests = read_city_frame(table, Reading())
        assert [centre(request) for request in requests] == [MAINE, MAINE]
        assert requests[1].attributes == {"state": "Maine", "rank": "2"}
    with pytest.raises(sd.InputError, match="no column called name"):
        read_city_frame(frame.drop(columns="City"), Reading())


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32"])
def test_text_in_an_encoding_that_is_not_read_is_refused_as_such(tmp_path, encoding):
    (tmp_path / "a.csv").write_text("name\nLiège\n", encoding)
    with pytest.raises(sd.InputError, match="is not text in UTF-8"):
        read_table(tmp_path / "a.csv", ["name"], {})
