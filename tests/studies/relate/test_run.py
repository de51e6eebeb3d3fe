"""Tests against the user's table, on a planted relation."""

import pandas as pd
import pytest
from made_up import town

import streetdiff as sd
from streetdiff.studies.relate.indicator_table import matched


def test_names_match_loosely_only_where_there_is_no_doubt():
    labels = ["Liège", "Portland, US", "Paris", "Salem, OR", "Salem, MA", "Lima, PE"]
    names = ["LIEGE", "Portland", "Paris, France", "Salem", "Lima, OH"]
    rows, unmatched = matched(pd.DataFrame({"row": range(5)}, names), labels)
    assert rows["row"].dropna().to_dict() == {"Liège": 0, "Portland, US": 1, "Paris": 2}
    assert unmatched["name"].tolist() == [*labels[3:], *names[3:]]


def test_a_planted_relation_is_found_and_strangers_are_listed(tmp_path):
    """Each town is built from its income: the poorer it is, the more of its streets end dead."""
    incomes = {f"Town {n}": 50_000 - 5_000 * n for n in range(8)}
    towns = [
        town(name, 10 + n, km=5, dead_ends=(50_000 - income) / 100_000, seed=n)
        for n, (name, income) in enumerate(incomes.items())
    ]
    rainfall = [700, 300, 900, 500, 600, 1000, 400, 800]  # which had no part in building them
    rows = [
        f"{name.upper()};{income},5;{rain};{'rich' if income > 32_500 else 'poor'}"
        for (name, income), rain in zip(incomes.items(), rainfall, strict=True)
    ]
    table = tmp_path / "a.csv"
    table.write_text("\n".join(["City;income;rainfall;class", *rows, "Atlantis;1;1;poor"]))
    tables = sd.relate(sd.compare(towns), table, group="class").tables
    p = tables["indicator_tests"].set_index("indicator")["p_corrected"]
    assert p["income"] < 0.01 and p["rainfall"] > 0.2
    assert tables["unmatched"].to_numpy().tolist() == [["Atlantis", "the indicators"]]
    test = tables["group_tests"].iloc[0]
    assert test["within"] < test["between"]
    assert test["p"] == pytest.approx(1 / 35, abs=0.006)  # the best of all ways to halve 8 towns
