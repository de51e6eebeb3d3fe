import numpy as np
import pytest
from made_up import grid_city, three_towns

import streetdiff as sd
from streetdiff import cache
from streetdiff.inference import running


@pytest.fixture
def fitted(monkeypatch, cold_cache):
    """The jobs that really ran."""
    jobs, run_jobs = [], running.run_jobs
    monkeypatch.setattr(
        running, "run_jobs", lambda own, features: jobs.extend(own) or run_jobs(own, features)
    )
    return jobs


def test_adding_a_city_costs_its_own_pairs(fitted):
    sd.compare(three_towns()[:2])
    fitted.clear()
    sd.compare(three_towns()[::-1])
    assert len(fitted) == 2 + 2  # its pairs, and its two yardstick rates


def test_damaged_entries_are_recomputed(cold_cache, tmp_path):
    for name, lon in (("a", 10), ("b", 20)):
        grid_city(lon, seed=lon).to_parquet(tmp_path / f"{name}.parquet")
    paths = sorted(tmp_path.glob("*.parquet"))
    rates = sd.compare(paths).rates
    entries = sorted(cold_cache.rglob("*.npz"))
    assert {path.parents[1].name for path in entries} == {"cities", "features", "fits"}
    for number, path in enumerate(entries):
        content = path.read_bytes()
        half = len(content) // 2
        path.write_bytes(
            [
                content[:half],
                content[:half] + b"\xaa" * 9 + content[half + 9 :],
                entries[-1].read_bytes(),
            ][number % 3]
        )
    assert sd.compare(paths).rates.equals(rates)


def test_a_changed_file_sidecar_or_setting_is_never_stale(cold_cache, tmp_path):
    path = tmp_path / "a.shp"
    grid_city(km=3).to_crs(32632).to_file(path)
    first = sd.load(path)
    assert len(sd.load(path, tile_size=600).tiles) > len(first.tiles)
    path.with_suffix(".prj").write_text(grid_city(km=1).to_crs(32633).crs.to_wkt("WKT1_ESRI"))
    assert sd.load(path).facts.lon == pytest.approx(first.facts.lon + 6)
    grid_city(km=4).to_file(path)
    assert len(sd.load(path).tiles) > len(first.tiles)


def test_clearing_spares_other_files(cli, cold_cache):
    sd.compare(three_towns())
    (cold_cache / "fits" / "mine.txt").write_text("mine")
    assert "        9 entries" in cli("cache").out
    assert cli("cache", "clear").code == 0
    assert [path.name for path in cold_cache.rglob("*") if path.is_file()] == ["mine.txt"]


def test_only_code_that_computes_sets_the_version(tmp_path):
    def version(name, computing, drawing):
        (tmp_path / name / "report/figures").mkdir(parents=True)
        (tmp_path / name / "tiles.py").write_bytes(computing)
        (tmp_path / name / "report/figures/maps.py").write_bytes(drawing)
        return cache.source_version(tmp_path / name)

    first = version("first", b"a = 1\n", b"")
    assert version("crlf", b"a = 1\r\n", b"") == version("redrawn", b"a = 1\n", b"b = 2") == first
    assert version("other", b"a = 2\n", b"") != first


def test_only_absent_entries_are_computed_and_one_without_a_key_is_never_kept(cold_cache):
    keys, asked = [cache.key_of("a"), None, cache.key_of("b")], []

    def compute(numbers):
        asked.append(numbers)
        return [(number, {"value": np.array(number)}) for number in reversed(numbers)]

    cache.fetch_or_compute("centerlines", keys[2], lambda: {"value": np.array(2)})
    for _ in range(2):
        found = dict(cache.fetch_or_compute_all("centerlines", keys, compute))
        assert [found[number]["value"] for number in range(3)] == [0, 1, 2]
    assert asked == [[0, 1], [1]]
