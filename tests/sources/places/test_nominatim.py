import json

import pytest
import shapely
from made_up import SHARED

import streetdiff as sd
from streetdiff.sources.places.nominatim import admin_boundary
from streetdiff.sources.places.search import find_place
from streetdiff.sources.places.towns import Place
from streetdiff.sources.service import Service

TOWN = Place("Ayton", 0.5, 0.5)
RECORDED = SHARED / "nominatim"


@pytest.fixture
def reply(monkeypatch):
    hits = []
    monkeypatch.setattr(Service, "ask", lambda self, fields: hits)
    return hits


def hit(side, **fields):
    outline = shapely.geometry.mapping(shapely.box(0, 0, side, side))
    return {"class": "boundary", "type": "administrative", "geojson": outline} | fields


@pytest.mark.parametrize(
    "fields",
    [
        {"addresstype": "state", "place_rank": 8},
        {"addresstype": "county", "place_rank": 12},
        {"place_rank": 8},
        {"type": "national_park"},
        {"class": "place", "type": "island"},
        {"addresstype": "suburb", "place_rank": 20, "name": "Old Ayton"},
    ],
)
def test_only_a_citys_boundary_is_taken(reply, fields):
    reply.append(hit(3, **fields))
    with pytest.raises(sd.InputError) as refusal:
        admin_boundary(TOWN)
    assert refusal.value.note.code == "no_admin_boundary"
    reply.append(hit(2, addresstype="municipality", place_rank=16))
    assert admin_boundary(TOWN).area == 4


def test_a_city_that_is_a_state_comes_before_its_district_of_the_same_name(reply):
    reply += [hit(1, addresstype="city_district"), hit(2, addresstype="city", place_rank=8)]
    assert admin_boundary(TOWN).area == 4


@pytest.mark.skipif(not RECORDED.is_dir(), reason="needs the recorded replies")
def test_recorded_replies(reply):
    reply[:] = json.loads((RECORDED / "brasilia_point_first.json").read_bytes())
    with pytest.raises(sd.InputError, match="not a state's"):
        admin_boundary(find_place("Brasília"))
    for name, text in (("parnamirim", "Parnamirim, RN"), ("piedmont", "Piedmont, California")):
        reply[:] = json.loads((RECORDED / f"{name}.json").read_bytes())
        assert admin_boundary(find_place(text)).equals(shapely.geometry.shape(reply[0]["geojson"]))
