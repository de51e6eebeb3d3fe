"""The page of `fit`, as a planner reads it."""

from functools import cache

import numpy as np
import pytest
import shapely
from made_up import grid_city, grid_lines, placed, town
from made_up_plans import ANY_LIMITS, grid_town, tree
from page_reader import HOSTILE

import streetdiff as sd
from streetdiff.report.colours import BLUE, GREEN, ORANGE
from streetdiff.studies.fit.findings import percentile_text

pytestmark = pytest.mark.xdist_group("page")
SAME, COMB = HOSTILE[0], HOSTILE[2]


def own_streets(east_m=0):
    cut = shapely.intersection(grid_lines(), shapely.box(-480, -480, 480, 480))
    return placed(shapely.transform(cut[shapely.length(cut) > 0], lambda p: np.add(p, (east_m, 0))))


@cache
def fitted():
    spines = [[(-480, y), (480, y)] for y in (-320, 0, 320)]
    teeth = [[(x, y), (x, y + 110)] for x in range(-400, 401, 80) for y in (-320, 0, 320)]
    return sd.fit({SAME: own_streets(), COMB: placed([*spines, *teeth])}, town("Fine", 10))


def test_it_opens_with_the_comparison_and_the_plans_in_their_place(read_page):
    reader, plans = read_page(fitted(), color_scheme="dark"), fitted().tables["fit"]
    assert reader.lead.startswith(
        f"{SAME} connects better: its detour is {plans['detour'][0]:.2f}, against "
        f"{plans['detour'][1]:.2f} for {COMB}, and {plans['detour'][0]:.2f} today. "
        f"{SAME} is more like its surroundings"
    )
    for colour in (BLUE, ORANGE, GREEN):
        assert reader.pixels_of("in its surroundings", colour) > 20
    assert "each is what nine in ten places of the site's size in Fine meet" in reader.text
    reader.check()


def test_foreign_matches_are_folded_and_every_match_has_its_country_and_link(read_page):
    reader, matches = read_page(fitted()), fitted().tables["plan_matches"]
    assert not any(
        city in reader.page.inner_text("main") for city in matches.query("among == 'atlas'")["city"]
    )
    reader.unfold()
    for title in ("The closest places in the city", "The closest places in the atlas"):
        assert reader.table(title)["Country"].str.len().min() > 2
        assert reader.figure(title).locator("a[href*=openstreetmap]").count() == 6


@pytest.mark.parametrize(("count", "pages"), [(1, 1), (3, 1), (5, 2)])
def test_the_brief_has_every_plan_and_up_to_three_fit_one_page(read_page, count, pages):
    """Each fails limits and has a caution, and the third is for another site."""
    near_miss = [(250, 0), (380, 0)]
    plans = {
        f"Scheme {n}": placed([*tree()[:-1], near_miss, [(-250, 200), (200 + n, 200)]])
        for n in range(count)
    }
    if count > 2:
        plans["Scheme 2"] = placed(tree(), lat=45.009)
    reader = read_page(sd.fit(plans, grid_town(), limits=ANY_LIMITS), brief=True)
    assert set(plans) <= set(reader.table("Scorecard")["Plan"]) and reader.printed_pages <= pages
    assert reader.page.locator(".still").count() >= count


def test_its_figures_are_those_of_the_saved_tables(read_page):
    reader, tables = read_page(fitted()), fitted().tables
    shown, saved = reader.table("Scorecard"), reader.saved_table("Scorecard")
    assert shown["Plan"].tolist() == ["Limit", "Today", SAME, COMB]
    detour = tables["plan_checks"].query("check == 'detour'")
    figures = [detour["limit"].iloc[0], detour["today"].iloc[0], *detour["value"]]
    assert saved["Detour"].tolist() == pytest.approx(figures, rel=1e-12)
    assert shown["Detour"].tolist()[2:] == [f"{figures[2]:.2f}", f"{figures[3]:.2f} (fails)"]

    connections = tables["plan_connections"].set_index(["plan", "measure"]).loc[COMB]
    row = (
        reader.table(f"What {COMB} does").set_index("What").loc["Dead ends on and beside the site"]
    )
    assert row.astype(int).tolist() == connections.loc["dead_ends"].tolist()
    dead_ends = tables["plan_properties"].set_index(["plan", "property"]).loc[COMB, "dead_ends"]
    row = reader.table(f"The streets of {COMB}").set_index("What")
    assert row["The plan"]["Dead ends, as a share of junctions"] == f"{dead_ends['value']:.0%}"

    reader.unfold()
    captions = reader.page.locator("figure", has_text=f"{COMB} beside").all_inner_texts()
    captions = " ".join(captions)
    matches = tables["plan_matches"]
    for match in matches[(matches["plan"] == COMB) & (matches["rank"] == 1)].itertuples():
        assert match.city in captions and f"at {abs(match.lat):.3f}°" in captions
        assert f"mismatch is {match.distance:.2f}" in captions


def test_a_plan_that_cannot_be_ranked_still_has_its_map(read_page):
    reader = read_page(sd.fit({"Field": own_streets(1500)}, {"Hamlet": grid_city(km=1.5)}))
    assert reader.lead == "No road leads to Field." and "Field cannot be ranked" in reader.text
    assert "How unusual" not in reader.text
    assert reader.pixels_of("Field in its surroundings", BLUE) > 200
    reader.check()


def test_rounding_never_changes_the_verdict():
    assert list(map(percentile_text, [89.6, 90.0, 90.3, 99.8, 100])) == [
        *("90", "90", "90.3", "99", "100")
    ]
