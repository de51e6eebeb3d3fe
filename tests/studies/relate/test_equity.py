"""Who gets which streets, in a town whose wards' dead ends are known."""

import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
import shapely
from made_up import SHARED, grid_lines, needs_shared, placed
from page_reader import DESK

import streetdiff as sd
from streetdiff.studies.questions import findings
from streetdiff.studies.relate.equity_findings import wealth_of

pytestmark = pytest.mark.xdist_group("equity")
CUT = np.random.default_rng(0).permutation(np.linspace(0, 0.75, 25))  # of each ward's streets


@cache
def streets():
    corners = shapely.get_coordinates(grid_lines(km=5, spacing=125, jitter=0)).reshape(-1, 2, 2)
    ward = ((corners.mean(axis=1) + 2500) // 1000).clip(0, 4).astype(int) @ [5, 1]
    is_upright = corners[:, 0, 0] == corners[:, 1, 0]
    is_cut = is_upright & (np.random.default_rng(1).random(len(ward)) < CUT[ward])
    corners[is_cut, 1] = corners[is_cut].mean(axis=1)
    return sd.load(placed(corners), label="Town", all_tiles=True)


def wards(**columns):
    starts = range(-2500, 2500, 1000)
    boxes = [shapely.box(x, y, x + 1000, y + 1000) for x in starts for y in starts]
    known = {"name": [f"W{n}" for n in range(25)], "income": 9e4 - 8e4 * CUT, "people": 100.0}
    return placed(boxes, **known | columns)


def run(districts=None, **options):
    options = options or {"by": "income", "weight": "people"}
    return sd.within(streets(), districts=wards() if districts is None else districts, **options)


def equity(*districts, **options):
    return run(*districts, **options).tables["equity"].set_index("measure")


def test_the_relation_has_its_sign_and_turns_when_rich_and_poor_change_places():
    result, swapped = run(), run(wards(income=CUT))
    rows = [one.tables["equity"].set_index("measure") for one in (result, swapped)]
    assert rows[0]["high"]["dead_ends"] < -0.8 and rows[0]["low"]["reach_km"] > 0
    assert rows[1]["correlation"].to_numpy() == pytest.approx(-rows[0]["correlation"], nan_ok=True)
    assert "poorer districts (with lower income) have worse-connected" in findings(result)[0]
    assert "have better-connected" in findings(swapped)[0] and "no cause" in findings(result)[0]
    (worst,) = (text for text in findings(result) if text.startswith("Worst off in both"))
    assert set(re.findall(r"W(\d+)", worst)) <= set(np.argsort(-CUT)[:10].astype(str))
    assert (rows[0]["is_clear"] == (rows[0]["low"] * rows[0]["high"] > 0)).all()


def test_a_heading_says_which_end_is_poor_only_where_it_is_plain():
    assert "(with higher poverty) have worse" in findings(run(wards(poverty=CUT), by="poverty"))[0]
    said = findings(run(wards(x1=CUT), by="x1"))[0]
    assert "with lower x1 have better" in said and "poor" not in said
    assert {wealth_of(one) for one in ("MED_INCOME", "income_pc", "MedianHHIncome", "wages")} == {1}
    assert {wealth_of(one) for one in ("poverty", "pct_low_income", "Income deprivation")} == {-1}
    unclear = ("income_gini", "IMD deprivation rank", "pct_income_under_25k", "age", "incidents")
    assert {wealth_of(one) for one in unclear} == {0}


def test_fifths_are_counted_by_people():
    """The poorest ward holds a tenth of the people, and the next a half."""
    order, people = np.argsort(-CUT), np.full(25, 40 / 23)
    people[order[:2]] = 10, 50
    result = run(wards(people=people))
    dead_ends = result.tables["districts"]["dead_ends"].to_numpy()
    row = result.tables["equity"].set_index("measure").loc["dead_ends"]
    assert row["lowest_fifth"] == pytest.approx(dead_ends[order[:2]].mean())
    richest = np.average(dead_ends[order[-12:]], weights=[0.5] + [1] * 11)
    assert row["highest_fifth"] == pytest.approx(richest)


def test_a_table_of_indicators_gives_what_the_districts_own_columns_give(tmp_path):
    table = pd.DataFrame(wards()[["name", "income", "people"]])
    table["income"] = table["income"].map("${:,.2f}".format)
    table.assign(name=table["name"].str.lower()).to_csv(tmp_path / "a.csv", index=False)
    bare, expected = wards()[["name", "geometry"]], equity()
    given = equity(bare, indicators=tmp_path / "a.csv", weight="people")
    saved = sd.open_result(run(bare, jobs=1).save(tmp_path / "out", report=False))
    later = sd.relate(saved, tmp_path / "a.csv", by="INCOME", weight="people").tables["equity"]
    for found in (given, later.set_index("measure"), equity(wards(income=table["income"]))):
        pd.testing.assert_frame_equal(found, expected)


def test_a_result_keeps_only_the_columns_that_were_asked_about():
    assert set(run(wards(secret=CUT)).tables["indicator_columns"]) == {"name", "income", "people"}


def test_rows_of_one_name_are_joined_only_where_that_was_asked_or_they_agree():
    named = wards(name=["Old", "Old", *range(23)], people=[1, 3, *[5] * 23])

    def first(districts, **options):
        table = run(districts, by="income", weight="people", **options).tables["equity_districts"]
        return table.loc[0, ["district", "value", "weight"]].tolist()

    income = named["income"]
    assert first(named) == ["Old (1)", income[0], 1]
    joined = first(named, district_column="name")
    assert joined == ["Old", pytest.approx((income[0] + 3 * income[1]) / 4), 4]
    parts = named.assign(income=[7, 7, *income[2:]], people=5)
    assert first(parts) == ["Old", 7, 5]


def test_districts_without_people_streets_or_a_value_are_named_and_left_out():
    districts = wards(people=[0, *[100] * 24])
    districts.loc[1, "geometry"] = shapely.box(11, 45, 11.01, 45.01)
    districts.loc[2, "income"], districts.loc[3, "income"] = np.nan, -666666666
    districts.loc[4, "geometry"] = shapely.Polygon()
    result = run(districts)
    said = " ".join([*findings(result), *result.record.notes])
    for words in ("no people: W0.", "no streets: W1.", "no value: W2 and W3.", "left out: W4."):
        assert words in said
    assert result.tables["equity"]["districts"].max() == 20


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"income": 5}, "'income', for --by, is constant"),
        ({"income": list("abcde") * 5}, "holds text"),
        ({"income": [1, 2, 3, *[None] * 22]}, "mostly empty: 3 of 25"),
        ({"income": None}, "is empty"),
        ({"people": [-1, *[1] * 24]}, "below 0 for W0"),
        ({"people": 0}, "0 throughout"),
        ({"people": "many"}, "for --weight, holds text"),
    ],
)
def test_a_column_that_cannot_serve_is_refused(cli, columns, cause):
    streets().network.to_geopandas().to_parquet("town.parquet")
    wards(**columns).to_file("wards.gpkg")
    options = "--districts", "wards.gpkg", "--by", "income", "--weight", "people"
    outcome = cli("within", "town.parquet", *options)
    assert outcome.code == 2 and cause in outcome.err


def test_few_districts_cannot_be_tested_and_groups_can():
    assert "cannot be tested: a test needs 8 districts" in findings(run(wards()[:7]))[0]
    districts = wards(kind=np.where(CUT > 0.4, "estate", "grid"), side=list("ab") * 12 + ["a"])
    tests = run(districts, group=["kind", "side"]).tables["group_tests"]
    assert (tests["p_corrected"] <= 0.05).tolist() == [True, False]
    assert run(group="name").tables["group_tests"]["p"].isna().all()


def test_the_page_answers_with_two_linked_maps(read_page):
    reader = read_page(run(wards(name=[f"<b>W{n}" for n in range(25)])), **DESK)
    page, maps = reader.page, reader.page.locator("#answer .map")
    assert page.inner_text("h1") == "Do poorer districts have worse-connected streets?"
    before = maps.nth(1).screenshot()
    maps.first.click()
    reader.wait()
    card = page.locator(".card:visible").inner_text()
    assert card.startswith("<b>W12") and f"{9e4 - 8e4 * CUT[12]:,.0f}" in card
    box = page.locator(".card:visible").bounding_box()
    middles = [one["x"] + one["width"] / 2 for one in (maps.nth(n).bounding_box() for n in (0, 1))]
    assert middles[0] < box["x"] and box["x"] + box["width"] < middles[1]
    page.add_style_tag(content=".card { display: none }")
    assert maps.nth(1).screenshot() != before
    assert f"<b>W{CUT.argmax()}" in reader.table("worst off in both")["District"].tolist()


@needs_shared
@pytest.mark.parametrize(("table", "sign"), [("wards.csv", -1), ("wards_reversed.csv", 1)])
def test_the_shared_wards(table, sign):
    folder = SHARED.parent / "cases/equity"
    given = {"districts": folder / "wards.gpkg", "indicators": folder / table}
    rows = sd.within(folder / "centerlines.gpkg", **given).tables["equity"]
    row = rows.set_index(["by", "measure"]).loc["MED_INCOME", "dead_ends"]
    assert row["is_clear"] and sign * row["correlation"] > 0.95
