"""Results that release 0.1.0 saved open whole, draw their reports and rerun.

Only the public API and the command line are used, so that this holds through any rewrite.
"""

import json
import shutil

import pandas as pd
import pytest
from made_up import STORED

import streetdiff as sd
from streetdiff.studies.questions import findings

EXAMPLES = STORED / "format-1-kinds"
# For each kind, the tables that make it so, and two cities that were made to differ in dead ends.
KINDS = {
    "compare": ({"curves", "agreement", "indicator_tests", "group_tests"}, ("Open", "Closed")),
    "describe": ({"cities", "tiles"}, ("Open", "Closed")),
    "within": ({"rates", "unusual"}, ("West", "East")),
    "similar": ({"ranking", "closest_tiles", "neighbourhoods"}, ("Open", "Closed")),
    "change": ({"change"}, ("Open", "Later")),
    "experiment": ({"experiment", "experiment_rates"}, ("Open", "Closed")),
}


@pytest.fixture(params=KINDS)
def kind(request):
    return request.param


@pytest.fixture
def folder(kind, tmp_path):
    return shutil.copytree(EXAMPLES / kind, tmp_path / "old")


def assert_is_as_saved(result, kind):
    saved = EXAMPLES / kind
    run = json.loads((saved / "run.json").read_bytes())
    assert run["format_version"] == 1 and KINDS[kind][0] <= set(run["tables"])
    for name in run["tables"]:
        table = pd.read_parquet(saved / "tables" / f"{name}.parquet")
        pd.testing.assert_frame_equal(result.tables[name], table, obj=name)
    for key in ("streetdiff_version", "command", "created", "models", "seed", "settings", "notes"):
        assert result.run[key] == run[key]
    assert list(result.run["sources"]) == list(run["sources"])
    for label, source in run["sources"].items():
        for key in ("source", "date", "sha256", "area", "indicators"):
            assert result.run["sources"][label][key] == source[key]
    streets, opened = pd.read_parquet(saved / "streets.parquet"), result.streets().to_wkb()
    assert opened[list(streets)].to_numpy().tolist() == streets.to_numpy().tolist()
    if "scores.parquet" in run["files"]:
        scores = pd.read_parquet(saved / "scores.parquet")
        pd.testing.assert_frame_equal(result.scores()[list(scores)], scores)


def test_it_opens_with_all_its_tables_as_saved(folder, kind):
    assert_is_as_saved(sd.open_result(folder), kind)


def test_it_draws_its_report_and_keeps_its_tables(folder, kind, cli, coarse_figures):
    run = cli("report", folder)
    assert run.code == 0, run.err
    page = (folder / "report.html").read_text("utf-8")
    assert all(label in page for label in KINDS[kind][1])
    assert list((folder / "figures").glob("*.svg"))
    assert_is_as_saved(sd.open_result(folder), kind)
    for export in (EXAMPLES / kind).glob("*.csv"):
        pd.testing.assert_frame_equal(pd.read_csv(folder / export.name), pd.read_csv(export))


def test_it_reruns_as_the_cities_of_a_new_study(folder, kind, cli):
    run = cli("compare", "--cities", folder, "--model", "morphology", "--no-report", "-o", "new")
    assert run.code == 0, run.err
    new, old = sd.open_result("new"), pd.read_parquet(folder / "tables" / "cities.parquet")
    columns = ["city", "tiles"]
    assert new.cities[columns].to_numpy().tolist() == old[columns].to_numpy().tolist()
    if kind != "change":  # there, half the ground is the same at both dates
        assert new.matrix.loc[KINDS[kind][1]] > 0.8


def test_a_rerun_takes_the_saved_models_and_settings(tmp_path):
    folder = shutil.copytree(EXAMPLES / "compare", tmp_path / "old")
    run = sd.compare(folder).run
    assert run["models"] == ["morphology", "edgecnn"]
    assert [run["settings"][name] for name in ("width", "epochs", "test_share")] == [16, 3, 0.5]


def test_old_p_values_are_kept_and_not_shown_and_new_tests_can_be_made():
    old = sd.open_result(EXAMPLES / "compare")
    assert old.tables["indicator_tests"]["p"].notna().any()
    assert "cannot be tested: the saved p-values take no account" in " ".join(findings(old))
    again = sd.relate(old, cluster_by="city")
    assert again.tables["effects"]["share"].between(0, 1).all()
    halves = sd.open_result(EXAMPLES / "within")
    tested = sd.relate(
        halves, pd.DataFrame({"name": halves.labels, "income": range(len(halves.labels))})
    )
    assert "lacks the districts' own measures" in " ".join(findings(tested))
