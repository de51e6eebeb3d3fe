import numpy as np
import pytest
from figure_reader import dots_of
from made_up import notes_of, three_towns, town

import streetdiff as sd
from streetdiff.inference.jobs import _roughness
from streetdiff.studies.experiment import AS_GIVEN
from streetdiff.studies.questions import findings

TINY = {"width": 8, "epochs": 1, "test_share": 0.5}


def summary(name, cities=None, **options):
    result = sd.experiment(
        name,
        cities or [town("Open", 10, spacing=200), town("Closed", 20, spacing=200, dead_ends=0.6)],
        **options,
    )
    drawn = dots_of(sd.figures.experiment(result))
    varied = result.tables["experiment"].set_index("setting").drop(AS_GIVEN, errors="ignore")
    assert {*varied["mean_rate"].dropna()} <= {*drawn.ravel()}
    return result.tables["experiment"].set_index(["model", "setting", "value"]).sort_index(), result


def test_tune_tries_every_combination_asked_for():
    table, _ = summary("tune", search={"layers": [1, 2], "width": [4, 8]}, **TINY)
    assert list(table.loc["edgecnn", "layers, width"].index) == ["1, 4", "1, 8", "2, 4", "2, 8"]
    assert list(table.loc["wl", "rounds"].index) == list("12345")


def test_roughness_falls_as_layers_average_over_more_neighbours():
    """A GCN layer is a mean over neighbours, and degrees are rough to begin with."""
    table = summary("layers", model="gcn", inputs="degree", **TINY)[0].loc["gcn", "layers"]
    assert list(table.index) == list("12345")
    roughness = table["roughness"]
    assert 0 < roughness[["4", "5"]].max() < roughness[["1", "2"]].min() / 2


@pytest.mark.parametrize("window", [1, 2, 4, 8])
def test_roughness_of_a_moving_average_is_one_over_its_window(window):
    """On a ring, neighbouring means of k unrelated values correlate by (k - 1) / k."""
    junctions = np.arange(20_000)
    ring = np.column_stack([junctions, np.roll(junctions, 1)])
    unrelated = np.random.default_rng(0).normal(size=(len(junctions), 3))
    smoothed = np.mean([np.roll(unrelated, step, axis=0) for step in range(window)], axis=0)
    assert _roughness(smoothed, ring) == pytest.approx(1 / window, rel=0.05)


def test_roughness_is_1_for_unrelated_neighbours_and_0_for_equal_ones():
    tiles, rng = town("Fine", 10).tiles, np.random.default_rng(0)
    unrelated = rng.normal(size=(len(tiles.xy), 3))
    assert _roughness(unrelated, tiles.edges) == pytest.approx(1, abs=0.05)
    assert _roughness(unrelated[tiles.junction_tile], tiles.edges) == 0


def test_constant_inputs_give_edgecnn_no_rate():
    table = summary("features", **TINY)[0].loc["edgecnn", "inputs"]
    assert table["failed"].to_dict() == {"constant": 1, "coordinates": 0, "degree": 0, "turned": 0}


def test_a_learning_curve_ends_at_the_plain_rate():
    table, result = summary("learning-curve", three_towns(), model=["morphology", "sp"])
    assert list(table.loc["morphology", "training_tiles"].index) == ["10", "20"]
    assert table.loc["morphology", "as given", ""]["mean_rate"] == pytest.approx(
        sd.compare(three_towns()).rates["rate"].mean()
    )
    assert len(result.tables["agreement"]) == 1


def test_sensitivity_cuts_again():
    table, result = summary("sensitivity", three_towns()[::2])
    assert table.loc["morphology", "grids", "4"]["mean_shift"] == 0
    assert "seed" not in table.index.get_level_values("setting")
    # Three other grids and offsets, two cleanings, and three sizes: 1500 m leaves too few tiles.
    claim = result.tables["survival"].iloc[0]
    assert (claim["claim"], claim["holds"]) == ("Fine and Coarse can be told apart", 10)
    assert notes_of(result)["too_few_tiles_of_size"]["tile_size"] == 1500
    assert "under all 10 other settings: 1 of 1 that a pair differs" in findings(result)[1]
    tiles = (
        result.tables["experiment_rates"]
        .query("setting == 'tile_size'")
        .set_index("value")["tiles_a"]
    )
    assert tiles["500"] > tiles["750"] > tiles["1000"]


def test_sensitivity_varies_the_seed_of_a_model_that_has_one():
    saved = sd.describe(three_towns()[:2])  # has no sources to cut again
    table, result = summary("sensitivity", saved, model="wl")
    assert set(table.index.get_level_values("setting")) == {"seed", "as given"}
    assert "no finding to survive" in findings(result)[0]


def test_one_setting_is_no_range():
    result = sd.experiment("tune", three_towns()[::2], model="wl", search={"rounds": [2]})
    assert findings(result)[0].endswith("with 2 rounds.")


def test_distance_only_is_refused_and_not_inherited():
    towns = three_towns()[::2]
    with pytest.raises(sd.InputError, match=r"Drop `?distance_only"):
        sd.experiment("sensitivity", towns, distance_only=True)
    assert sd.experiment("learning-curve", sd.compare(towns, distance_only=True)).models


def test_an_experiment_names_the_model_that_it_needs():
    with pytest.raises(sd.InputError, match="needs a neural model"):
        sd.experiment("layers", three_towns(), model="wl")
