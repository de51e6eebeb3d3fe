"""The page of `change` in Chromium, against its saved tables."""

import numpy as np
import pytest
import shapely
from known_parts import moved, reopened
from made_up import STORED, grid_lines, placed
from page_reader import HOSTILE, check_with_brief_and_still

import streetdiff as sd
from streetdiff.report.colours import BLUE, GREEN, ORANGE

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
    assert "From 2000 to 2020, the map gained 9.4 km of streets" in reader.lead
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
    assert "seems to cover less ground" in reader.text and not reader.pixels_of(CHANGED, BLUE)


def test_format_1_of_change_shows_its_tiles(read_page):
    result = sd.open_result(FORMAT_1 / "change")
    reader, table = read_page(result), result.tables["change"].set_index("tile")
    metres = table["added_m"] + table["removed_m"]
    assert f"in {(metres > 0).sum()} of the {len(table)} tiles" in reader.lead
    assert reader.choose_place("How much changed", 1) == metres.idxmax()
    reader.check()
