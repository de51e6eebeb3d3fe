import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pandas as pd
import pytest
from made_up import grid_city

import streetdiff as sd


@pytest.fixture(autouse=True)
def files(tmp_path):
    for name, lon, shape in (("a", 10, {}), ("b", 20, {"spacing": 230}), ("tiny", 30, {"km": 2})):
        grid_city(lon, **shape).to_parquet(tmp_path / f"{name}.parquet")
    (tmp_path / "empty.gpkg").touch()
    (tmp_path / "junk.osm.pbf").write_text("not a map")


def test_results_go_to_stdout_and_notes_to_stderr(cli):
    run = cli("compare", "a.parquet", "[b]=b.parquet", "--no-report")
    rate = pd.read_csv("streetdiff-compare/rates.csv")["rate"][0]
    assert run.code == 0 and re.search(rf"\[b\]\s† +{rate:.2f} \(", run.out)
    assert re.search(r"^a: \d+ tiles\.", run.err) and "a: " not in run.out
    assert "a: " not in cli("compare", "a.parquet", "b.parquet", "--no-report", "--quiet").err
    assert Path("streetdiff-compare-2/run.json").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("a.parquet gone.gpkg", "no file gone.gpkg"),
        ("a.parquet empty.gpkg", "is empty"),
        ("a.parquet junk.osm.pbf", "download it again"),
        ("a.parquet tiny.parquet", "tiny: Too few tiles"),
        ("a.parquet", "at least 2 cities"),
        ("a.parquet a=b.parquet", "Two cities have the label 'a'"),
        ("a.parquet b.parquet --model resnet", "Choose from: morphology"),
        ("a.parquet sample:paris", "Unknown sample"),
        ("a.parquet b.parquet --tile-size nan", "--tile-size must be a number, not nan"),
        ("a.parquet b.parquet --tile-column x", "no column 'x'"),
        ("a.parquet b.parquet --date 2020-01-01", "applies to downloads"),
        ("a.parquet b.parquet --osm junk.osm.pbf", "--osm applies to"),
        ("a.parquet b.parquet -o a.parquet", "is a file"),
        ("a.parquet b.parquet --indicators gone.csv", "no file gone.csv"),
        ("a.parquet 139.7,35.7", "swapped"),
        ("--cities .", "not a result"),
    ],
)
def test_mistakes_exit_2_with_the_cause(cli, arguments, cause):
    run = cli("compare", *arguments.split())
    assert (run.code, run.out) == (2, "") and cause in run.err
    assert not list(Path().glob("streetdiff-*"))


def test_one_failed_city_loses_neither_the_others_nor_an_earlier_result(cli):
    arguments = ["compare", "a.parquet", "tiny.parquet", "b.parquet", "-o", "out", "--no-report"]
    run = cli(*arguments)
    assert run.code == 2 and "tiny: Too few tiles" in run.err
    assert (
        sd.open_result("out").labels == ["a", "b"]
        and "tiny" in sd.open_result("out").run["failures"]
    )
    earlier = Path("out/run.json").read_bytes()
    assert "saved in" in cli(*arguments).err
    assert Path("out/run.json").read_bytes() == earlier and Path("out-partial/rates.csv").exists()


def test_the_users_table_in_the_output_folder_is_never_overwritten(cli):
    Path("cities.csv").write_text("name,source\nA,a.parquet\nB,b.parquet\n")
    assert cli("compare", "--cities", "cities.csv", "-o", ".").code == 2
    assert Path("cities.csv").read_text().startswith("name,source")


def test_describe_takes_an_area_too_small_for_any_tile(cli):
    run = cli("describe", "a.parquet", "--size", "0.4", "-o", "out")
    cities = pd.read_csv("out/cities.csv")
    assert run.code == 0 and cities["tiles"][0] == 0 and cities["streets_per_node_avg"][0] == 4
    assert "mean_rate" not in cities and Path("out/figures/cities.png").exists()
    assert "Streets per junction" in run.out and "_" not in run.out


@pytest.mark.parametrize(
    ("option", "extra"),
    [("--model gin", "gnn"), ("--clean centerlines", "centerlines"), ("--scheduler x", "cluster")],
)
def test_a_missing_extra_gives_its_install_command(cli, monkeypatch, option, extra):
    monkeypatch.setattr("streetdiff.errors.find_spec", lambda _: None)
    run = cli("compare", "a.parquet", "b.parquet", *option.split())
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    packages = {needed.partition(">=")[0] for needed in project["optional-dependencies"][extra]}
    assert run.code == 2 and set(run.err.partition("Run: pip install ")[2].split()) == packages


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("from streetdiff.cli.main import _answer; _answer(['compare', '-h'], True)", "numpy"),
        ("import streetdiff.models.catalogue", "shapely"),
        ("import streetdiff.cli.running", "torch"),
    ],
)
def test_heavy_libraries_load_only_when_needed(code, absent):
    check = f"{code}; import sys; sys.exit({absent!r} in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
