"""Downloads over real HTTP, from the server in osm_server.py."""

import json
import socket

import pytest
import shapely
from made_up import same_tiles, sample_elements, write_osm

import streetdiff as sd
from streetdiff.geometry.earth import Box
from streetdiff.notes import Option
from streetdiff.sources.osm.overpass import query

SMALL = {"size": 3, "area": "square"}
FAILED = json.dumps(
    {
        "elements": [{"type": "node", "id": 1, "lat": 0, "lon": 0}],
        "remark": "runtime error: Query timed out",
    }
)


def test_one_polite_request_per_city_then_the_cache(server, tmp_path):
    city = sd.load("Liège", **SMALL)
    extract = write_osm(tmp_path / "a.osm.pbf", sample_elements("Liège", 0.05))
    assert len(city.tiles) == 9 and same_tiles(city, sd.load("Liège", osm=extract, **SMALL))
    assert city.facts.date == "2024-05-06" and server.url not in str(city.facts)
    assert same_tiles(sd.load("liege", **SMALL), city)
    (request,) = server.requests
    assert "gzip" in request["headers"]["Accept-Encoding"] and "[timeout:180]" in request["data"]


def test_a_date_asks_for_that_day(server):
    assert sd.load("Liège", date="2018-01-01", **SMALL).facts.date == "2018-01-01"
    assert '[date:"2018-01-01T00:00:00Z"]' in server.requests[0]["data"]
    with pytest.raises(sd.InputError, match="No map of"):
        sd.load("Liège", date="2005-01-01")


@pytest.mark.parametrize(
    ("replay", "least_wait", "reason"),
    [
        ((429, "<html>"), 30, "too many requests"),
        ((504, ""), 5, "too busy"),
        ((200, FAILED), 5, "runtime error"),
        ((200, '{"elem'), 5, "not whole"),
    ],
)
def test_passing_failures_are_waited_out(server, caplog, replay, least_wait, reason):
    server.replays = [replay]
    assert len(sd.load("Liège", **SMALL).tiles) == 9
    (retry,) = (record.note for record in caplog.records if record.levelname == "WARNING")
    assert retry.code == "server_retry" and reason in retry.values["cause"]
    assert max(server.waits) >= least_wait


def test_a_failed_query_is_never_used_or_cached(server):
    server.replays = [(200, FAILED)] * 3
    with pytest.raises(sd.ServiceError, match="runtime error") as failure:
        sd.load("Liège", **SMALL)
    assert failure.value.note.options == [Option("osm")]
    assert len(sd.load("Liège", **SMALL).tiles) == 9 and len(server.requests) == 4


def test_a_refusal_is_quoted_and_not_retried(server):
    server.replays = [(400, "<p><strong>Error</strong>: line 1: parse error</p>")]
    with pytest.raises(sd.ServiceError, match="line 1: parse error"):
        sd.load("Liège")
    assert len(server.requests) == 1


def test_no_connection(cold_cache, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("STREETDIFF_OVERPASS_URL", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        with pytest.raises(sd.ServiceError, match="no connection"):
            sd.load("Liège")


def test_an_empty_answer_for_a_swapped_point_suggests_the_swap(server):
    with pytest.raises(sd.InputError, match=r"no drive streets.*swapped.*Liège"):
        sd.load("5.5675,50.6337")


def test_a_box_across_the_180th_meridian_is_asked_in_two():
    text = query(Box(179.9, -17, 180.1, -16.9), "drive", None)
    assert "(-17.000000,179.900000,-16.900000,180.000000)" in text
    assert "(-17.000000,-180.000000,-16.900000,-179.900000)" in text


def hit(geometry, kind="boundary"):
    return {
        "class": kind,
        "display_name": "Somewhere",
        "geojson": shapely.geometry.mapping(geometry),
    }


def test_the_first_boundary_that_contains_the_city(server):
    outline = shapely.box(5.55, 50.62, 5.59, 50.65)
    server.places = [
        hit(shapely.Point(5.57, 50.63), "place"),
        hit(shapely.box(0, 0, 1, 1)),
        hit(outline),
    ]
    assert same_tiles(sd.load("Liège", area="admin"), sd.load("Liège", boundary=outline))
    sd.load("Liège", area="admin")
    assert [request["q"] for request in server.requests if "q" in request] == ["Liège"]
    assert 1 in server.waits  # the pause that Nominatim asks for


def test_points_only_are_no_boundary(server):
    server.places = [hit(shapely.Point(5.57, 50.63), "railway")]
    with pytest.raises(sd.InputError, match="no boundary"):
        sd.load("Liège", area="admin")
