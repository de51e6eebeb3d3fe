import json
import shutil
from dataclasses import replace
from pathlib import Path

import geopandas as gpd
import pandas as pd
import pytest
from made_up import STORED, same_tiles, three_towns

import streetdiff as sd

FORMAT_1 = STORED / "result-format-1"


@pytest.fixture(scope="module")
def result():
    fine, twin, coarse = three_towns()
    return sd.compare(
        [replace(fine, label="NA"), replace(twin, label="007"), replace(coarse, label="city")],
        seed=3,
    )


def contents(folder):
    return {
        path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def test_a_saved_result_opens_whole_and_reruns_alike(result, tmp_path, cold_cache):
    opened = sd.open_result(result.save(tmp_path / "out", report=False))
    for name, table in result.tables.items():
        pd.testing.assert_frame_equal(opened.tables[name], table)
    pd.testing.assert_frame_equal(opened.scores(), result.scores())
    assert same_tiles(opened.city("NA"), three_towns()[0])
    pd.testing.assert_frame_equal(sd.compare(tmp_path / "out").rates, result.rates)
    assert sd.compare(tmp_path / "out", model="sp").models == ["sp"]
    with pytest.raises(sd.InputError, match="already cut"):
        sd.compare(tmp_path / "out", tile_size=500)


def test_other_programs_read_the_files(result, tmp_path):
    folder = result.save(tmp_path, report=False)
    rates = pd.read_csv(folder / "rates.csv")
    assert list(rates)[:8] == [
        "city_a",
        "city_b",
        "model",
        "rate",
        "low",
        "high",
        "tiles_a",
        "tiles_b",
    ]
    assert list(pd.read_csv(folder / "cities.csv"))[:3] == ["city", "tiles", "mean_rate"]
    assert pd.read_csv(folder / "matrix.csv", index_col=0).iloc[0, 1] == rates["rate"][0]
    tiles, streets = (
        gpd.read_file(folder / "tiles.gpkg"),
        gpd.read_parquet(folder / "streets.parquet"),
    )
    assert len(tiles) == result.cities["tiles"].sum()
    assert streets.intersects(tiles.union_all()).all()
    assert len(pd.read_parquet(folder / "scores.parquet")) == 2 * len(tiles)


def test_saving_replaces_only_its_own_files(result, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    result.save(tmp_path, report=False)
    sd.describe(three_towns()[0]).save(tmp_path, report=False)
    assert (tmp_path / "notes.txt").read_text() == "mine" and not (tmp_path / "rates.csv").exists()
    (tmp_path / "rates.csv").write_text("mine too")
    before = contents(tmp_path)
    with pytest.raises(sd.InputError, match=r"rates\.csv was not written by streetdiff"):
        result.save(tmp_path, report=False)
    assert contents(tmp_path) == before


def test_a_list_of_files_cannot_reach_outside_its_folder(result, tmp_path):
    run = result.save(tmp_path / "out", report=False) / "run.json"
    (tmp_path / "thesis.txt").write_text("mine")
    content = json.loads(run.read_text())
    run.write_text(json.dumps(content | {"files": [*content["files"], "../thesis.txt"]}))
    result.save(tmp_path / "out", report=False)
    assert (tmp_path / "thesis.txt").exists()


@pytest.mark.parametrize("moves", [0, 3, 9])
def test_a_save_that_is_cut_short_opens_as_one_whole_result(result, tmp_path, monkeypatch, moves):
    sd.describe(three_towns()[0]).save(tmp_path, report=False)
    move, allowed = Path.replace, iter(range(moves))
    with monkeypatch.context() as patch, pytest.raises(StopIteration):
        patch.setattr(Path, "replace", lambda *paths: (next(allowed), move(*paths)))
        result.save(tmp_path, report=False)
    assert sd.open_result(tmp_path).scores().equals(result.scores())
    assert not list(tmp_path.glob(".*"))


def test_damaged_and_newer_results_are_named(result, tmp_path):
    run = result.save(tmp_path, report=False) / "run.json"
    (tmp_path / "tables/rates.parquet").write_text("x")
    with pytest.raises(sd.InputError, match="damaged"):
        sd.open_result(tmp_path)
    run.write_text('{"format_version": 99}')
    with pytest.raises(sd.InputError, match="newer streetdiff"):
        sd.open_result(tmp_path)


def test_format_1_still_opens(tmp_path):
    """Never write this folder again: it stands for what users have stored."""
    result = sd.open_result(shutil.copytree(FORMAT_1, tmp_path / "old"))
    exported = pd.read_csv(FORMAT_1 / "rates.csv")
    assert result.rates["rate"].tolist() == pytest.approx(exported["rate"].tolist())
    assert len(result.streets()) == len(pd.read_parquet(FORMAT_1 / "streets.parquet"))
    assert result.explain("Open", "Closed")["property"][0] == "dead_ends"
    assert (result.save(tmp_path / "old") / "report.html").exists()
    assert sd.compare(tmp_path / "old", model="morphology").rates["rate"][0] > 0.8
