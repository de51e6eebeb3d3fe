"""What release 0.3.0 stored opens whole: results, atlases and the app's folder.

All are of made-up towns: Open is a grid of 210 m, and Closed has many dead ends.
"""

import json
import shutil

import pandas as pd
import pytest
from made_up import STORED
from saved_results import checked_run

import streetdiff as sd
from streetdiff.app.calls import call_of
from streetdiff.app.plans import Plans
from streetdiff.app.workspace import Workspace

EXAMPLES = STORED / "format-3-kinds"
KINDS = {
    "compare": "rates",
    "entries": "pair_values",
    "describe": "percentiles",
    "within": "equity",
    "similar": "match_tiles",
    "change": "changed_streets",
    "resemble": "resemblance",
    "fit": "plan_checks",
    "experiment": "experiment_rates",
    "replication": "replication_claims",
}


def assert_is_as_saved(result, kind):
    saved = EXAMPLES / kind
    run = checked_run(result, saved, 3, KINDS[kind], "note_data")
    assert len(result.streets()) == len(pd.read_parquet(saved / "streets.parquet"))
    if "scores.parquet" in run["files"]:
        pd.testing.assert_frame_equal(result.scores(), pd.read_parquet(saved / "scores.parquet"))
    for label, source in run["sources"].items():
        assert source.items() <= result.run["sources"][label].items()
        if (network := result.city(label).network) is not None:  # an atlas's entry has none
            length_km = network.length_m.sum() / 1000
            assert length_km == pytest.approx(source["indicators"]["street_km"])
            assert "Rue 3" in network.attributes["name"]


@pytest.mark.parametrize("kind", KINDS)
def test_it_opens_whole_draws_its_brief_and_saves_again(kind, tmp_path):
    result = sd.open_result(shutil.copytree(EXAMPLES / kind, tmp_path / "old"))
    assert_is_as_saved(result, kind)
    assert result.labels[0] in result.save_brief(tmp_path / "brief.html").read_text("utf-8")
    assert_is_as_saved(sd.open_result(result.save(tmp_path / "old", report=False)), kind)


@pytest.mark.parametrize("kind", ["compare", "entries"])
def test_it_reruns_with_its_models(kind):
    saved, again = sd.open_result(EXAMPLES / kind), sd.compare(EXAMPLES / kind)
    assert (again.labels, again.models) == (saved.labels, saved.models)
    assert again.matrix.loc["Open", "Closed"] > 0.8


@pytest.mark.parametrize("name", ["format-2.atlas", "format-2-figures.atlas"])
def test_an_atlas_opens_and_is_searched(name):
    entries = sd.atlas(atlas=STORED / name)
    assert set(entries["key"]) == {"eden", "twin", "comb", "cutout"}
    assert sd.load("atlas:eden", atlas=STORED / name).has_streets == ("figures" not in name)
    closed = sd.open_result(EXAMPLES / "compare").city("Closed")
    assert sd.similar(closed, atlas=STORED / name).tables["ranking"]["key"][0] == "comb"


def test_the_apps_plan_opens_and_its_question_can_be_asked_again(tmp_path):
    workspace = Workspace.at(shutil.copytree(STORED / "app-0.3.0", tmp_path / "app"))
    [plan], [question] = Plans(workspace).listed(), workspace.root.glob("questions/*.json")
    assert (plan["label"], len(plan["features"])) == ("Tree", 6)
    call = call_of(workspace, json.loads(question.read_bytes())["form"])
    assert (call.function, call.labels, list(call.arguments[0][0])) == ("fit", ["Open"], ["Tree"])
