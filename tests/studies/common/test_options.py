"""Every option of every command takes effect and is recorded, or is refused."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest
import shapely
from made_up import grid_city, grid_lines, placed

import streetdiff as sd
from streetdiff.cli import commands

COMMANDS = {
    "compare": "compare a.parquet b.parquet",
    "describe": "describe a.parquet",
    "within": "within a.parquet --districts halves.geojson",
    "similar": "similar a.parquet --among b.parquet",
    "resemble": "resemble a.parquet --to b.parquet",
    "change": "change a.parquet later.parquet",
    "experiment": "experiment learning-curve a.parquet b.parquet",
}
VALUES = {
    **{"osm": "a.osm", "area": "urban", "size": 6, "date": "2020-01-01", "network": "all"},
    **{"crs": "EPSG:4258", "layer": "x", "where": "number % 9 > 0", "largest_component": True},
    **{"clean": "none", "tile_size": 900, "tile_column": "x", "protocol": "paper", "seed": 5},
    **{"test_share": 0.5, "training": "joint", "recipe": "plain", "layers": 2, "width": 8},
    **{"epochs": 2, "learning_rate": 0.01, "device": "cuda", "precision": "bfloat16"},
    **{"boundary": "halves.geojson", "min_population": 5, "district_column": "x"},
    **{"grids": 2, "distance_only": True, "attribute": "number", "all_tiles": True},
    "direction_column": "way",
}
# These choose what is run, where, or what is shown, and have tests of their own.
ELSEWHERE = {
    *("output", "no_report", "quiet", "jobs", "scheduler", "cities", "model", "indicators"),
    *("group", "among", "country", "districts", "dates", "search", "own_ground", "atlas"),
    *("to", "continent", "streets", "by", "weight", "control", "cluster_by", "pairs"),
}


@pytest.fixture
def files(tmp_path):
    """Grids with a footway, an island, a stub and a hamlet, so that each option changes some."""
    extras = [[(100, 100), (150, 150)], [(0, 0), (10, 10)], [(0, 0), (250, 250)]]
    hamlet = shapely.transform(grid_lines(km=0.2, spacing=60, jitter=0), lambda xy: xy + 5300)
    for name, lon, dead_ends in (("a", 10, 0), ("b", 20, 0.05), ("later", 10, 0.1)):
        lines = [*extras, *grid_lines(km=8, spacing=250, jitter=0, dead_ends=dead_ends), *hamlet]
        classes = ["footway" if number == 2 else "primary" for number in range(len(lines))]
        frame = placed(lines, lon, highway=classes, number=range(len(lines)))
        frame.assign(way=frame["number"] % 2).to_parquet(tmp_path / f"{name}.parquet")
    halves = [shapely.box(x, -3000, x + 4000, 3000) for x in (-4000, 0)]
    placed(halves, name=["W", "E"]).to_file(tmp_path / "halves.geojson")


def outcome(folder):
    """Everything that a run computed."""
    tables = sorted(Path(folder).rglob("*.parquet"))
    return [path.read_bytes() for path in tables]


@pytest.mark.parametrize("command", COMMANDS)
def test_an_option_takes_effect_or_is_refused(cli, files, command):
    names = {option.name for option in commands.COMMANDS[command].options} - ELSEWHERE
    arguments = [*COMMANDS[command].split(), "--no-report", "--jobs", "1"]
    assert cli(*arguments, "-o", "plain").code == 0
    plain = outcome("plain")
    for name in sorted(names):
        value = VALUES[name]
        typed = [f"--{name.replace('_', '-')}", *([] if value is True else [value])]
        if name == "protocol" and command not in ("describe", "resemble"):
            typed += ["--model", "morphology"]
        run = cli(*arguments, *typed, "-o", name)
        if run.code:
            assert run.code == 2 and "Error:" in run.err, name
            continue
        settings = json.loads(Path(name, "run.json").read_text())["settings"]
        assert settings[name] == ([value] if name == "attribute" else value), name
        # Another name for degrees moves no street, and morphology's rates have no seed (groups and
        # tests do), so these show in the record alone.
        is_only_recorded = name == "crs" or (name == "seed" and command != "experiment")
        is_only_recorded |= (name, command) == ("all_tiles", "change")  # it always takes them all
        assert is_only_recorded or outcome(name) != plain, name


@pytest.mark.parametrize("option", [{"size": 5}, {"area": "square"}])
def test_size_and_area_are_refused_beside_a_boundary(option):
    with pytest.raises(sd.InputError, match="without a boundary"):
        sd.load(grid_city(), boundary=shapely.box(9.9, 44.9, 10.1, 45.1), **option)


def test_an_empty_list_of_extracts_asks_for_nothing():
    assert len(sd.load(grid_city(km=2), osm=[]).tiles) == len(sd.load(grid_city(km=2)).tiles)


def test_options_of_models_are_refused_without_one_and_not_recorded():
    city = sd.load(grid_city())
    for option in ({"seed": 1}, {"epochs": 2}, {"split": "random"}):
        with pytest.raises(sd.InputError, match="no effect"):
            sd.describe(city, **option)
    assert sd.describe(city).run["settings"]["epochs"] is None


def test_a_loaded_city_is_read_again_and_a_saved_one_is_refused():
    square = [[(0, 0), (90, 0)], [(0, 0), (0, 90)], [(0, 0), (-90, 0)]]
    city = sd.load(placed([*square, [(500, 0), (600, 0)]]))
    result = sd.describe(city, largest_component=True)
    assert (city.indicators["streets"], result.cities["streets"][0]) == (4, 3)
    assert result.run["settings"]["largest_component"] is True
    with pytest.raises(sd.InputError, match="already cut"):
        sd.describe(sd.describe(city), largest_component=True)


def test_saved_settings_apply_to_an_added_city(cli, files):
    cli("compare", "a.parquet", "b.parquet", "--size", "5", "-o", "saved", "--no-report")
    run = cli("compare", "Again=a.parquet", "--cities", "saved", "-o", "more", "--no-report")
    result = sd.open_result("more")
    assert run.code == 0 and result.run["settings"]["size"] == 5
    assert result.matrix.loc["Again", "a"] == pytest.approx(0.5, abs=0.01)
    assert result.cities["tiles"][0] == result.cities["tiles"][1] < 30


def test_similar_takes_its_subject_from_a_saved_result(cli, files, server):
    cli("compare", "Porto=a.parquet", "b.parquet", "-o", "saved", "--no-report")
    run = cli("similar", "porto", "--cities", "saved", "-o", "out", "--no-report")
    assert run.code == 0 and sd.open_result("out").labels == ["Porto", "b"]
    assert sd.open_result("out").rates["rate"][0] == sd.open_result("saved").rates["rate"][0]


def test_a_smaller_tile_size_is_advised_only_where_it_works():
    other = grid_city(20)
    with pytest.raises(sd.InputError, match="tile_size=") as caught:
        sd.compare([grid_city(km=2.5, spacing=100), grid_city(20, spacing=100, km=5)])
    size = int(re.search(r"tile_size=(\d+)", str(caught.value)).group(1))
    assert len(sd.load(grid_city(km=2.5, spacing=100), tile_size=size).tiles) >= 15
    with pytest.raises(sd.InputError, match="Too few tiles") as caught:
        sd.compare([grid_city(km=3, spacing=300), other])
    assert "tile_size" not in str(caught.value)


def test_a_plain_table_lists_cities(files, tmp_path):
    table = pd.DataFrame({"name": ["A", "B"], "source": [tmp_path / f"{n}.parquet" for n in "ab"]})
    assert sd.compare(table).labels == ["A", "B"]


def test_the_limit_of_a_download_is_on_the_area_asked_for(server):
    """70 km square is 4,900 km², and 71 km is 5,041."""
    with pytest.raises(sd.InputError, match="no drive streets"):
        sd.load("45,10", size=70)
    with pytest.raises(sd.InputError, match="5,041 km²"):
        sd.load("45,10", size=71)
