"""Entries are found by name, titled honestly, and serve as cities."""

import numpy as np
import pandas as pd
import pytest

import streetdiff as sd
from streetdiff.atlases.entry import _part
from streetdiff.atlases.lookup import find_entry, keys_of, matching
from streetdiff.sources.places.towns import Place

NAMES = ["São Paulo", "Santiago", "Santiago", "Santiago", "Portland (Maine)", "Frankfurt am Main"]
COUNTRIES = ["BR", "CL", "BR", "BR", "US", "DE"]
TABLE = pd.DataFrame(
    {"key": keys_of(NAMES, COUNTRIES), "name": NAMES, "title": NAMES, "country": COUNTRIES}
).assign(continent=["South America"] * 4 + ["North America", "Europe"])


@pytest.mark.parametrize(
    ("text", "row"),
    [
        *[("SAO PAULO", 0), ("sao-paulo", 0), ("Santiago, Chile", 1), ("santiago-br", 2)],
        *[("santiago-br-2", 3), ("portland", 4), ("frankfurt", 5)],
    ],
)
def test_a_name_is_found_however_it_is_written(text, row):
    assert find_entry(TABLE, text) == row


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("santiago", r"several.*atlas:santiago-cl \(CL\) or atlas:santiago-br"),
        ("Sao Paolo", "Did you mean atlas:sao-paulo"),
        ("Portland, GB", r"Did you mean atlas:portland-maine \(US\)"),
        ("", "has no ''. The command atlas lists"),
    ],
)
def test_an_unclear_name_gets_a_choice(text, message):
    with pytest.raises(sd.InputError, match=message):
        find_entry(TABLE, text)


def test_a_search_takes_names_countries_and_continents():
    found = {"br": [0, 2, 3], "Deutschland": [5], "main": [4, 5], "north america": [4], "(": []}
    for text, rows in found.items():
        assert np.flatnonzero(matching(TABLE, text)).tolist() == rows


@pytest.mark.parametrize(
    ("stated", "people", "town_lat", "open_rim", "part"),
    [
        ("", 50_000, 0, 0.1, ""),
        ("", 50_000, 0, 0.9, "the centre"),
        ("", 5_000_000, 0, 0.1, "the centre"),
        ("", 50_000, 0.1, 0.1, "outer districts"),
        ("No", 5_000_000, 0.1, 0.9, ""),
        ("yes", 50_000, 0, 0.1, "the centre"),
        ("the docks", 50_000, 0, 0.1, "the docks"),
    ],
)
def test_what_counts_as_a_part(stated, people, town_lat, open_rim, part):
    town = Place("Town", town_lat, 0, population=people)
    assert _part(stated, town, np.zeros((1, 2)), {"open_rim": open_rim, "area_km2": 25}) == part


def test_entries_are_cities_that_save_and_rerun(small_atlas, tmp_path):
    result = sd.compare(["atlas:eden", "B=Atlas:twin", "atlas:cutout"], atlas=small_atlas)
    tiles = result.cities["tiles"].iloc[2]
    assert result.labels == ["Éden", "B", f"Cutout, {tiles} km² of its area"]
    assert result.cities["country"].tolist() == ["IT", "RS", "FR"]
    result.save(tmp_path / "out", report=False)
    columns = ["city_a", "city_b", "rate", "distance"]
    pd.testing.assert_frame_equal(
        sd.compare(tmp_path / "out").rates[columns], result.rates[columns]
    )


def test_a_table_takes_entries_and_keeps_its_own_labels_and_columns(small_atlas):
    table = pd.DataFrame(
        {"name": ["atlas:eden", "Mine"], "source": ["", "atlas:cutout"], "group": ["a", "b"]}
    )
    cities = sd.describe(table, atlas=small_atlas).cities
    assert cities[["city", "group"]].to_numpy().tolist() == [["Éden", "a"], ["Mine", "b"]]
    assert cities["area"].iloc[1].endswith("km² of its area")
    with pytest.raises(sd.InputError, match="Its date cannot change atlas:eden"):
        sd.describe(table.assign(date="2020-01-31"), atlas=small_atlas)


@pytest.mark.parametrize(
    "option",
    [
        *[{"tile_size": 500}, {"clean": "none"}, {"network": "walk"}, {"area": "square"}],
        *[{"size": 3}, {"where": "1 = 1"}, {"date": "2020-01-31"}, {"largest_component": True}],
    ],
    ids=lambda option: next(iter(option)),
)
def test_an_option_that_cannot_change_an_entry_is_refused(small_atlas, option):
    with pytest.raises(sd.InputError, match=next(iter(option))):
        sd.load("atlas:eden", atlas=small_atlas, **option)


def test_an_atlas_that_no_city_needs_is_refused(small_atlas):
    with pytest.raises(sd.InputError, match="`atlas` applies to"):
        sd.load("sample:auckland", atlas=small_atlas)


def test_the_command_lists_and_searches(cli, small_atlas):
    listed = cli("atlas", "--atlas", small_atlas).out
    assert "4 entries in 4 countries" in listed and "atlas:cutout" in listed
    found = cli("atlas", "new", "york")
    assert "atlas:new-york-city" in found.out and "OpenStreetMap contributors" in found.out
    assert "Did you mean atlas:milan" in cli("atlas", "milano").err
