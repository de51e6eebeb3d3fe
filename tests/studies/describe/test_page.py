"""The page of `describe`: patterns, and indicators that say what they mean."""

import re

import pytest
from made_up import STORED, town
from page_reader import HOSTILE

import streetdiff as sd

pytestmark = pytest.mark.xdist_group("page")
FORMAT_1 = STORED / "format-1-kinds/describe"
GRID, CLOSED = HOSTILE[0], HOSTILE[2]


def test_it_opens_with_the_patterns_and_says_which_figures_are_high(read_page):
    result = sd.describe([town(GRID, 10, jitter=2), town(CLOSED, 20, spacing=220, dead_ends=0.9)])
    reader, mixes = read_page(result, color_scheme="dark"), result.tables["patterns"]
    for top in mixes.loc[mixes.groupby("city")["share"].idxmax()].itertuples():
        assert f"{top.pattern} in {top.city} ({top.share:.0%})" in reader.lead
    examples = reader.figure("A typical tile").locator(".panel-title").all_inner_texts()
    assert set(map(str.lower, examples)) == set(result.tables["pattern_examples"]["pattern"])
    scales = reader.figure("Each place, at").locator(".leaflet-control-scale-line")
    assert len(set(scales.evaluate_all("all => all.map(one => one.outerHTML)"))) == 1

    shown, grid = reader.table("Indicators").set_index("Indicator"), result.cities.iloc[0]
    percentile = result.tables["percentiles"].set_index(["city", "measure"])["percentile"]
    assert shown[GRID]["Crossroads"] == (
        f"{grid['share_4_way']:.0%}, very high ({percentile[GRID, 'share_4_way']:.0f})"
    )
    assert "very low" in shown[GRID]["Dead ends"] and "very high" in shown[CLOSED]["Dead ends"]
    assert shown[GRID]["Junctions"] == f"{grid['junctions']:,}"
    assert not re.search(r"\d{3} junctions", reader.text)  # no second count
    saved = reader.saved_table("Indicators").set_index("Indicator")
    assert saved[GRID]["Winding (circuity)"] == pytest.approx(grid["circuity_avg"], rel=1e-12)
    reader.choose_tile("Each place, at")
    reader.check()
    assert read_page(result, brief=True).printed_pages <= 2


def test_the_circuity_of_a_source_of_straight_lines_is_not_ranked():
    table = sd.describe([town("Straight", 10), "sample:auckland"]).tables["percentiles"]
    is_ranked = table.set_index(["measure", "city"])["percentile"].notna()
    assert is_ranked["circuity_avg"].to_dict() == {"Straight": False, "Auckland": True}
    assert is_ranked["street_length_avg"].all()


def test_many_places_have_a_row_each(read_page):
    result = sd.describe([town(f"Town {n}", 10 * n, km=3, spacing=100 + 20 * n) for n in range(5)])
    reader = read_page(result)
    lengths = reader.table("Indicators")["Mean street length"].str.extract(r"(\d+) m")[0]
    assert lengths.astype(int).tolist() == result.cities["street_length_avg"].round().tolist()
    assert "Mean street length" in reader.table("What they mean")["Indicator"].tolist()
    reader.check()


def test_format_1_has_no_patterns_and_no_standings(read_page):
    reader = read_page(sd.open_result(FORMAT_1))
    assert reader.lead.endswith("crossroads runs from 20% in Closed to 81% in Open.")
    assert reader.table("Indicators").set_index("Indicator")["Open"]["Crossroads"] == "81%"
    assert "cannot say which are high" in reader.text and "typical tile" not in reader.text
    reader.check()
