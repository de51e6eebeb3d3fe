"""Results that release 0.2.0 saved open whole, draw their pages and rerun.

They are of two made-up towns: Open is a grid of 250 m, and Closed has many dead ends.
Only the public API and the command line are used, so that this holds through any rewrite.
"""

import shutil

import pandas as pd
import pytest
from made_up import STORED
from saved_results import checked_run

import streetdiff as sd

EXAMPLES = STORED / "format-2-kinds"
KINDS = {
    "compare": "rates",
    "describe": "percentiles",
    "within": "district_properties",
    "similar": "neighbourhoods",
    "change": "changed_streets",
    "resemble": "resemblance",
    "fit": "plan_shapes",
    "experiment": "experiment_rates",
}


def assert_is_as_saved(result, kind):
    saved = EXAMPLES / kind
    run = checked_run(result, saved, 2, KINDS[kind], "notes")
    streets, opened = pd.read_parquet(saved / "streets.parquet"), result.streets().to_wkb()
    assert opened[list(streets)].to_numpy().tolist() == streets.to_numpy().tolist()
    if "scores.parquet" in run["files"]:
        scores = pd.read_parquet(saved / "scores.parquet")
        pd.testing.assert_frame_equal(result.scores()[list(scores)], scores)
    for label, source in run["sources"].items():
        assert source.items() <= result.run["sources"][label].items()
        network = result.city(label).network
        assert network.length_m.sum() / 1000 == pytest.approx(source["indicators"]["street_km"])
        assert set(network.attributes["highway"]) == {"primary", "residential"}
        assert "Rue 3" in network.attributes["name"]


@pytest.mark.parametrize("kind", KINDS)
def test_it_opens_whole_draws_its_brief_and_saves_again(kind, tmp_path, cli):
    folder = shutil.copytree(EXAMPLES / kind, tmp_path / "old")
    result = sd.open_result(folder)
    assert_is_as_saved(result, kind)
    assert cli("report", folder, "--brief").code == 0
    assert result.labels[0] in (folder / "brief.html").read_text("utf-8")
    assert_is_as_saved(sd.open_result(result.save(folder, report=False)), kind)


@pytest.mark.parametrize("kind", KINDS)
def test_it_draws_its_report_and_reruns(kind, tmp_path, cli, coarse_figures):
    folder = shutil.copytree(EXAMPLES / kind, tmp_path / "old")
    old = sd.open_result(folder)
    assert cli("report", folder).code == 0
    assert old.labels[0] in (folder / "report.html").read_text("utf-8")
    assert list((folder / "figures").glob("*.svg"))
    columns = ["city", "tiles"]
    assert sd.describe(folder).cities[columns].equals(old.cities[columns])


def test_a_rerun_takes_the_saved_models_and_attributes():
    again = sd.compare(EXAMPLES / "compare")
    assert again.models == ["morphology", "wl"]
    assert again.run["settings"]["attribute"] == ["traffic"]
    assert again.matrix.loc["Open", "Closed"] > 0.8


def test_a_rerun_measures_its_tiles_as_new_ones_are():
    saved = sd.open_result(EXAMPLES / "compare")
    streets = saved.city("Closed").network.to_geopandas()
    again = sd.describe([saved, {"New": streets}], attribute=[])
    old, new = (again.rows_of("tiles", label).set_index("tile") for label in ("Closed", "New"))
    both = old.index.intersection(new.index)
    assert len(both) > 10 and len(old) == len(saved.rows_of("tiles", "Closed"))
    assert old["right_angles"][both].tolist() == pytest.approx(new["right_angles"][both], abs=0.02)
