"""The page of `change` in Chromium, against its saved tables."""

import re

import numpy as np
import pytest
import shapely
from known_parts import moved, reopened
from made_up import STORED, grid_lines, placed
from page_reader import HOSTILE, check_with_brief_and_still

import streetdiff as sd
from streetdiff.report.colours import BLUE, GREEN, ORANGE
from streetdiff.studies.change import CHANGED_STREETS
from streetdiff.studies.change.fates import PASSING, with_fates

pytestmark = pytest.mark.xdist_group("page")
FORMAT_1 = STORED / "format-1-kinds"
CHANGED = "New and lost streets"


@pytest.fixture(scope="module")
def change(tmp_path_factory):
    """An estate of 8.4 km is built. Then a lane of 1 km is, and a street of 200 m closes."""
    grid = grid_lines(km=4.4, spacing=200, jitter=0)
    estate = moved(grid_lines(km=0.6, spacing=100, jitter=0), 2650, 0)
    lane = shapely.LineString([(-1500, -1500), (-900, -700)])
    frames = [
        placed([*kept, *new], name=[None] * len(kept) + [HOSTILE[2]] * len(new))
        for kept, new in (
            (grid, []),
            (grid, estate),
            (np.delete(grid, 300), [*estate, lane]),
        )
    ]
    dates = [{label: frame} for label, frame in zip(("2000", "2010", "2020"), frames, strict=True)]
    result = sd.change(*dates, boundary=placed([shapely.box(-4e3, -4e3, 4e3, 4e3)]))
    return reopened(result, tmp_path_factory)


def test_the_page_is_plain_and_accessible_and_its_brief_is_short(read_page, change):
    check_with_brief_and_still(read_page, change)


def test_change_opens_with_the_new_and_the_lost_streets(read_page, change):
    reader = read_page(change)
    assert re.match("From 2000 to 2020, the map (of .* )?gained 9.4 km of streets", reader.lead)
    assert "The tile that lost most lies" in reader.page.inner_text("#findings")
    assert f"lost {change.tables['steps']['removed_m'].sum():.0f} m," in reader.lead
    assert " rate" not in reader.text  # until it is unfolded
    estate, lane, lost = (reader.pixels_of(CHANGED, colour) for colour in (BLUE, GREEN, ORANGE))
    assert estate > lane > lost > 0
    steps = reader.saved_table("Change in all")
    assert steps["Added (metres)"].tolist() == change.tables["steps"]["added_m"].tolist()
    assert reader.table("The named streets")["Street"].tolist() == [HOSTILE[2]]


def test_the_place_that_changed_most_leads_to_its_metres(read_page, change):
    reader, added = read_page(change), change.tables["change"].groupby("tile")["added_m"].sum()
    assert reader.choose_place(CHANGED, 1) == added.idxmax()
    assert reader.card["Streets added"] == f"{added.max() / 1000:.1f} km"
    assert reader.card["Names added"] == HOSTILE[2] and "Its streets" not in reader.card["text"]


def test_the_maps_of_before_and_after_move_together(read_page, change):
    maps = read_page(change).figure("Before and after").locator(".map")
    rulers = maps.locator(".leaflet-control-scale-line")
    before = rulers.all_inner_texts()
    for _ in range(2):
        maps.first.press("+")
    assert len(set(rulers.all_inner_texts())) == 1 and rulers.all_inner_texts() != before


def test_a_street_that_was_built_and_lost_again_is_not_drawn_as_new(read_page):
    """A lane of 1 km comes and goes. Another, of 500 m, crosses it and stays."""
    grid = list(grid_lines(km=2.4, spacing=200, jitter=0))
    lane = shapely.LineString([(-500, -470), (100, 330)])
    other = shapely.LineString([(-400, 130), (0, -170)])
    named = [[], [lane, other], [other]]
    dates = [
        {
            label: placed(
                [*grid, *new],
                2.35,
                48.86,
                name=[None] * len(grid) + ["Gone", "Kept"][-len(new) or 2 :],
            )
        }
        for label, new in zip(("2000", "2010", "2020"), named, strict=True)
    ]
    result = sd.change(*dates, distance_only=True)
    metres = with_fates(CHANGED_STREETS.of(result)).groupby("change")["length_m"].sum()
    assert metres.to_dict() == pytest.approx({"added": 500, PASSING: 1000}, abs=30)
    reader = read_page(result)
    assert (
        "New, and lost again" in reader.text
        and "Lost streets" not in reader.figure(CHANGED).inner_text()
    )
    assert "Change in Paris from 2000" in reader.text and "the map of Paris" in reader.lead
    reader.choose_place(CHANGED, 1)
    assert "Gone" in "".join(reader.saved_svg(CHANGED).itertext())


def test_no_change_is_said_and_lists_no_place(read_page):
    lines = placed(grid_lines(km=2))
    reader = read_page(sd.change({"Then": lines}, {"Now": lines}))
    reader.unfold()
    assert "no street was added or removed" in reader.lead
    assert "Where most changed" not in reader.text and " rate" not in reader.text


def test_ground_that_was_not_compared_is_marked(read_page):
    lines = grid_lines(km=4)
    western = lines[shapely.within(lines, shapely.box(-3e3, -3e3, 500, 3e3))]
    reader = read_page(sd.change({"West": placed(western)}, {"All": placed(lines)}))
    assert "Not compared" in reader.figure(CHANGED).inner_text()
    assert "seem to lie beyond the edge of West" in reader.text and not reader.pixels_of(
        CHANGED, BLUE
    )


def test_format_1_of_change_shows_its_tiles(read_page):
    result = sd.open_result(FORMAT_1 / "change")
    reader, table = read_page(result), result.tables["change"].set_index("tile")
    metres = table["added_m"] + table["removed_m"]
    assert f"in {(metres > 0).sum()} of the {len(table)} tiles" in reader.lead
    assert reader.choose_place("How much changed", 1) == metres.idxmax()
    reader.check()
