"""Each question from an empty start, and the printed command against the saved tables."""

import re
import shlex
import zipfile
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from made_up import grid_city, placed
from made_up_plans import GRID, tree
from page_reader import serious_faults
from playwright.sync_api import expect

import streetdiff as sd


@pytest.fixture
def answer(user, cli, surroundings):
    """Asks the filled form. The command must give the same tables, which are returned."""
    surroundings.reset()

    def ask():
        assert not serious_faults(user.page)
        command, folder = user.ask()
        run = cli(*shlex.split(command)[1:], "-o", "again", "--no-report")
        assert run.code == 0, run.err
        ours, theirs = sd.open_result(folder), sd.open_result("again")
        assert ours.tables.keys() == theirs.tables.keys()
        for name, table in ours.tables.items():
            pd.testing.assert_frame_equal(table, theirs.tables[name], check_exact=True)
        expect(user.page.frame_locator("iframe").locator("body[data-state=ready] h1")).to_have_text(
            user.page.locator("h1").inner_text()
        )
        return ours

    return ask


def test_compare_files_that_are_read_differently(user, files, answer, app):
    expect(user.page.locator(".atlas-dot")).to_have_count(len(sd.atlas()))
    assert not serious_faults(user.page)
    guide = (Path(__file__).parents[2] / "docs" / "guide.md").read_text("utf-8")
    titles = user.page.locator(".questions a").all_inner_texts()
    assert len(titles) == 8 and all(f"| [{title}](" in guide for title in titles)

    user.choose_files("cities", *files.glob("Coarse.*"))
    user.open("How different are these cities?")
    user.choose_files("cities", files / "Unplaced.parquet")
    expect(user.card(1)).to_contain_text("have no coordinate system")
    user.press("coordinate system")
    user.page.keyboard.type("Milan")
    user.page.get_by_role("option", name="EPSG:32632").click()
    expect(user.card(1)).to_contain_text(re.compile(r"\d+ tiles"))
    result = answer()
    assert result.labels == ["Coarse", "Unplaced"] and result.rates["rate"][0] > 0.9
    assert result.cities["lon"].tolist() == pytest.approx([11, 9.19], abs=0.05)

    assert not serious_faults(user.page)
    folder = app.folder / "results" / "compare-coarse-unplaced"
    assert user.download("Page").read_bytes() == (folder / "report.html").read_bytes()
    assert "Coarse" in user.download("Brief").read_text("utf-8")
    with zipfile.ZipFile(user.download("Tables")) as tables:
        assert tables.read("rates.csv") == (folder / "rates.csv").read_bytes()
        assert "CREDITS.txt" in tables.namelist()
    user.page.go_back()
    expect(user.card(1)).to_contain_text(re.compile(r"\d+ tiles"))


def test_describe_a_clicked_entry_and_a_place_once_it_may_be_downloaded(user, answer, surroundings):
    user.open("What kind of streets does it have?")
    user.page.wait_for_selector("#map[data-state=ready]")
    entry = sd.atlas("reykjavik").iloc[0]
    user.click_map((entry.lon, entry.lat))
    user.press("Choose")
    user.type_city("Liège, BE", "To download")
    expect(user.card(1)).to_contain_text("will be downloaded")
    assert "must be downloaded" in user.refusal(user.card(1))
    assert not surroundings.requests

    user.press("Download the streets")
    expect(user.card(1)).to_contain_text(re.compile(r"\d+ tiles"))
    assert answer().labels == [entry.title, "Liège"]
    assert len(surroundings.requests) == 1


def test_a_remedy_is_a_button_and_a_lone_shapefile_says_what_it_lacks(user, files, tmp_path):
    grid_city(km=3, spacing=80).to_parquet(tmp_path / "Small.parquet")
    user.open("How different are these cities?")
    user.drop(files / "Coarse.shp")
    assert "lacks its .shx" in user.refusal(user.card(0))
    user.press("Empty the form")
    user.choose_files("cities", files / "Fine.parquet", tmp_path / "Small.parquet")
    assert "Too few tiles" in user.refusal(user.card(1))
    user.page.get_by_role("button", name="tile size").click()
    assert int(user.control("tile_size").input_value()) < 1000
    user.wait()
    assert int(re.search(r"(\d+) tiles", user.card(1).inner_text())[1]) >= 15


def test_similar(user, answer):
    user.open("Which cities are like mine?")
    user.type_city("Porto Belo", "In the atlas")
    assert len(answer().tables["ranking"]) > 200


def test_equity_after_a_refusal(user, files, answer, tmp_path):
    west, south, east, north = gpd.read_parquet(files / "Fine.parquet").total_bounds
    x, y = np.linspace(west, east, 5), np.linspace(south, north, 5)
    boxes = [shapely.box(x[i], y[j], x[i + 1], y[j + 1]) for i in range(4) for j in range(4)]
    columns = {"ward": [f"Ward {letter}" for letter in "ABCDEFGHIJKLMNOP"], "kind": "plain"}
    columns |= {"income": np.arange(16) * 7 % 16 + 1.0, "debt": -1.0, "people": 100}
    gpd.GeoDataFrame(columns, geometry=boxes, crs=4326).to_file(tmp_path / "wards.geojson")

    user.open("Do poorer districts have worse-connected streets?")
    user.choose_files("cities", files / "Fine.parquet")
    user.drop(tmp_path / "wards.geojson")
    offered = user.control("by").locator("option")
    expect(offered).to_have_text(["Choose…", "income", "debt", "people"])
    user.control("by").select_option("income")
    user.control("weight").select_option("debt")
    assert "debt" in user.refusal(user.field("weight"))

    user.page.reload()
    expect(user.control("by")).to_have_value("income")
    user.control("weight").select_option("people")
    user.wait()
    tables = answer().tables
    assert len(tables["districts"]) == 16 and len(tables["equity"])


def test_change_between_two_layers(user, files, answer):
    user.open("What has changed?")
    for number, layer in enumerate(["2020", "2010"]):
        user.choose_files("cities", files / "years.gpkg")
        user.press("Choose a layer")
        user.control("layer").select_option(layer)
        expect(user.card(number)).to_contain_text(re.compile(r"\d+ tiles"))
        assert number or "later streets" in user.refusal(user.page.locator(".asking"))
    user.card(1).get_by_role("button", name="Earlier", exact=True).click()
    change = answer().tables["change"]
    assert change["removed_m"].sum() > 10_000 > change["added_m"].sum()


def test_resemble(user, files, answer):
    user.open("Which parts look like elsewhere?")
    user.choose_files("cities", files / "Fine.parquet")
    assert "Choose the cities" in user.refusal(user.field("others"))
    user.type_city("Porto Belo", "In the atlas", "others")
    assert answer().tables["targets"]["target"].tolist() == ["Porto Belo"]


def test_fit_two_dropped_drawings(user, files, answer, tmp_path):
    placed(GRID).to_file(tmp_path / "Grid.geojson")
    placed(tree()).to_file(tmp_path / "Tree.geojson")
    user.open("Which plan connects better")
    user.choose_files("cities", files / "Gridton.parquet")
    user.page.get_by_text("Your town's own limits").click()
    user.control("ways_in").fill("99")
    user.drop(tmp_path / "Grid.geojson", tmp_path / "Tree.geojson")
    shown = user.scorecard()

    result = answer()
    ranks = result.tables["fit"].set_index("plan")["connection_rank"]
    assert ranks.to_dict() == {"Grid": 1, "Tree": 2}
    alone = sd.fit(tmp_path / "Tree.geojson", files / "Gridton.parquet").tables["fit"].iloc[0]
    assert shown["Detour"].startswith(f"{alone.detour:.2f}")
    assert shown["Ways in"] == f"{alone.joins} (fails)"
