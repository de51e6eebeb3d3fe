import re
from pathlib import Path

import numpy as np
import pytest

import streetdiff as sd
from streetdiff.geometry.earth import great_circle_m
from streetdiff.settings import Reading
from streetdiff.sources.places import towns
from streetdiff.sources.places.countries import country_code, country_name
from streetdiff.sources.places.gazetteer import places_in
from streetdiff.sources.places.search import find_place, text_for
from streetdiff.sources.request import parse_city


def choices_for(text):
    """The places that the refusal's quoted texts give when they are typed back."""
    with pytest.raises(sd.InputError) as refusal:
        find_place(text)
    quoted = re.findall(r'"([^"]+)" \(', str(refusal.value))
    return [parse_city(choice, Reading()).place for choice in quoted]


@pytest.mark.parametrize("name", ["typed_names.txt", "typed_names_fresh.txt"])
def test_typed_names_are_found_or_offered_and_never_another_place(name):
    lines = Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()[1:]
    refused, missed = [], []
    for text, lat, lon in (line.split("|") for line in lines):
        point = np.array([float(lon), float(lat)])
        try:
            assert great_circle_m(find_place(text).point, point) < 20_000, text
        except sd.InputError:
            refused.append(text)
            if all(great_circle_m(place.point, point) > 20_000 for place in choices_for(text)):
                missed.append(text)
    assert len(missed) <= 0.05 * len(lines), missed
    assert len(refused) <= 0.2 * len(lines), refused


@pytest.mark.parametrize(
    ("text", "countries"),
    [("Windsor, CA", {"CA", "US"}), ("Salem, IN", {"IN", "US"}), ("Newcastle", {"AU", "GB"})],
)
def test_two_readings_give_a_choice(text, countries):
    assert {place.country for place in choices_for(text)} >= countries


@pytest.mark.parametrize(
    "text",
    ["Portland, Cumberland", "Portland 04101", "Paris, Germany", "Seattle, Washington County"],
)
def test_a_qualifier_that_does_not_check_out_is_never_ignored(text):
    assert choices_for(text)[0].name == re.split("[, ]", text)[0]


def test_a_towns_last_word_is_not_taken_for_a_qualifier():
    assert find_place("Los Lagos").country == "CL"


def test_a_typing_error_in_a_name_of_two_words():
    assert choices_for("San Franciscco")[0].name == "San Francisco"


def test_every_choice_typed_back_gives_its_place():
    sample = towns.places_of(towns.listed(towns.TOWN).sample(200, random_state=0))
    for place in sample + towns.named("springfield", towns.TOWN):
        typed_back = parse_city(text_for(place), Reading()).place
        assert (typed_back.lat, typed_back.lon) == (place.lat, place.lon)


def test_the_table_of_names_is_folded_as_names_are_today():
    table = towns.listed(towns.TOWN)
    unusual = table[~table["name"].str.fullmatch("[A-Za-z]+")]
    for place in towns.places_of(unusual.sample(150, random_state=0)):
        for name in towns.usual_names(place.name):
            assert place in towns.named(name, towns.TOWN)


def test_countries():
    texts = ["de", "DEU", "Deutschland", "Германия", "U.K.", "Scotland", "NA", "Congo", "Ohio", ""]
    assert list(map(country_code, texts)) == [*["DE"] * 4, "GB", "GB", "NA", None, None, None]
    assert (country_name("nl"), country_name("US")) == ("Netherlands", "United States")
    for code in towns.listed(towns.CITY)["country"].unique():
        assert country_code(country_name(code)) == code


@pytest.mark.parametrize(
    ("country", "cities", "districts"),
    [
        ("US", {"Memphis", "Fort Worth"}, {"The Bronx", "Staten Island", "New South Memphis"}),
        ("México", {"Guadalajara"}, {"Zapopan", "Tlalpan"}),
        ("Türkiye", {"Istanbul", "Bursa"}, {"Esenyurt", "Sancaktepe"}),
        ("CN", {"Shenzhen", "Foshan"}, {"Bao'an"}),
        ("JP", {"Yokohama"}, {"Edogawe"}),
        ("Scotland", {"Glasgow"}, {"London"}),
    ],
)
def test_a_countrys_cities_are_not_their_districts(country, cities, districts):
    names = {place.name for place in places_in(country, 100_000)}
    assert cities <= names and not districts & names


def test_a_region_named_for_its_city_is_known_by_its_local_name():
    assert find_place("Lisbon, Lisboa, PT").population > 500_000
