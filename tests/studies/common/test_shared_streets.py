"""A city against a copy of itself has no rate, and every page says so."""

from functools import cache

import pytest
from made_up import town

import streetdiff as sd
from streetdiff.inference.rates import holds_copies
from streetdiff.studies.questions import findings

pytestmark = pytest.mark.xdist_group("shared streets")


@cache
def cities():
    city = sd.load("sample:bucaramanga")
    streets = city.network.to_geopandas().geometry
    return city, sd.load(streets.translate(1.5, 0.3), label="Copy"), sd.load("sample:auckland")


def test_copies_are_told_from_other_draws_of_one_pattern():
    city, copy, _ = cities()
    assert holds_copies(city.tiles, copy.tiles) and holds_copies(copy.tiles[:10], city.tiles)
    assert not holds_copies(town("Fine", 10).tiles, town("Twin", 20, seed=1).tiles)


@pytest.mark.parametrize("count", [2, 3])
def test_the_pair_has_no_rate_by_any_model_and_no_rank(count, tmp_path, coarse_figures):
    result = sd.compare(cities()[:count], model=["morphology", "rw"])
    result = sd.open_result(result.save(tmp_path / "out"))
    is_copy = (result.rates["city_a"] == "Bucaramanga") & (result.rates["city_b"] == "Copy")
    assert result.rates["shares_streets"].tolist() == is_copy.tolist()
    for column in ("rate", "low", "high", "rank_low"):
        assert result.rates[column].isna().tolist() == is_copy.tolist()
    said = " ".join(findings(result))
    assert "Bucaramanga and Copy share streets" in said and "No difference" not in said


@pytest.mark.parametrize("count", [2, 3])
def test_a_copy_is_not_the_most_similar_candidate(count, tmp_path, coarse_figures):
    result = sd.similar(cities()[0], cities()[1:count])
    result.save(tmp_path / "out")
    assert result.tables["ranking"]["city"].iloc[-1] == "Copy"
    assert "Bucaramanga and Copy share streets" in " ".join(findings(result))
