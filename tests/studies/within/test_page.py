"""The page of `within` in Chromium, against its saved tables."""

from xml.etree import ElementTree

import numpy as np
import pytest
import shapely
from known_parts import OLD_TOWN, mixed_town, reopened
from made_up import STORED, placed
from page_reader import DESK, HOSTILE, PHONE, check_with_brief_and_still

import streetdiff as sd
from streetdiff.descriptions.properties import PROPERTIES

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
    assert f"{places['place'][0]}, in the district {HOSTILE[0]}" in reader.text
    for place in places.itertuples():
        assert reader.choose_place(UNUSUAL, place.rank) == place.tile
        card = reader.card
        assert (card["lat"], card["lon"]) == pytest.approx((place.lat, place.lon), abs=1e-3)
        assert card["Unusualness"] == f"{place.unusualness:.2f}"
        shown = PROPERTIES[place.property]
        title, figure = (
            shown.title[0].upper() + shown.title[1:],
            shown.show(place.value) + shown.unit,
        )
        assert card[title] == figure and f"{title}: {figure}, " in card["text"]
        assert "grain" not in card["text"]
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
    shown = shown.set_index("")["Block size"][[*HOSTILE[:2], f"{HOSTILE[2]} *"]]
    assert shown.tolist() == [f"{one:.0f}" for one in blocks["percentile"][:3]]
    figures = reader.saved_table("middling place in plain figures")["Block size"].tolist()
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


def test_a_source_of_straight_lines_has_no_share_of_curves(read_page, within):
    patterns = within.tables["district_patterns"]
    assert patterns["share"][patterns["pattern"] == "curvilinear"].isna().all()
    assert "Curvilinear" not in read_page(within).table("Each district's street patterns")


@pytest.fixture(scope="module")
def many():
    """44 districts with long names. The old town is the last of them."""
    corners = [(x, y) for x in range(-3000, 4000, 1000) for y in range(-3000, 4000, 1000)]
    boxes = [shapely.box(x, y, x + 1000, y + 1000) for x, y in corners]
    boxes = [box for box in boxes if not box.intersection(OLD_TOWN).area][:43]
    boxes += [shapely.box(-900 + 10 * n, 3000, -890 + 10 * n, 3010) for n in range(43 - len(boxes))]
    names = [f"Ward number {n + 1}" for n in range(43)] + ["The old town inside the former walls"]
    return sd.within(mixed_town(km=7), districts=placed([*boxes, OLD_TOWN], name=names))


def test_of_44_districts_the_most_distinct_leads_the_page_and_the_brief(read_page, many):
    page, brief = read_page(many), read_page(many, brief=True)
    assert page.lead == brief.lead and page.lead.startswith("The old town inside the former walls")
    findings = [one.page.locator("#findings li").all_inner_texts() for one in (page, brief)]
    assert findings[0] == findings[1] and brief.printed_pages <= 2
    assert "The old town i…former walls" in brief.page.inner_text(".still").replace("… ", "…")


@pytest.mark.parametrize("screen", [DESK, PHONE], ids=["desk", "phone"])
def test_names_move_aside_and_any_without_room_are_counted(read_page, many, screen):
    reader = read_page(many, **screen)
    inner = next(one for one in reader.saved_svg(UNUSUAL)[1:] if one.tag.endswith("svg"))
    reader.page.set_content(ElementTree.tostring(inner, "unicode").replace("ns0:", ""))
    boxes = reader.page.locator("text").evaluate_all(
        "all => all.map(one => [one.textContent, one.getBoundingClientRect().toJSON()])"
    )
    names = {text: box for text, box in boxes if text.startswith(("Ward", "The old"))}
    counted = [text for text, _ in boxes if "are named" in text]
    assert counted == [f"{len(names)} of 44 are named"] * (screen is PHONE)
    assert screen is PHONE or len(names) == 44
    assert any(text.startswith("The old") for text in names)
    middles = np.array(
        [[box["x"] + box["width"] / 2, box["y"] + box["height"] / 2] for box in names.values()]
    )
    gaps = np.abs(middles[:, None] - middles)[np.triu_indices(len(names), 1)]
    assert (gaps >= [80, 12]).any(axis=1).all()
