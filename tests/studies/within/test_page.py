"""The page of `within` in Chromium, against its saved tables."""

import pytest
import shapely
from known_parts import OLD_TOWN, mixed_town, reopened
from made_up import STORED, placed
from page_reader import HOSTILE, check_with_brief_and_still

import streetdiff as sd

pytestmark = pytest.mark.xdist_group("page")
FORMAT_1 = STORED / "format-1-kinds"
UNUSUAL = "How unusual each part"


@pytest.fixture(scope="module")
def within(tmp_path_factory):
    """Two districts with rates, one too small for a tile, and one far from the city."""
    boxes = [(-4e3, -4e3, 0, 4e3), (0, -4e3, 3e3, 4e3), (3100, 0, 3200, 100), (2e4, 0, 21e3, 1e3)]
    districts = placed([shapely.box(*box) for box in boxes], name=HOSTILE[:4])
    return reopened(sd.within(mixed_town(km=7), districts=districts), tmp_path_factory)


def test_the_page_is_plain_and_accessible_and_its_brief_is_short(read_page, within):
    check_with_brief_and_still(read_page, within)


def test_each_unusual_place_leads_to_its_tile(read_page, within):
    reader, places = read_page(within), within.tables["unusual_places"]
    assert places["place"][0] in reader.lead and places["district"][0] == HOSTILE[0]
    assert f"in the district {HOSTILE[0]}" in reader.lead
    for place in places.itertuples():
        assert reader.choose_place(UNUSUAL, place.rank) == place.tile
        card = reader.card
        assert (card["lat"], card["lon"]) == pytest.approx((place.lat, place.lon), abs=1e-3)
        assert card["Unusualness"] == f"{place.unusualness:.2f}"
    drawn = "".join(reader.saved_svg(UNUSUAL).itertext())
    assert HOSTILE[1] in drawn and HOSTILE[3] not in drawn


def test_a_tile_outside_the_rated_districts_has_its_figures(read_page, within):
    tiles = within.tables["unusual"]
    hamlet = tiles.loc[tiles["east"].idxmax()]
    assert hamlet["tile"] not in set(within.tiles["tile"])
    reader = read_page(within)
    reader.choose_tile(UNUSUAL, *["ArrowRight"] * 6)
    shown = tiles.set_index("tile").loc[reader.address["tile"]]
    assert shown.name not in set(within.tiles["tile"])
    assert reader.card["Junctions"].startswith(f"{shown['junction_count']:.0f}")


def test_the_profiles_are_those_of_the_saved_tables(read_page, within):
    reader = read_page(within)
    blocks = within.tables["district_properties"].query("property == 'block_size_ha'")
    shown = reader.table("Each district's percentile")
    assert shown.iloc[:, 0].tolist() == [*HOSTILE[:2], f"{HOSTILE[2]} *"]
    assert shown["Block size"].tolist() == [f"{one:.0f}" for one in blocks["percentile"][:3]]
    figures = reader.saved_table("streets in plain figures")["Block size"].tolist()
    assert figures == pytest.approx([blocks["city_value"].iloc[0], *blocks["value"]], nan_ok=True)
    assert f"{within.rates['rate'][0]:.2f}" in reader.page.inner_text("#explorer")


def test_districts_without_rates_show_no_pairs(read_page):
    reader = read_page(sd.within(mixed_town(km=7), districts=placed([OLD_TOWN], name=["Old"])))
    assert reader.table("The districts")["Main street pattern"].tolist() == ["gridiron"]
    assert not reader.page.locator("#explorer").count() and "classifier" not in reader.text


def test_format_1_of_within_lists_places_that_are_not_nearly_empty(read_page):
    result = sd.open_result(FORMAT_1 / "within")
    reader, tiles = read_page(result), result.tiles.set_index("tile")
    built_up = tiles[tiles["junctions"] >= tiles["junctions"].median() / 2]
    assert reader.choose_place(UNUSUAL, 1) == built_up["unusualness"].idxmax()
    reader.check()
