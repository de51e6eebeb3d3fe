"""The pages of `within`, `change` and `resemble` in Chromium, against their saved tables."""

from dataclasses import replace

import numpy as np
import pytest
import shapely
from made_up import STORED, grid_lines, placed, town
from page_reader import HOSTILE

import streetdiff as sd
from streetdiff.report.colours import BLUE, GREEN, ORANGE

pytestmark = pytest.mark.xdist_group("page")
FORMAT_1 = STORED / "format-1-kinds"
OLD_TOWN = shapely.box(-2400, -2400, 0, 0)
UNUSUAL, CHANGED, ALIKE = "How unusual each part", "New and lost streets", "How much each tile"


def moved(lines, east_m, north_m):
    return shapely.transform(lines, lambda xy: xy + np.array([east_m, north_m]))


def saved(result, tmp_path_factory):
    return sd.open_result(result.save(tmp_path_factory.mktemp("parts"), report=False))


@pytest.fixture(scope="module")
def city():
    """Blocks of 200 m, an old town with blocks of 100 m, and a hamlet out to the east."""
    coarse = grid_lines(km=7, spacing=200, jitter=6)
    fine = moved(grid_lines(km=2.3, spacing=100, jitter=6, seed=1), -1200, -1200)
    hamlet = moved(grid_lines(km=0.22, spacing=70, jitter=0), 5000, 0)
    lines = [*coarse[~shapely.within(coarse, OLD_TOWN)], *fine, *hamlet]
    return sd.load(placed(lines), label="Mixed", all_tiles=True)


@pytest.fixture(scope="module")
def within(city, tmp_path_factory):
    """Two districts with rates, one too small for a tile, and one far from the city."""
    boxes = [(-4e3, -4e3, 0, 4e3), (0, -4e3, 3e3, 4e3), (3100, 0, 3200, 100), (2e4, 0, 21e3, 1e3)]
    districts = placed([shapely.box(*box) for box in boxes], name=HOSTILE[:4])
    return saved(sd.within(city, districts=districts), tmp_path_factory)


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
    return saved(result, tmp_path_factory)


@pytest.fixture(scope="module")
def resemble(city, tmp_path_factory):
    target = replace(town("Fine", 20, km=5, spacing=100, jitter=6), label=HOSTILE[0])
    return saved(sd.resemble(city, target), tmp_path_factory)


@pytest.mark.parametrize("kind", ["within", "change", "resemble"])
def test_a_page_is_plain_and_accessible_and_its_brief_is_short(read_page, request, kind):
    result = request.getfixturevalue(kind)
    read_page(result).check()
    assert read_page(result, brief=True).printed_pages <= 2
    unscripted = read_page(result, java_script_enabled=False)
    assert unscripted.page.locator(".still img:visible").count() and unscripted.lead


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


def test_districts_without_rates_show_no_pairs(read_page, city):
    reader = read_page(sd.within(city, districts=placed([OLD_TOWN], name=["Old"])))
    assert reader.table("The districts")["Main street pattern"].tolist() == ["gridiron"]
    assert not reader.page.locator("#explorer").count() and "classifier" not in reader.text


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


def test_the_parts_that_resemble_lead_to_their_scores(read_page, resemble):
    reader, tiles = read_page(resemble), resemble.tables["resemblance"]
    counts = f"Of the {tiles['score'].count()} built-up tiles of Mixed, {tiles.looks_alike.sum()} "
    assert reader.lead.startswith(counts) and HOSTILE[0] in reader.lead
    best = resemble.tables["best_parts"].query("looks_alike")
    assert reader.figure(ALIKE).locator(".places button").count() == len(best) > 0
    for part in best.itertuples():
        assert reader.choose_place(ALIKE, part.rank) == part.tile
        assert reader.card["Score"] == f"{part.score:.0f}"
    assert "Fringe: no score" in reader.figure(ALIKE).inner_text()


def test_where_nothing_resembles_nothing_is_marked(read_page):
    coarse, fine = town("Coarse", 30, spacing=230), town("Fine", 20, km=5, spacing=100)
    reader = read_page(sd.resemble(coarse, fine))
    assert reader.lead.startswith("No part of Coarse looks like Fine")
    assert not reader.figure(ALIKE).locator(".places button").count()


def test_format_1_of_within_lists_places_that_are_not_nearly_empty(read_page):
    result = sd.open_result(FORMAT_1 / "within")
    reader, tiles = read_page(result), result.tiles.set_index("tile")
    built_up = tiles[tiles["junctions"] >= tiles["junctions"].median() / 2]
    assert reader.choose_place(UNUSUAL, 1) == built_up["unusualness"].idxmax()
    reader.check()


def test_format_1_of_change_shows_its_tiles(read_page):
    result = sd.open_result(FORMAT_1 / "change")
    reader, table = read_page(result), result.tables["change"].set_index("tile")
    metres = table["added_m"] + table["removed_m"]
    assert f"in {(metres > 0).sum()} of the {len(table)} tiles" in reader.lead
    assert "classifier" not in reader.text
    assert reader.choose_place("How much changed", 1) == metres.idxmax()
    reader.check()
