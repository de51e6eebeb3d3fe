"""The paper's study beside its published rates, and the tests of its claims."""

from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from made_up import grid_city, notes_of, town
from scipy import stats

import streetdiff as sd
from streetdiff.inference.estimates import Estimates, Terms
from streetdiff.inference.likeness import mean_rates
from streetdiff.settings import Reading
from streetdiff.studies.common.entries import as_items, list_entries
from streetdiff.studies.replication import published

pytestmark = pytest.mark.xdist_group("replication")
KEYS = ("frankfurt-am-main", "warsaw", "zurich", "hong-kong", "dubai", "new-york-city")


@cache
def six_cities():
    return sd.experiment("replication", [f"atlas:{key}" for key in KEYS])


def claims_for(ours):
    """Each rate has an error of 0.01 of its own."""
    pairs = pd.DataFrame(combinations(ours.index, 2), columns=["city_a", "city_b"])
    ends = np.column_stack(np.triu_indices(len(ours), 1))
    terms = [
        Terms(rows, np.zeros((30, len(rows))))
        for city in range(len(ours))
        for rows in [np.flatnonzero((ends == city).any(axis=1))]
    ]
    rates, ones = ours.to_numpy()[*ends.T], np.ones(len(ends))
    errors = Estimates(rates, 0.01 * ones, 30 * ones, ends, terms)
    theirs = published.published_matrix().loc[ours.index, ours.index]
    return published.claims(ours, theirs, errors, pairs, seed=0).set_index("claim")


def test_the_published_rates_agree_with_the_papers_text():
    matrix = published.published_matrix()
    named = [matrix.loc[pair] for pair in published.NAMED_PAIRS]
    assert named == pytest.approx([0.592, 0.745, 0.735, 0.956, 0.961], abs=0.0051)
    # Its means count a city's 0.5 with itself.
    means = matrix.mean()[["Frankfurt", "Warsaw", "Los Angeles", "Seoul", "Tokyo", "Chicago"]]
    assert means.tolist() == pytest.approx([0.777, 0.798, 0.873, 0.830, 0.887, 0.931], abs=0.0015)


def test_its_claims_hold_for_its_own_rates_and_are_contradicted_by_their_opposite():
    matrix = published.published_matrix()
    own, opposite = claims_for(matrix), claims_for(1.5 - matrix)
    assert set(own["outcome"]) == {"holds"} and set(opposite["outcome"]) == {"contradicted"}
    means, regions = mean_rates(matrix), published.paper_cities()["region"]
    welch = stats.ttest_ind(
        means[regions == "North America"], means[regions == "Europe"], equal_var=False
    )
    row = own.loc["Europe has lower rates than North America"]
    assert row["p_value"] == pytest.approx(welch.pvalue)
    assert row[["low", "high"]].tolist() == pytest.approx(welch.confidence_interval(), abs=1e-3)


def test_regions_dealt_at_random_seldom_show_a_claim():
    matrix, random = published.published_matrix(), np.random.default_rng(0)
    outcomes = []
    for _ in range(15):
        order = random.permutation(len(matrix))
        shuffled = pd.DataFrame(matrix.to_numpy()[np.ix_(order, order)], matrix.index, matrix.index)
        outcomes += claims_for(shuffled).query("kind == 'regions'")["outcome"].tolist()
    assert outcomes.count("not_shown") >= 0.85 * len(outcomes)


def test_it_gives_the_rates_of_compare_beside_the_published_ones():
    result = six_cities()
    pairs, overall = result.tables["replication_pairs"], result.tables["replication"].iloc[0]
    assert pairs["rate"].tolist() == sd.compare(result).rates["rate"].tolist()
    assert pairs.iloc[0][["city_a", "city_b", "published_rate"]].tolist() == [
        "Frankfurt",
        "Warsaw",
        0.59,
    ]
    assert overall["spearman"] == pytest.approx(
        stats.spearmanr(pairs["rate"], pairs["published_rate"]).statistic
    )
    cities = result.tables["replication_cities"]
    assert cities["mean_rate"].tolist() == pytest.approx(result.cities["mean_rate"])
    outcomes = result.tables["replication_claims"].set_index("claim")["outcome"]
    assert outcomes["Frankfurt and Warsaw are more alike than the average pair"] == "holds"
    assert outcomes["Europe has lower rates than North America"] == "not_tested"
    assert outcomes["Tokyo and Seoul are more alike than the average pair"] == "not_tested"


def test_it_is_saved_with_its_page_and_its_figure(tmp_path, coarse_figures):
    folder = six_cities().save(tmp_path / "saved")
    page = (folder / "report.html").read_text("utf-8")
    assert "on 6 of its 30 cities" in page and "lacks 24 of the paper" in page
    pairs = pd.read_csv(folder / "replication_pairs.csv")
    dots = sd.figures.replication(sd.open_result(folder)).axes[0].lines[0].get_xydata()
    np.testing.assert_allclose(dots, pairs[["published_rate", "rate"]])


def test_by_default_it_takes_the_twenty_whole_cities_of_the_atlas():
    cities = list_entries(as_items("atlas:gawc30"), Reading())
    lacking = set(published.paper_cities().index) - {city.label for city in cities}
    assert lacking == {
        *("Shanghai", "Beijing", "Sydney", "Toronto", "Mumbai", "Mexico City", "Sao Paulo"),
        *("Moscow", "Jakarta", "Melbourne"),
    }
    assert all(published.paper_name_of(city.centres) == city.label for city in cities)
    assert cities[0].facts.attributes["region"] == "Europe"


def test_cities_with_streets_are_known_by_where_they_lie_and_take_any_model():
    centres = published.paper_cities().loc[["Paris", "Tokyo", "Chicago"]]
    cities = {
        f"Town {n}": grid_city(row.lon, row.lat, km=5, dead_ends=n / 4, seed=n)
        for n, row in enumerate(centres.itertuples())
    }
    result = sd.experiment(
        "replication", cities | {"Other": town("Fine", 10)}, model=["sp", "morphology"]
    )
    assert result.tables["replication"]["model"].tolist() == ["sp", "morphology"]
    assert result.tables["replication_cities"]["name"][:3].tolist() == list(centres.index)
    assert "Other" not in result.labels and "Other" in notes_of(result)["not_in_paper"]["left_out"]
    with pytest.raises(sd.InputError, match="needs 3 of the paper's cities, and got 0"):
        sd.experiment("replication", [town("Fine", 10), town("Twin", 20, seed=1), "atlas:delft"])
    with pytest.raises(sd.InputError, match="both lie in Paris"):
        sd.experiment("replication", cities | {"Again": "atlas:paris"})
