from dataclasses import replace

import numpy as np
import pytest
import shapely
from made_up import grid_city, notes_of, three_towns, town
from sklearn.metrics import balanced_accuracy_score

import streetdiff as sd
from streetdiff.inference.jobs import TEST, TRAIN
from streetdiff.inference.sides import sides_of
from streetdiff.inference.splits import seed_from
from streetdiff.inference.trials import Trial, _Schedule
from streetdiff.models.catalogue import make_model
from streetdiff.settings import Evaluation, Settings

TINY = {"width": 16, "epochs": 3}


def test_alike_cities_read_a_half_and_different_ones_near_one():
    result = sd.compare(three_towns())
    alike, different, _ = result.rates.itertuples()
    assert alike.low < 0.5 < alike.high and different.rate > 0.9
    assert result.cities["mean_rate"][0] == pytest.approx((alike.rate + different.rate) / 2)
    recalls = [result.scores(*pair)["hit"].mean() for pair in (("Fine", "Twin"), ("Twin", "Fine"))]
    assert alike.rate == pytest.approx(np.mean(recalls))


def test_one_grid_gives_the_balanced_accuracy_of_its_scores():
    result = sd.compare(three_towns()[:2], grids=1)
    fine, twin = (result.scores(label)["score"] for label in result.labels)
    truth = np.repeat([0, 1], [len(fine), len(twin)])
    half_a_tie = (np.r_[fine, twin] == 0).sum() / len(truth) + 1e-9
    expected = balanced_accuracy_score(truth, np.r_[fine < 0, twin > 0])
    assert result.rates["rate"][0] == pytest.approx(expected, abs=half_a_tie)


@pytest.mark.parametrize("protocol", ["standard", "paper"])
@pytest.mark.parametrize("model", ["morphology", "wl", "edgecnn"])
def test_a_copy_reads_exactly_a_half(model, protocol):
    city = town("Fine", 10)
    options = TINY if model == "edgecnn" else {}
    rates = sd.compare({"a": city, "b": city}, model=model, protocol=protocol, **options).rates
    assert (rates["rate"][0], rates["training"][0]) == (pytest.approx(0.5, abs=0.01), "pair")


def test_no_fit_trains_on_ground_that_it_tests():
    whole, other = town("Fine", 10), town("Twin", 20, seed=1)
    sides = sides_of([whole, whole.take(np.arange(5, 30)), other], 1)
    plan = _Schedule(
        Trial(make_model("edgecnn", Settings()), Evaluation(), sides, [(0, 1), (0, 2), (1, 2)]), 0
    )
    assert len(plan.jobs) == 10
    side_of = {key: side for (key, _), side in zip(plan.inputs, sides, strict=True)}
    for job in plan.jobs:
        places = np.concatenate([side_of[key].outlines for key in job.members])
        role = np.hstack(job.roles)[0]
        assert not set(map(tuple, places[role == TRAIN])) & set(map(tuple, places[role == TEST]))


def test_order_company_labels_and_jobs_change_no_rate(tmp_path, monkeypatch):
    fine, twin, coarse = three_towns()
    found = []
    for cities, jobs in (([fine, twin], 1), ([coarse, replace(twin, label="A"), fine], 2)):
        monkeypatch.setenv("STREETDIFF_CACHE", str(tmp_path / str(jobs)))
        rates = sd.compare(cities, model=["morphology", "wl"], jobs=jobs).rates
        found.append(rates[rates["city_a"] != "Coarse"][["rate", "low", "high"]].to_numpy())
    assert np.array_equal(*found)
    reseeded = sd.compare([fine, twin], model=["morphology", "wl"], seed=1).rates["rate"]
    assert (reseeded == found[0][:, 0]).tolist() == [True, False]


@pytest.mark.parametrize("protocol", ["standard", "paper"])
def test_rounding_noise_in_the_coordinates_changes_no_seed_and_no_fold(protocol):
    streets, rng = grid_city(10), np.random.default_rng(0)
    shift = rng.normal(0, 1e-9, 2)
    shaken = streets.set_geometry(
        shapely.transform(streets.geometry.to_numpy(), lambda xy: xy + shift * np.sin(1e4 * xy)),
        crs=4326,
    )
    cities = [sd.load(lines, label="A", protocol=protocol) for lines in (streets, shaken)]
    one, other = sides_of(cities, 1)
    other = replace(other, outlines=other.outlines + rng.normal(0, 1e-12, other.outlines.shape))
    assert seed_from([one], 0) == seed_from([other], 0) != seed_from([one], 1)
    twin = town("Twin", 20, seed=1) if protocol == "standard" else grid_city(20, seed=1)
    folds = [
        sd.compare([city, twin], model="wl", protocol=protocol).scores("A")["fold"]
        for city in cities
    ]
    assert folds[0].equals(folds[1])


def test_joint_training_keeps_curves_and_node_shares():
    result = sd.compare(three_towns(), model=["edgecnn", "morphology"], **TINY)
    curves, rates = result.tables["curves"], result.rates.query("model == 'edgecnn'")
    assert set(rates["training"]) == {"joint"} and set(curves["epoch"]) == {1, 2, 3}
    assert curves.query("epoch == 3")["rate"].tolist() == pytest.approx(rates["rate"].tolist())
    assert result.scores("Fine", model="edgecnn")["node_share"].between(0, 1).all()
    assert result.run["yardstick_model"] == "morphology" and len(result.tables["agreement"]) == 1


def test_the_papers_protocol():
    cities = {"a": grid_city(10), "b": grid_city(20, dead_ends=0.5)}
    default = sd.compare(cities, protocol="paper", recipe="plain", **TINY)
    assert (default.models, default.run["settings"]["learning_rate"]) == (["edgecnn"], 0.001)
    assert default.scores("a")["score"].notna().mean() == pytest.approx(0.2, abs=0.02)
    assert set(sd.compare(cities, protocol="paper", model="wl").scores("a")["fold"]) == set(
        range(10)
    )


def test_tiles_cut_in_different_ways_are_refused_and_mixed_sources_flagged():
    with pytest.raises(sd.InputError, match="different ways"):
        sd.compare([town("Fine", 10), sd.load(grid_city(20), tile_size=500)])
    result = sd.compare([town("Fine", 10), grid_city(20).assign(highway="primary")])
    assert "unlike_sources" in notes_of(result)
