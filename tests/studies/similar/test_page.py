"""The page of `similar`: a city beside its matches."""

import re
from functools import cache

import pytest
from made_up import STORED, town
from page_reader import HOSTILE

import streetdiff as sd

pytestmark = pytest.mark.xdist_group("page")
FORMAT_1 = STORED / "format-1-kinds/similar"
TWIN, FAR = HOSTILE[0], HOSTILE[3]


@cache
def among_candidates():
    others = [town(FAR, 20, spacing=220, dead_ends=0.5), town(TWIN, 30, seed=1)]
    return sd.similar(town("Fine", 10), others, districts="sectors")


def points_in(text):
    """Each latitude and longitude that the text gives."""
    found = re.findall(r"([\d.]+)° ([NS]), ([\d.]+)° ([EW])", text)
    return [(float(a) * (-1) ** (n == "S"), float(b) * (-1) ** (e == "W")) for a, n, b, e in found]


def test_it_opens_with_the_city_beside_its_matches_in_order(read_page):
    result = among_candidates()
    reader, ranking = read_page(result), result.tables["ranking"]
    assert reader.lead.startswith(f"The streets of Fine are most like those of {TWIN}. Both have")
    assert reader.lead.endswith("Among the 2 candidates, that lead is clear.")
    titles = reader.figure("Fine beside").locator(".panel-title").all_inner_texts()
    assert titles == ["Fine", TWIN, FAR]
    saved = reader.saved_table("Every candidate")
    assert saved["Distance (95% interval)"].tolist() == pytest.approx(
        ranking["distance"], rel=1e-12
    )
    shown = reader.table("Every candidate")["Rate (95% interval)"].tolist()
    assert shown == [f"{r.rate:.2f} ({r.low:.2f} to {r.high:.2f})" for r in ranking.itertuples()]
    reader.figure("by their distance").get_by_role("link").last.click()
    reader.wait()
    assert (reader.address["a"], reader.address["b"]) == ("Fine", FAR)
    reader.check()
    assert read_page(result, brief=True).printed_pages <= 2


def test_each_district_stands_beside_its_match_and_both_are_located(read_page):
    result = among_candidates()
    best = result.tables["neighbourhoods"].query("rank == 1")
    points = points_in(read_page(result).figure("Each district").inner_text())
    assert points[1::2] == [pytest.approx((m.lat, m.lon), abs=6e-4) for m in best.itertuples()]
    own = dict(zip(best["district"], points[::2], strict=True))
    assert own["North"][0] > 45 > own["South"][0] and own["East"][1] > 10 > own["West"][1]


def test_a_search_of_the_atlas_draws_matches_beyond_the_first_ten(read_page):
    result = sd.similar(town("Fine", 10), country="BR", distance_only=True)
    reader = read_page(result, color_scheme="dark")
    tiles = result.tables["closest_tiles"].query("rank == 1")[["lat", "lon"]].to_numpy()
    matches = points_in(reader.figure("Tiles of Fine").inner_text())[1::2]
    assert len(matches) == 4 and all(abs(tiles - one).max(axis=1).min() < 6e-4 for one in matches)
    assert len(reader.table("Every candidate")) == len(result.tables["ranking"])
    assert len(result.rates) < len(result.tables["ranking"])
    assert f"Among {len(result.tables['ranking'])} pairs they may rank" in reader.text
    reader.check()


def test_format_1_claims_no_order_and_names_its_places(read_page):
    reader = read_page(sd.open_result(FORMAT_1))
    assert "Twin has the lowest rate with Open: 0.65" in reader.lead and "no test" in reader.lead
    assert "round 44" not in reader.table("The closest neighbourhoods").to_string()
    assert points_in(reader.figure("Each district").inner_text())[0] == (44.996, 10.984)
    reader.check()


def test_a_match_without_streets_has_its_figures_its_country_and_a_link(read_page):
    result = sd.similar("atlas:delft", country="BR", districts="sectors", distance_only=True)
    reader = read_page(result)
    tiles = result.tables["match_tiles"].query("is_match").dropna(subset="own_tile")
    panels = reader.figure("Tiles of Delft").locator(".panel").all()[1::2]
    assert len(panels) == 4
    for panel in panels:
        text, address = panel.inner_text(), panel.locator(".caption a").get_attribute("href")
        lat, lon = map(float, re.search(r"mlat=(.*)&mlon=(.*)#", address).groups())
        tile = tiles.query(f"south < {lat} < north and west < {lon} < east").iloc[0]
        source = sd.load(f"atlas:{tile['city']}").table.set_index("tile").loc[tile["tile"]]
        assert "Brazil" in text and tile["pattern"].capitalize() in text
        assert f"{source['junction_count']:.0f} junctions, {source['dead_ends']:.0%} dead" in text
    reader.figure("beside the closest candidates").locator(".map").first.press("ArrowRight")
    reader.wait()
    card = reader.figure("beside the closest candidates").locator(".card")
    assert "Dead ends" in card.inner_text() and not card.locator("canvas").is_visible()
    reader.check()


def test_it_says_what_two_grids_and_their_neighbourhoods_share(read_page):
    """Both are grids of 160 m with hardly a dead end, which few real cities are."""
    result = among_candidates()
    reader = read_page(result)
    said = reader.page.inner_text("#findings")
    assert "many crossroads (100% of junctions, against" in said and "few dead ends (0%" in said
    assert "many dead ends" not in said and "small blocks" not in said
    assert (
        said.count("Both have")
        == 5
        == reader.figure("Each district").inner_text().count("Both have")
    )
    table = reader.table("Each beside the rest").set_index("Figure")
    assert table.loc["Crossroads (% of junctions)", "Fine"] == "100%"
    assert table.loc["Curvilinear pattern", "Fine"] == "–"  # its streets are drawn straight
    median = sd.atlas()["block_size_ha"].median()
    assert table.loc["Block size", "The atlas's middling city"] == f"{median:.1f} ha"


def test_the_others_that_may_be_closest_are_linked_and_small_towns_are_marked(read_page):
    result = sd.similar("atlas:porto")
    reader, ranking = read_page(result), result.tables["ranking"]
    contenders = ranking["city"][ranking["tied_with_first"]].tolist()
    assert f"any of {len(contenders)} of the atlas's {len(ranking)} places" in reader.lead
    reader.page.click(".lead a")
    assert reader.table("that may be the most like")["Place"].tolist() == contenders
    marked = reader.figure("Every candidate").locator("td:first-child", has_text="†")
    small = result.cities["city"][result.cities["tiles"] < 40]
    assert len(small) and {text[:-2] for text in marked.all_inner_texts()} == set(small)
    assert not reader.page.locator(".caution").count()
