"""The page of `fit`, as a planner reads it."""

from functools import cache

import numpy as np
import pytest
import shapely
from made_up import grid_city, grid_lines, placed, town
from page_reader import HOSTILE

import streetdiff as sd
from streetdiff.report.colours import BLUE, ORANGE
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


def test_it_opens_with_the_verdicts_and_the_plans_in_their_place(read_page):
    reader = read_page(fitted(), color_scheme="dark")
    assert reader.lead.startswith(
        f"{COMB} would stand out from the surrounding streets. {SAME} would not stand out"
    )
    assert "Unusual is not bad" in reader.lead
    assert all(reader.pixels_of("in its surroundings", colour) > 200 for colour in (BLUE, ORANGE))
    assert f"No place found in Fine is a close match for {COMB}" in reader.text
    reader.check()
    assert read_page(fitted(), brief=True).printed_pages <= 2


def test_its_figures_are_those_of_the_saved_tables(read_page):
    reader, tables = read_page(fitted()), fitted().tables
    shown, saved = reader.table("The plans"), reader.saved_table("The plans")
    assert shown["Plan"].tolist() == [SAME, COMB]
    percentiles = tables["fit"]["percentile_city"].tolist()
    assert shown["Percentile in the city"].astype(float).tolist() == pytest.approx(
        percentiles, abs=1
    )
    assert saved["Percentile in the city"].tolist() == pytest.approx(percentiles, rel=1e-12)

    connections = tables["plan_connections"].set_index(["plan", "measure"]).loc[COMB]
    row = (
        reader.table(f"What {COMB} does").set_index("What").loc["Dead ends on and beside the site"]
    )
    assert row.astype(int).tolist() == connections.loc["dead_ends"].tolist()
    dead_ends = tables["plan_properties"].set_index(["plan", "property"]).loc[COMB, "dead_ends"]
    row = reader.table(f"The streets of {COMB}").set_index("What")
    assert row["The plan"]["Dead ends, as a share of junctions"] == f"{dead_ends['value']:.0%}"

    captions = reader.figure(f"{COMB} beside").inner_text()
    matches = tables["plan_matches"]
    for match in matches[(matches["plan"] == COMB) & (matches["rank"] == 1)].itertuples():
        assert match.city in captions and f"at {abs(match.lat):.3f}°" in captions
        assert f"mismatch is {match.distance:.2f}" in captions


def test_a_plan_that_cannot_be_ranked_still_has_its_map(read_page):
    reader = read_page(sd.fit({"Field": own_streets(1500)}, {"Hamlet": grid_city(km=1.5)}))
    assert reader.lead.startswith("Field cannot be ranked") and "How unusual" not in reader.text
    assert reader.pixels_of("Field in its surroundings", BLUE) > 200
    reader.check()


def test_rounding_never_changes_the_verdict():
    assert list(map(percentile_text, [89.6, 90.0, 90.3, 99.8, 100])) == [
        *("90", "90", "90.3", "99", "100")
    ]
