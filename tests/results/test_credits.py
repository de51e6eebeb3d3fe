"""Whatever is saved or shipped says whose data it holds, and where the licence is."""

from importlib.metadata import metadata

import pyogrio
from made_up import STORED, grid_city, town

import streetdiff as sd

ODBL, CC_BY = "https://opendatacommons.org/licenses/odbl/", "creativecommons.org/licenses/by/4.0"


def test_a_folder_without_a_report_has_its_credits(tmp_path):
    folder = sd.describe(grid_city(km=2).assign(highway="primary")).save(tmp_path, report=False)
    text = (folder / "CREDITS.txt").read_text("utf-8")
    assert all(words in text for words in ("Map data © OpenStreetMap", ODBL, "GeoNames", CC_BY))
    assert ODBL in pyogrio.read_info(folder / "tiles.gpkg")["layer_metadata"]["COPYRIGHT"]


def test_an_atlas_from_overture_is_credited_in_itself_and_on_a_page(tmp_path):
    segments = grid_city(20).assign(**{"class": "primary", "subtype": "road"})
    entries = sd.build_atlas({"Theirs": segments}, tmp_path / "a.atlas")
    assert "Overture Maps Foundation" in entries.attrs["credit"] and ODBL in entries.attrs["credit"]
    result = sd.describe(town("Fine", 10), atlas=tmp_path / "a.atlas")
    reopened = sd.open_result(result.save(tmp_path / "out", report=False))
    page = reopened.save_brief(tmp_path / "brief.html").read_text("utf-8")
    assert "The atlas and other cities: ©" in page and "Overture Maps Foundation" in page
    assert "Map data" not in page and CC_BY in page


def test_a_stored_result_that_drew_on_an_atlas_credits_it(tmp_path):
    stored = STORED / "format-2-kinds" / "describe"
    folder = sd.open_result(stored).save(tmp_path, report=False)
    assert "The atlas and other cities: ©" in (folder / "CREDITS.txt").read_text("utf-8")


def test_the_package_states_every_licence_that_it_ships_under():
    stated = metadata("streetdiff")
    licences = set(stated["License-Expression"].split(" AND "))
    of_geoman = {"BSD-3-Clause", "ISC", "Unlicense"}
    assert licences == {"MIT", "ODbL-1.0", "CC-BY-4.0", "BSD-2-Clause", "LGPL-2.1-only", *of_geoman}
    assert any(name.endswith("CREDITS.md") for name in stated.get_all("License-File"))


def test_the_targets_of_resemble_are_credited(tmp_path):
    folder = sd.resemble(town("Fine", 10), ["atlas:milan"]).save(tmp_path, report=False)
    assert "The atlas and other cities: ©" in (folder / "CREDITS.txt").read_text("utf-8")
