"""What a command prints: a line for each city, the answer, one table, and two cautions."""

import pandas as pd
import pytest
from made_up import grid_city
from rich.cells import cell_len

import streetdiff as sd
from streetdiff.cli.tables import table_lines
from streetdiff.notes import Note, warn
from streetdiff.report.tables import Column, Table


def test_the_demo_fits_45_lines_of_120_columns(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    run = cli("demo", "--no-report")
    lines = (run.err + run.out).splitlines()
    assert len(lines) <= 45 and max(map(cell_len, lines)) <= 120
    rates = pd.read_csv("streetdiff-demo/rates.csv").sort_values("distance")
    assert [line.split(":")[0] for line in lines[:7]] == sd.open_result("streetdiff-demo").labels
    for row in rates.iloc[[0, -1]].itertuples():
        assert f"{row.city_a} and {row.city_b} look the" in run.err
        assert f"{row.rate:.2f} ({row.low:.2f} to {row.high:.2f})  {row.distance:.3f} (" in run.out


@pytest.mark.parametrize("width", [50, 80, 120])
def test_a_table_fits_its_window_and_no_number_is_cut(width):
    names = [
        f"District {n} of a city that has a very long name indeed, number {n}" for n in range(99)
    ]
    figures = {f"figure {at}": [1234.5678 + n for n in range(99)] for at in range(9)}
    columns = [
        Column(name, name, "{:.4f}" if name in figures else None) for name in ["name", *figures]
    ]
    title, _, *rows = table_lines(
        Table("All", pd.DataFrame({"name": names} | figures), columns), width
    )
    assert title == "All: the first 16 of 99" and max(map(cell_len, rows)) <= width
    assert all(row.endswith(f"{1234.5678 + n:.4f}") for n, row in enumerate(rows))


@pytest.mark.parametrize("fails", [False, True])
def test_two_notes_are_printed_or_all_where_no_result_keeps_them(cli, monkeypatch, fails):
    result = sd.describe({"Grid": grid_city(km=2)})

    def study(*_, **__):
        for n in range(5):
            warn(Note(f"matter_{n}", f"Matter {n}."), can_wait=True)
        if fails:
            raise sd.InputError("It failed.")
        return result

    monkeypatch.setattr("streetdiff.api.describe", study)
    run = cli("describe", "Porto", "--no-report")
    assert run.err.count("Note: ") == (5 if fails else 2)
    assert ("run.json has 3 further notes" in run.err) != fails


def test_a_file_named_after_its_town_is_spelt_as_the_town(tmp_path):
    places = {
        "sao-paulo": (-46.63, -23.55),
        "new_york_2021": (-74.0, 40.72),
        "paris": (10, 45),  # but it does not lie there
        "north-side": (2.35, 48.86),
    }
    for name, point in places.items():
        grid_city(*point, km=3).to_parquet(tmp_path / f"{name}.parquet")
    files = [tmp_path / f"{name}.parquet" for name in places]
    result = sd.describe([*files, f"sao-paulo-2={files[0]}"])
    assert result.labels == ["São Paulo", "New York 2021", "paris", "north-side", "sao-paulo-2"]
    assert result.city("sao-paulo").label == "São Paulo"
    assert result.rows_of("tiles", "new_york_2021").equals(result.rows_of("tiles", "New York 2021"))
