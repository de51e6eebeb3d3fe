from functools import cache

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from made_up import town

import streetdiff as sd
from streetdiff.cities.described import windows_of
from streetdiff.patterns.rules import PATTERNS
from streetdiff.studies.questions import findings


@cache
def grid_and_web():
    return sd.compare([town("Grid", 10, jitter=3), town("Web", 20, jitter=35)])


def test_a_saved_result_has_patterns_that_agree_and_reruns_to_the_same(tmp_path):
    folder = sd.describe("sample:auckland").save(tmp_path / "out", report=False)
    tiles, mix = gpd.read_file(folder / "tiles.gpkg"), pd.read_csv(folder / "patterns.csv")
    counted = tiles["pattern"].value_counts(normalize=True).reindex(PATTERNS, fill_value=0)
    assert mix["share"].tolist() == pytest.approx(counted.tolist())
    assert ((mix["low"] <= mix["share"]) & (mix["share"] <= mix["high"])).all()
    assert ((tiles["grain"] == "none") == (tiles["pattern"] == "fringe")).all()
    assert tiles["place"].str.contains("Auckland").any()
    examples = pd.read_csv(folder / "pattern_examples.csv")
    assert len(examples.merge(tiles, on=["tile", "pattern"])) == tiles["pattern"].nunique()

    saved, again = sd.open_result(folder), sd.describe(folder)
    assert not {"pattern", "grain", "place"} & set(saved.city("Auckland").table)
    for name in ("patterns", "grains", "pattern_examples"):
        pd.testing.assert_frame_equal(again.tables[name], saved.tables[name])
    assert findings(saved)[1].startswith(f"Auckland is {counted.max():.0%} {counted.idxmax()} (95%")


def test_a_pair_leads_its_reasons_with_its_patterns():
    result = grid_and_web()
    sentence = result.explain_patterns("Grid", "Web")
    assert sentence.startswith("Grid is ")
    assert "% gridiron, against 0% in Web. Web is " in sentence
    finding = findings(result)[1]
    assert finding.index(sentence) < finding.index("plainest difference")


def test_twins_have_no_difference_in_patterns():
    result = sd.describe([town("Fine", 10), town("Twin", 20, seed=1)])
    assert result.explain_patterns("Fine", "Twin") == ""
    assert "drawn as straight lines" in " ".join(findings(result))


def test_surprise_is_curvilinear_and_paris_a_web():
    result = sd.describe({"Surprise": "atlas:surprise", "Paris": "atlas:paris"})
    mix = result.tables["patterns"].set_index(["city", "pattern"])
    assert mix.loc[("Surprise", "curvilinear"), "share"] > 0.5
    assert mix.loc[("Paris", "curvilinear"), "share"] < 0.01
    assert mix.loc[("Paris", "web"), "low"] > mix.loc[("Surprise", "web"), "high"]


def test_descriptors_are_the_named_means_of_a_tiles_windows():
    city = town("Grid", 10, jitter=3)
    numbers = sd.descriptors(city)
    assert numbers.index.tolist() == city.table["tile"].tolist()
    assert numbers.columns.is_unique
    np.testing.assert_allclose(numbers, np.nanmean(windows_of([city], 4)[0], axis=1), rtol=1e-5)
    assert numbers["junctions"].max() ** 2 == pytest.approx(1e6 / 160**2, rel=0.05)
