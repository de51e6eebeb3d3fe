"""The page of `experiment`: settings in words, and the findings that survive them."""

import pandas as pd
import pytest
from made_up import STORED, town
from page_reader import HOSTILE

import streetdiff as sd
from streetdiff.results.result import with_record, with_tables
from streetdiff.studies.experiment import SURVIVAL
from streetdiff.studies.experiment.findings import in_words

pytestmark = pytest.mark.xdist_group("page")
FORMAT_1 = STORED / "format-1-kinds/experiment"


def test_a_learning_curve_shows_the_saved_rates(read_page):
    towns = [town(HOSTILE[0], 10, km=8), town(HOSTILE[2], 20, km=8, spacing=170)]
    result = sd.experiment("learning-curve", towns, model="morphology")
    reader, table = read_page(result, color_scheme="dark"), result.tables["experiment"]
    assert "The mean rate of morphology" in reader.lead
    assert "with all tiles" in reader.figure("Mean rate, by the tiles").inner_text()
    shown = reader.table("Each setting").set_index("Setting")["Mean rate"]
    assert shown["10 tiles to learn from"] == f"{table['mean_rate'][0]:.2f}"
    saved = reader.saved_table("Each pair under")["Rate (95% interval)"].tolist()
    assert saved == pytest.approx(result.tables["experiment_rates"]["rate"], rel=1e-12)
    reader.check()
    assert read_page(result, brief=True).printed_pages <= 2


def test_the_findings_that_do_not_survive_come_first(read_page):
    survival = pd.DataFrame(
        [
            ("morphology", "difference", "A and B can be told apart", 3, 0, 0, "", ""),
            ("morphology", "group", "A; B form a group", 0, 2, 1, "grids 1; clean none", "seed 2"),
        ],
        columns=[
            "model",
            "kind",
            "claim",
            "holds",
            "no_longer_shown",
            "contradicted",
            "no_longer_shown_under",
            "contradicted_under",
        ],
    )
    result = with_tables(sd.open_result(FORMAT_1), {SURVIVAL: survival})
    reader = read_page(with_record(result, experiment="sensitivity"))
    assert reader.lead == (
        "Of 2 findings, 1 held throughout the 3 other settings tried, and 1 was contradicted."
    )
    assert reader.table("Each finding").iloc[0].tolist() == [
        *("A; B form a group", "0", "2", "1", "1 grid position; no cleaning", "random seed 2")
    ]
    reader.check()


def test_format_1_gets_the_page(read_page):
    reader = read_page(sd.open_result(FORMAT_1))
    assert reader.lead == "The mean rate of morphology is 0.98 with 10 tiles to learn from."
    assert "0.96" in reader.figure("by setting").inner_text()
    reader.check()


def test_settings_that_were_tried_together_are_both_named():
    assert in_words("layers, width", "1, 64") == "1 layer and a width of 64"
