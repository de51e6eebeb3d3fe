"""No run loses or mixes work: its own, another run's, or the user's."""

import errno
import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import geopandas as gpd
import pandas as pd
import pytest
from made_up import STORED, grid_city, three_towns, town
from own_model import NearestMean

import streetdiff as sd
from streetdiff.cities import prepare
from streetdiff.cli import running
from streetdiff.errors import FitError
from streetdiff.report.methods import method_paragraphs
from streetdiff.results import storage
from streetdiff.settings import Reading
from streetdiff.studies.questions import SCHEMAS, report_of

FORMAT_1 = STORED / "result-format-1"
INDICATORS = "name,income,coast\nFine,1,yes\nTwin,2,yes\nCoarse,5,no\nWide,9,no\n"


@pytest.fixture(scope="module")
def result():
    return sd.compare([*three_towns(), town("Wide", 40, spacing=230, seed=3)])


@pytest.fixture
def undrawn(monkeypatch):
    monkeypatch.setattr("streetdiff.report.writing.write_report", lambda *_, **__: None)


@pytest.fixture
def forbid_work(monkeypatch):
    return lambda: monkeypatch.setattr(prepare.Preparation, "run", lambda *_: pytest.fail("late"))


@pytest.fixture
def read_only(monkeypatch):
    """Folders in which nothing can be made. Permissions would not hold back root."""
    closed = set()

    def guarded(call):
        def attempt(path, *arguments, **options):
            if not os.path.lexists(path) and Path(path).absolute().parent in closed:
                raise PermissionError(errno.EACCES, "Permission denied", str(path))
            return call(path, *arguments, **options)

        return attempt

    monkeypatch.setattr(os, "mkdir", guarded(os.mkdir))
    monkeypatch.setattr(os, "open", guarded(os.open))
    return closed


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_two_runs_at_once_get_two_folders(cli, result, monkeypatch):
    result.save("saved", report=False)
    save = running.save_and_print

    def overtaken(*arguments):
        monkeypatch.setattr(running, "save_and_print", save)
        cli("compare", "--cities", "saved", "--no-report", "--seed", "2")
        save(*arguments)

    monkeypatch.setattr(running, "save_and_print", overtaken)
    assert cli("compare", "--cities", "saved", "--no-report", "--seed", "1").code == 0
    assert sorted(sd.open_result(path).run["seed"] for path in Path().glob("streetdiff-*")) == [
        1,
        2,
    ]


@pytest.mark.parametrize("exists", [False, True])
def test_two_runs_with_different_caches_leave_one_whole_result(
    result, tmp_path, monkeypatch, exists
):
    folder, other = tmp_path / "out", sd.compare(three_towns()[:2])
    if exists:
        folder.mkdir()
    overlapped = threading.Event()
    with ThreadPoolExecutor(1) as pool:

        def draw_slowly(draft):
            monkeypatch.setenv("STREETDIFF_CACHE", str(tmp_path / "other-cache"))
            saves.append(
                pool.submit(
                    storage.write, other._contents, folder, SCHEMAS, lambda _: overlapped.set()
                )
            )
            assert not overlapped.wait(0.3)
            (draft / "report.html").write_text("of the first")

        saves = []
        storage.write(result._contents, folder, SCHEMAS, draw_slowly)
        saves[0].result()
    assert sd.open_result(folder).rates.equals(other.rates)
    assert len(pd.read_csv(folder / "rates.csv")) == 1 and not (folder / "report.html").exists()
    assert not list(tmp_path.rglob(".*"))


def test_a_closed_parent_can_be_saved_in_and_a_closed_result_read(result, tmp_path, read_only):
    (tmp_path / "out").mkdir()
    read_only.add(tmp_path)
    folder = result.save(tmp_path / "out", report=False)
    read_only.add(folder)
    assert sd.open_result(folder).scores().equals(result.scores())


@pytest.mark.parametrize("obstacle", ["out", "out/tables", "out/figures", "out/change.gpkg"])
def test_a_file_in_the_way_is_found_before_the_work(cli, forbid_work, obstacle):
    forbid_work()
    Path(obstacle).parent.mkdir(exist_ok=True)
    Path(obstacle).write_text("mine")
    run = cli("change", "sample:auckland", "sample:auckland", "-o", "out")
    assert run.code == 2 and obstacle in run.err and "Move it" in run.err


@pytest.mark.parametrize("output", [[], ["-o", "."], ["-o", "new/out"]])
def test_an_unwritable_output_is_found_before_the_work(cli, forbid_work, read_only, output):
    forbid_work()
    read_only.add(Path.cwd())
    run = cli("demo", *output)
    assert run.code == 2 and "Cannot write in" in run.err


def test_a_read_only_cache_is_found_before_the_work(cold_cache, read_only, monkeypatch, tmp_path):
    cities = three_towns()
    cold_cache.mkdir(exist_ok=True)
    read_only.add(cold_cache)
    with pytest.raises(sd.InputError, match="Set STREETDIFF_CACHE"):
        sd.compare(cities)
    monkeypatch.setenv("STREETDIFF_CACHE", str(tmp_path / "elsewhere"))
    assert len(sd.describe(cities).labels) == 3


@pytest.mark.parametrize("is_put_back", [False, True])
def test_a_source_replaced_while_it_is_read_is_never_stored(
    cold_cache, tmp_path, monkeypatch, is_put_back
):
    path, read = tmp_path / "a.parquet", prepare.files.read_file
    grid_city(10, km=2).to_parquet(path)
    original = path.read_bytes()

    def read_another(*arguments):
        grid_city(20, km=2).to_parquet(path)
        streets = read(*arguments)
        if is_put_back:
            path.write_bytes(original)
        return streets

    with monkeypatch.context() as patch, pytest.raises(sd.InputError, match="changed while"):
        patch.setattr(prepare.files, "read_file", read_another)
        sd.load(path)
    path.write_bytes(original)
    assert sd.load(path).facts.lon == pytest.approx(10, abs=0.1)


@pytest.mark.parametrize("command", ["compare", "describe"])
@pytest.mark.parametrize("kind", ["change", "indicator"])
def test_a_study_does_not_replace_the_result_it_draws_on(cli, result, forbid_work, command, kind):
    Path("table.csv").write_text(INDICATORS)
    if kind == "change":
        earlier = sd.change(grid_city(km=5), grid_city(km=5, dead_ends=0.1))
    else:
        earlier = sd.relate(result, "table.csv")
    before = contents(earlier.save("out", report=False))
    with pytest.raises(sd.InputError, match=f"would delete .*{kind}"):
        getattr(sd, command)(sd.open_result("out")).save("out", report=False)
    assert cli(command, "--cities", "out", "-o", "other", "--no-report").code == 0
    forbid_work()
    run = cli(command, "--cities", "out", "-o", "out")
    assert run.code == 2 and "another folder" in run.err and contents("out") == before


def test_a_rerun_in_place_that_loses_nothing_is_saved(cli, result):
    Path("table.csv").write_text(INDICATORS)
    result.save("out", report=False)
    for more in ([], ["--indicators", "table.csv"], ["--indicators", "table.csv"]):
        assert cli("compare", "--cities", "out", "-o", "out", "--no-report", *more).code == 0
    assert not list(Path("out").rglob("*edited*"))


@pytest.mark.parametrize("has_hashes", [True, False])
def test_edited_files_are_kept(cli, result, undrawn, has_hashes):
    for name in ("untouched", "out"):
        result.save(name) if has_hashes else shutil.copytree(FORMAT_1, name)
    run = cli("report", "untouched")
    assert run.code == 0 and "edited" not in run.err

    cities, tiles = Path("out/cities.csv"), Path("out/tiles.gpkg")
    cities.write_text(cities.read_text() + "mine\n")
    gpd.read_file(tiles).assign(remark="mine").to_file(tiles)
    edits = cities.read_bytes(), tiles.read_bytes()
    shutil.copytree("out", "replaced")
    for _ in range(2):
        assert cli("report", "out").code == 0
        assert (cities.read_bytes(), tiles.read_bytes()) == edits
    for folder in map(Path, ("out", "replaced")):
        for _ in range(2):
            sd.describe(three_towns()[0]).save(folder)
        assert tuple(path.read_bytes() for path in sorted(folder.glob("*edited*"))) == edits
        assert pd.read_csv(folder / "cities.csv")["city"].tolist() == ["Fine"]


def test_group_uses_the_saved_indicators(cli, result, undrawn):
    Path("table.csv").write_text(INDICATORS)
    expected = sd.relate(result, "table.csv", group=["coast", "income"]).tables["group_tests"]
    sd.relate(result, "table.csv").save("out")
    Path("table.csv").unlink()
    assert cli("report", "out", "--group", "coast", "--group", "income").code == 0
    opened = sd.open_result("out")
    pd.testing.assert_frame_equal(opened.tables["group_tests"], expected)
    assert opened.tables["effects"]["name"].tolist() == ["coast", "income"]
    del opened.tables["indicator_columns"]  # as release 0.1 saved it
    assert sd.relate(opened, group="income").tables["group_tests"]["places"].tolist() == [4]


class Failing(NearestMean):
    name = "failing"

    def fit(self, features, labels, seed):
        raise FitError("it did not converge")


def test_the_rest_is_saved_when_the_first_model_fails(tmp_path):
    with pytest.raises(sd.IncompleteStudyError) as stop:
        sd.compare(three_towns(), model=[Failing(), "morphology"])
    opened, alone = sd.open_result(stop.value.result.save(tmp_path)), sd.compare(three_towns())
    assert opened.main_model == "morphology" and opened.matrix.equals(alone.matrix)
    assert opened.cities["mean_rate"].equals(alone.cities["mean_rate"])
    assert (tmp_path / "figures/matrix.png").exists()


def test_the_methods_say_that_all_folds_were_tested():
    tested = sd.compare(three_towns()[:2], split="random", all_folds=True, test_share=0.25)
    assert sorted(set(tested.scores()["fold"])) == [0, 1, 2, 3]
    assert "4 disjoint sets of 25% of the tiles were held out in turn." in " ".join(
        method_paragraphs(tested, report_of(tested))
    )


def test_a_download_has_the_date_of_its_data(monkeypatch):
    streets = replace(prepare.files.read_object(grid_city(km=2), Reading()), date="2019-05-04")
    monkeypatch.setattr("streetdiff.sources.osm.overpass.download", lambda *_: streets)
    assert sd.load("45,10", size=3, date="2024-01-01").facts.date == "2019-05-04"


def test_an_edited_figure_is_kept_beside_the_new_one(result, tmp_path):
    def draw(draft):
        (draft / "figures").mkdir()
        (draft / "figures/matrix.svg").write_text("drawn")

    storage.write(result._contents, tmp_path, SCHEMAS, draw)
    (tmp_path / "figures/matrix.svg").write_text("mine")
    storage.write(result._contents, tmp_path, SCHEMAS, draw)
    figures = {path.name: path.read_text() for path in (tmp_path / "figures").iterdir()}
    assert figures == {"matrix.svg": "drawn", "matrix-edited.svg": "mine"}


@pytest.mark.filterwarnings("ignore:The inplace keyword")
def test_a_result_cannot_be_changed_through_what_it_hands_out(tmp_path):
    result = sd.compare(three_towns(), model=["morphology", NearestMean()])
    before = contents(result.save(tmp_path / "before", report=False) / "tables")
    fine, run = result.rows_of("tiles", "Fine"), result.run
    result.rates.sort_values("model", ascending=False, inplace=True)
    result.tiles.sort_values("city", inplace=True)
    for table in (result.cities, result.matrix, *result.tables.values()):
        table.iloc[:] = table.iloc[::-1].to_numpy()
        table.drop(columns=table.columns[0], inplace=True)
    result.run["notes"].append("Mine")
    result.run["sources"]["Fine"]["indicators"].clear()
    record = result.record
    for part in (record.sources, record.notes, record.options, record.sources["Fine"].indicators):
        with pytest.raises(TypeError, match="cannot be changed"):
            part.clear()
    after = contents(result.save(tmp_path / "after", report=False) / "tables")
    assert sorted(after.values()) == sorted(before.values())
    assert result.rows_of("tiles", "Fine").equals(fine) and result.run == run
    assert sd.open_result(tmp_path / "after").main_model == "morphology"


@pytest.fixture
def held_open(monkeypatch):
    """Files that can be neither replaced, renamed nor deleted, as open ones on Windows."""
    held = set()

    def guarded(call):
        def attempt(*paths, **options):
            if held & set(map(Path, paths)):
                raise PermissionError(errno.EACCES, "Access is denied")
            return call(*paths, **options)

        return attempt

    for name in ("replace", "rename", "unlink"):
        monkeypatch.setattr(os, name, guarded(getattr(os, name)))
    return held


@pytest.mark.parametrize("name", ["tiles.gpkg", "run.json", "rates.csv", "cities.csv"])
def test_a_file_that_cannot_be_replaced_leaves_the_earlier_result_whole(
    result, tmp_path, held_open, name
):
    folder = result.save(tmp_path / "out", report=False)
    before, other = contents(folder), sd.describe(three_towns()[:2])
    held_open.add(folder / name)
    with pytest.raises(sd.InputError, match=f"Cannot replace .*{name}.*Close the file"):
        other.save(folder, report=False)
    assert contents(folder) == before
    held_open.clear()
    assert sd.open_result(other.save(folder, report=False)).labels == other.labels
    assert not list(folder.glob(".*"))


@pytest.mark.parametrize("code", [errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_drive_without_locks_takes_results_and_atlases(result, tmp_path, monkeypatch, code):
    def refuse(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", refuse)
    for _ in ("new", "replaced"):
        assert sd.open_result(result.save(tmp_path / "out", report=False)).labels == result.labels
    assert len(sd.build_atlas(three_towns()[:1], tmp_path / "a.atlas")) == 1
    assert not list(tmp_path.rglob(".*"))
