"""Drawing a plan with the mouse, on a true grid of 200 m."""

import numpy as np
import pytest
import shapely
from made_up import placed
from page_reader import HOSTILE, serious_faults
from playwright.sync_api import expect
from pyproj import Proj

_ON_THE_GRID = Proj("+proj=aeqd +lat_0=45 +lon_0=10")


def at(x, y):
    return _ON_THE_GRID(x, y, inverse=True)


def in_metres(feature):
    return np.column_stack(_ON_THE_GRID(*np.transpose(feature["geometry"]["coordinates"])))


def start(user, files):
    user.open("Which plan connects better")
    user.choose_files("cities", files / "Gridton.parquet")
    expect(user.field("plans").locator("input.name").first).to_be_visible()


def act(user, action, *arguments):
    """Until the edit is saved."""
    with user.page.expect_response(lambda reply: reply.url.endswith("api/plans")):
        action(*arguments)


def test_draw_snap_edit_undo_and_accept_a_link(app, user, files):
    start(user, files)
    user.look_at(10, 45, 16)
    user.press("Street")
    act(user, user.draw, at(90, -392), at(90, 250))
    (stem,) = app.plans()["Plan 1"]
    assert in_metres(stem)[0, 1] == pytest.approx(-400, abs=0.3)  # snapped from 8 m away
    expect(user.field("scorecard")).to_contain_text("Keep drawing")
    for y in (-100, 100, 300):
        act(user, user.draw, at(-300, y), at(300, y))

    user.press("Reshape")
    user.click_map(at(90, 170))
    act(user, user.drag, at(90, 250), at(90, 295))
    assert in_metres(app.plans()["Plan 1"][0])[1, 1] == pytest.approx(300, abs=3)
    user.press("Move")
    act(user, user.drag, at(-100, -100), at(-100, -270))
    assert in_metres(app.plans()["Plan 1"][1])[:, 1] == pytest.approx([-270, -270], abs=4)
    user.press("Site")
    act(user, user.draw, at(-370, -370), at(370, -370), at(370, 370), at(-370, 370))
    drawn, before = app.plans()["Plan 1"], user.scorecard()
    assert [feature["geometry"]["type"] for feature in drawn] == [*["LineString"] * 4, "Polygon"]
    assert not serious_faults(user.page)

    promised = user.page.locator(".links li").first.inner_text().split()[5].rstrip(",")
    act(user, user.page.locator(".link-mark button").first.click)
    after = float(user.scorecard()["Detour"].split()[0])
    assert after == pytest.approx(float(promised), abs=0.02)
    assert after < float(before["Detour"].split()[0]) and len(app.plans()["Plan 1"]) == 6

    user.press("Delete")
    act(user, user.click_map, at(-100, 100))
    assert len(app.plans()["Plan 1"]) == 5
    act(user, user.press, "Undo")
    act(user, user.page.keyboard.press, "Control+z")
    assert app.plans()["Plan 1"] == drawn and user.scorecard() == before
    user.page.reload()
    assert user.scorecard() == before


def test_two_tabs_keep_both_edits_and_names_stay_text(app, visit, files, tmp_path):
    placed([[(-300, y), (300, y)] for y in (-150, 150)]).to_file(tmp_path / "=Pair.geojson")
    first, second = visit(app), visit(app, color_scheme="dark")
    start(first, files)
    first.drop(tmp_path / "=Pair.geojson")
    name = first.field("plans").locator("input.name")
    expect(name).to_have_value("Pair")
    name.fill(HOSTILE[0])
    act(first, name.blur)
    start(second, files)
    expect(second.field("scorecard")).to_contain_text(HOSTILE[0])
    assert not serious_faults(second.page)

    for tab, x in ((first, -100), (second, 100)):
        tab.press("Street")
        act(tab, tab.draw, at(x, -100), at(x, 100))
    expect(second.field("plans")).to_contain_text("kept as a copy")
    eastings = {name: in_metres(plan[2])[0, 0] for name, plan in app.plans().items()}
    assert eastings == pytest.approx({HOSTILE[0]: -100, f"{HOSTILE[0]} (copy)": 100}, abs=4)

    second.open("Your results and plans")
    assert not serious_faults(second.page)
    second.page.get_by_role("link", name=f"{HOSTILE[0]} (copy)").click()
    expect(second.page.locator(".is-active input.name")).to_have_value(f"{HOSTILE[0]} (copy)")
    second.press("Remove")
    expect(second.field("plans")).to_contain_text("plans/removed")
    removed = shapely.from_geojson((app.folder / "plans/removed/plan-2.geojson").read_text())
    assert len(removed.geoms) == 3 and list(app.plans()) == [HOSTILE[0]]


def test_a_plan_may_start_from_a_site_or_one_street(app, files, tmp_path):
    site = shapely.box(*at(-300, -300), *at(300, 300))
    (tmp_path / "site.geojson").write_text(shapely.to_geojson(site))
    placed([[(0, 0), (0, 100)]]).to_file(tmp_path / "street.geojson")
    placed([[(0, 0), (0, 100)]], lon=11).to_file(tmp_path / "far.geojson")
    city = {"kind": "file", "file": app.upload(files / "Gridton.parquet")}

    def read(name):
        drawing = {"file": app.upload(tmp_path / f"{name}.geojson")}
        return app.client.post("api/drawing", json={"city": city, "drawing": drawing}).json()

    kinds = [read(name)["features"][0]["geometry"]["type"] for name in ("site", "street")]
    assert kinds == ["Polygon", "LineString"]
    assert read("far")["problem"]["code"] == "plan_outside_city"
