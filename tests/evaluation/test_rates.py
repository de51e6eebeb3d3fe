from dataclasses import replace

import numpy as np
import pytest
from made_up import grid_city, three_towns, town
from scipy import stats
from sklearn.metrics import balanced_accuracy_score

import streetdiff as sd
from streetdiff.evaluation.fitting import TEST, TRAIN
from streetdiff.evaluation.pairs import PairScores, Trial, Verdicts, _Plan
from streetdiff.evaluation.rates import rate_of
from streetdiff.evaluation.sides import Side, Split
from streetdiff.models.catalogue import make_model
from streetdiff.settings import Evaluation, Settings

TINY = {"width": 16, "epochs": 3}


def scores_of(*hits):
    """Each side's verdicts, in blocks of ten."""
    sides = [
        Verdicts(Split(np.zeros(len(own)), np.arange(len(own)) // 10, 1), 2.0 * own - 1)
        for own in hits
    ]
    return PairScores(tuple(sides), "pair")


def test_the_block_interval_by_hand():
    a = np.concatenate([np.arange(10) < hits for hits in (10, 6, 8, 8)])
    b = np.concatenate([np.arange(10) < hits for hits in (9, 5, 7, 7, 7)])
    row = rate_of(scores_of(a, b), Evaluation())
    error = np.sqrt(4 / 3 * 8 / 40**2 + 5 / 4 * 8 / 50**2) / 2
    assert row["rate"] == pytest.approx(0.75)
    assert row["rate"] - row["low"] == pytest.approx(stats.t.ppf(0.975, 3) * np.sqrt(2) * error)


def test_a_rate_of_one_keeps_an_interval_and_a_low_one_is_not_clipped():
    assert rate_of(scores_of(np.ones(100), np.ones(100)), Evaluation())["low"] < 0.985
    assert rate_of(scores_of(np.arange(100) % 10 < 3, np.arange(100) % 10 < 4), Evaluation())[
        "rate"
    ] == pytest.approx(0.35)


def test_the_papers_score_is_plain_accuracy_with_wilsons_interval():
    row = rate_of(
        scores_of(np.arange(60) < 54, np.arange(20) < 10), Evaluation("random", balanced=False)
    )
    interval = stats.binomtest(64, 80).proportion_ci(method="wilson")
    assert [
        row[key] for key in ("rate", "low", "high", "majority_baseline", "balanced_accuracy")
    ] == pytest.approx([0.8, *interval, 0.75, 0.7])


def test_alike_cities_read_a_half_and_different_ones_near_one():
    result = sd.compare(three_towns())
    alike, different, _ = result.rates.itertuples()
    assert alike.low < 0.5 < alike.high and different.rate > 0.9
    assert result.cities["mean_rate"][0] == pytest.approx((alike.rate + different.rate) / 2)
    fine, coarse = (
        result.scores(*pair)["score"] for pair in (("Fine", "Coarse"), ("Coarse", "Fine"))
    )
    truth = np.repeat([0, 1], [len(fine), len(coarse)])
    assert different.rate == pytest.approx(
        balanced_accuracy_score(truth, np.r_[fine < 0, coarse > 0])
    )


@pytest.mark.parametrize("protocol", ["standard", "paper"])
@pytest.mark.parametrize("model", ["morphology", "wl", "edgecnn"])
def test_a_copy_reads_exactly_a_half(model, protocol):
    city = town("Fine", 10)
    options = TINY if model == "edgecnn" else {}
    rates = sd.compare({"a": city, "b": city}, model=model, protocol=protocol, **options).rates
    assert (rates["rate"][0], rates["training"][0]) == (pytest.approx(0.5, abs=0.01), "pair")


def test_no_fit_trains_on_ground_that_it_tests():
    whole, other = town("Fine", 10), town("Twin", 20, seed=1)
    sides = [Side.of(whole), Side.of(whole.take(np.arange(5, 30))), Side.of(other)]
    plan = _Plan(
        Trial(make_model("edgecnn", Settings()), Evaluation(), sides, [(0, 1), (0, 2), (1, 2)]), 0
    )
    assert len(plan.jobs) == 10
    for job in plan.jobs:
        places = np.concatenate(
            [sides[plan.feature_keys.index(key)].outlines for key in job.members]
        )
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
    assert sd.compare([fine, twin], seed=1).rates["rate"][0] != found[0][0, 0]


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
    notes = sd.compare([town("Fine", 10), grid_city(20).assign(highway="primary")]).run["notes"]
    assert any("may be the mapping" in note for note in notes)
