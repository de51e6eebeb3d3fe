"""Findings say what a test supports, and no more."""

import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
import shapely
from made_up import STORED, placed, three_towns, town

import streetdiff as sd
from streetdiff.results.result import with_tables
from streetdiff.results.schema import RATES
from streetdiff.studies.questions import findings, summary_tables

pytestmark = pytest.mark.xdist_group("findings")
FORMAT_1 = STORED / "format-1-kinds"
CLAIM = re.compile(r"(clearly|looks?) the (most|least)|which survive|its own halves")
REGIONS = pd.DataFrame({"name": ["Fine", "Twin", "Coarse", "Wide"], "kind": list("ffcc")})


def four_towns():
    return [*three_towns(), town("Wide", 40, spacing=230, seed=3)]


@cache
def compared(**options):
    return sd.compare(four_towns(), **options)


def said(result):
    return " ".join(findings(result))


def test_random_districts_of_one_city_seldom_give_a_finding():
    """At a level of 5%, three or more of twelve would have a chance of 2%."""
    corners = [(x, y) for x in range(-6000, 6000, 3000) for y in range(-6000, 6000, 3000)]
    squares = [shapely.box(x, y, x + 3000, y + 3000) for x, y in corners]
    city, texts = town("Even", 10, km=12, spacing=220), []
    for seed in range(12):
        names = np.random.default_rng(seed).permutation(list("ABCD") * 4)
        texts.append(said(sd.within(city, districts=placed(squares, name=names))))
    nothing = "No difference was found in any of the 6 pairs of districts. That does not prove"
    assert sum(text.startswith(nothing) for text in texts) >= 10


def test_two_planted_kinds_are_two_groups_and_no_tie_is_broken():
    text = said(compared())
    assert "4 of the 6 pairs can be told apart" in text
    assert "2 groups, which survive resampling: (1) Fine and Twin. (2) Coarse and Wide." in text
    leader, rival = (
        f"{a} and {b}" for a, b in compared().rates.nsmallest(2, "distance").iloc[:, :2].to_numpy()
    )
    assert re.search(
        f"{leader} look the most alike, at a distance of .*, but {rival} may be closer", text
    )
    assert "clearly" not in text


def test_a_single_rank_names_the_extreme():
    text = said(sd.compare(three_towns()))
    assert (
        "Fine and Twin are clearly the most alike" in text and "Coarse is clearly the most" in text
    )
    assert "clearly the least" not in text and "and Coarse may be further apart" in text


def test_a_finding_names_the_lowest_rate_where_that_is_another_pairs():
    result = sd.compare(three_towns())
    swapped = with_tables(result, {RATES: result.rates.assign(rate=[0.9, 0.8, 1])})
    assert "Their rate is 0.90, and the lowest is 0.80, for Fine and Coarse." in said(swapped)
    assert "the lowest is" not in said(result)


def test_under_the_papers_protocol_a_rate_at_the_baseline_is_no_difference():
    large, small = town("Large", 10, km=12, spacing=220), town("Small", 10.5, km=5, spacing=220)
    result = sd.compare([large, small], model="wl", split="random", balanced=False)
    row = result.rates.iloc[0]
    assert row["low"] > 0.5 and row["rate"] < row["majority_baseline"] + 0.05
    for rates in (result.rates, result.rates.drop(columns="differs")):  # as format 1 saved them
        text = said(with_tables(result, {RATES: rates}))
        assert text.startswith("No difference was found") and "plainest" not in text


def test_a_model_that_misses_what_the_distance_sees_is_not_the_last_word():
    """Two grids of one shape and two scales, of which a coin toss sees nothing."""
    result = sd.compare(three_towns()[::2])
    tossed = result.rates.assign(rate=0.5, low=0.4, high=0.6, differs=False)
    assert "that the model misses" in said(with_tables(result, {RATES: tossed}))
    assert "misses" not in said(with_tables(result, {RATES: tossed.assign(distance_low=-0.01)}))


@pytest.mark.parametrize("kind", ["compare", "within", "similar"])
def test_format_1_names_no_extreme_and_no_group(kind):
    result = sd.open_result(FORMAT_1 / kind)
    assert not CLAIM.search(said(result)) and "95% interval" in said(result)


def test_each_model_stands_beside_its_own_yardsticks():
    result = sd.compare(three_towns()[::2], model=["wl", "morphology"])
    own = {
        model: sd.compare(three_towns()[::2], model=model).cities["yardstick"].tolist()
        for model in result.models
    }
    assert own["wl"] != own["morphology"]
    for row in result.rates.itertuples():
        assert [row.yardstick_a, row.yardstick_b] == own[row.model]
    table = next(one for one in summary_tables(result) if one.title == "Each place, by wl")
    shown = table.as_text(2)["Yardstick"]
    assert shown.tolist() == [f"{yardstick:.2f}" for yardstick in own["wl"]]


@pytest.mark.parametrize("measure", ["rate", "distance"])
def test_group_means_are_those_of_their_pairs(measure):
    result = compared(distance_only=True) if measure == "distance" else compared()
    tables, rates = sd.relate(result, REGIONS, group="kind").tables, result.rates
    means, test = tables["group_means"], tables["group_tests"].iloc[0]
    assert means[["group_a", "group_b", "pairs"]].to_numpy().tolist() == [
        ["f", "f", 1],
        ["f", "c", 4],
        ["c", "c", 1],
    ]
    values = rates[measure].to_numpy()
    assert means[f"mean_{measure}"].tolist() == pytest.approx(
        [values[0], values[1:5].mean(), values[5]]
    )
    assert test["within"] == pytest.approx(values[[0, 5]].mean())
    assert means["low"].isna().all()  # two cities say little of their kind


@pytest.mark.parametrize("command", ["compare", "within", "similar", "change"])
def test_distances_alone_have_a_report(command, tmp_path, coarse_figures):
    fine, *others = four_towns()
    result = {
        "compare": lambda: sd.relate(
            compared(distance_only=True), REGIONS.assign(size=[1, 2, 7, 9]), group="kind"
        ),
        "within": lambda: sd.within(town("Even", 10, km=12, spacing=220), distance_only=True),
        "similar": lambda: sd.similar(fine, others, distance_only=True),
        "change": lambda: sd.change(fine, town("Later", 10, dead_ends=0.5), distance_only=True),
    }[command]()
    page = (result.save(tmp_path / "out") / "report.html").read_text("utf-8")
    assert "<dt>Distance</dt>" in page and "classifier" not in page
    assert not re.search(r"\b(nan|rates?)\b", said(result))


def test_contrast_on_the_command_line(cli):
    result = sd.relate(compared(), REGIONS, group="kind")
    result.save("out", report=False)
    pairs = ["--pair", "Fine", "Coarse", "--pair", "Fine", "Twin"]
    run = cli("contrast", *pairs, "out")
    assert run.out.startswith("Fine and Coarse differ more than Fine and Twin.")
    assert run.out == f"{result.contrast(('Fine', 'Coarse'), ('Fine', 'Twin'))}\n"
    run = cli("contrast", "out", "--group", "kind", "f", "c", "--measure", "distance")
    assert (
        run.out.startswith("The difference cannot be tested")
        and "Distance of the cities" in run.out
    )
    for mistake in (
        [],
        pairs[:3],
        [*pairs, "--group", "kind", "f", "c"],
        [*pairs, "--model", "wl"],
        [*pairs, "--measure", "size"],
        [*pairs[:-1], "Nowhere"],
    ):
        run = cli("contrast", "out", *mistake)
        assert run.code == 2 and "Error:" in run.err
