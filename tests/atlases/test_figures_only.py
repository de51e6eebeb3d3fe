"""An atlas without streets gives the figures that the streets would, or says that it cannot."""

import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from atlas_towns import towns
from hypothesis import given
from hypothesis.strategies import integers

import streetdiff as sd
from streetdiff.atlases.archive import from_bytes, window_arrays, windows_from
from streetdiff.atlases.reader import WORLD

SAMPLES = ["Auckland", "Bucaramanga", "Salt Lake City"]


@pytest.fixture(scope="module")
def real(tmp_path_factory, surroundings):
    """Real cities with their streets, and the path of their atlas of figures."""
    cities = [sd.load(f"sample:{name}", area="urban") for name in SAMPLES]
    path = tmp_path_factory.mktemp("atlas") / "real.atlas"
    sd.build_atlas(cities, path, figures_only=True)
    return cities, path


@given(integers(15, 500), integers(0, 1000))
def test_windows_come_back_within_an_eightieth_of_their_spread(tiles, seed):
    random = np.random.default_rng(seed)
    windows = random.lognormal(size=(tiles, 4, 3)).astype(np.float32) * np.float32([0, 1, 100])
    windows[random.random((tiles, 4)) < 0.2] = np.nan
    back = windows_from(window_arrays(windows))
    assert np.array_equal(np.isnan(back), np.isnan(windows))
    spread = np.nanstd(windows, axis=(0, 1))
    assert (np.nanmax(np.abs(back - windows), axis=(0, 1)) <= spread / 80).all()


def test_the_packaged_atlas_holds_nothing_finer_than_a_tile():
    with zipfile.ZipFile(WORLD) as archive:
        kinds = {name.partition("/")[0] for name in archive.namelist()}
        tiles = json.loads(archive.read("entries.json"))["tiles"]
        for row in (0, 100, 200):
            by_tile = from_bytes(archive.read(f"tile_figures/{row}"))
            assert by_tile.pop("left_out").shape[1] == 4  # outlines too
            assert {len(values) for values in by_tile.values()} == {tiles[row]}
            windows = from_bytes(archive.read(f"windows/{row}"))
            assert len(windows["values"]) == windows["is_used"].sum() <= 4 * tiles[row]
    of_the_whole = {"manifest.json", "entries.json", "vectors", "probe"}
    assert kinds == of_the_whole | {"tiles", "tile_figures", "windows"}


def test_stored_figures_are_those_of_the_streets(real):
    cities, path = real
    entries = {name: f"atlas:{name}" for name in SAMPLES}
    stored, measured = sd.compare(entries, atlas=path), sd.compare(cities, atlas=path)
    assert stored.rates["rate"].tolist() == pytest.approx(measured.rates["rate"], abs=0.003)
    assert stored.rates["distance"].tolist() == pytest.approx(measured.rates["distance"], rel=0.02)
    tiles = [
        result.tables["tiles"].drop(columns=["mean_score", "recognised"])
        for result in (stored, measured)
    ]
    pd.testing.assert_frame_equal(*tiles, rtol=1e-5)
    pd.testing.assert_frame_equal(stored.tables["patterns"], measured.tables["patterns"])
    numbers = sd.descriptors("atlas:auckland", atlas=path), sd.descriptors(cities[0])
    assert ((numbers[0] - numbers[1]).abs() <= numbers[1].std() / 50 + 1e-6).all(axis=None)
    assert (numbers[0] >= 0).all(axis=None)


def test_a_result_reruns_and_contrasts_without_its_atlas(real, tmp_path):
    cities, path = real
    first = sd.compare(["atlas:auckland", "atlas:bucaramanga", cities[2]], atlas=path)
    saved = sd.open_result(first.save(tmp_path / "saved", report=False))
    figures = ["rate", "low", "high", "distance"]
    pd.testing.assert_frame_equal(sd.compare(saved).rates[figures], first.rates[figures])
    a, b, c = saved.labels
    contrast = saved.contrast((a, b), (a, c), measure="distance")
    assert contrast.difference == pytest.approx(saved.distances[a][b] - saved.distances[a][c])
    assert set(saved.streets()["city"]) == {c}


def test_fewer_positions_of_the_grid_need_no_streets(figures_atlas):
    for grids in (1, 2, 3):
        result = sd.compare(["atlas:eden", "atlas:comb"], atlas=figures_atlas, grids=grids)
        assert result.rates["rate"][0] > 0.9 and result.scores()["hit"].notna().all()


def test_absent_streets_cannot_pass_for_empty_ones(figures_atlas, tmp_path):
    city = sd.load("atlas:eden", atlas=figures_atlas)
    assert not city.has_streets and len(city.take(np.arange(5)).tiles) == 5
    with pytest.raises(sd.InputError, match="streets=True"):
        city.tiles.unit_xy()
    with pytest.raises(sd.InputError, match="already an entry"):
        sd.build_atlas([city], tmp_path / "again.atlas")


def test_descriptions_that_are_out_of_date_are_refused(figures_atlas, monkeypatch, tmp_path):
    result = sd.compare(["atlas:eden", "atlas:comb"], atlas=figures_atlas)
    monkeypatch.setattr("streetdiff.atlases.reader.present_description", lambda: "another")
    with pytest.raises(sd.InputError, match="again with atlas:eden in its place"):
        sd.compare(result)
    assert len(sd.open_result(result.save(tmp_path / "old", report=False)).rates) == 1
    monkeypatch.setattr("streetdiff.descriptions.numbers._SMOOTHING", 6.0)
    monkeypatch.setattr("streetdiff.cache.code_version", lambda: "edited")
    for atlas in (figures_atlas, None):
        with pytest.raises(sd.InputError, match=r"out of date.*Build it again"):
            sd.atlas(atlas=atlas)


def test_the_command_builds_one_and_streets_are_the_default(cli):
    towns()["Twin"].to_parquet("twin.parquet")
    for flags, has_streets in ((["--figures-only"], False), ([], True)):
        assert cli("atlas", "build", "twin.parquet", "-o", "mine.atlas", *flags).code == 0
        assert sd.load("atlas:twin", atlas="mine.atlas").has_streets is has_streets


def test_countries_and_continents_choose_entries_once_each(figures_atlas):
    entries = sd.atlas(atlas=figures_atlas).set_index("key")
    options = {"atlas": figures_atlas, "distance_only": True}
    assert sd.compare(continent="europe", **options).labels == entries["title"].tolist()
    chosen = sd.compare(["Mine=atlas:eden"], country=["Italy", "FR"], **options)
    assert chosen.labels == ["Mine", entries["title"]["cutout"]]
    with pytest.raises(sd.InputError, match="no entry in the continent 'Africa'"):
        sd.compare(continent="Africa", **options)
