"""Effects between cities of the packaged atlas."""

from functools import cache
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from made_up import town
from scipy import stats

import streetdiff as sd
from streetdiff.studies.questions import findings
from streetdiff.studies.relate.indicator_table import matched

pytestmark = pytest.mark.xdist_group("effects")


@cache
def world():
    """Up to three cities of each of 24 countries, and their table."""
    entries = sd.atlas().query("not is_part and tiles < 250")
    entries = entries[entries["country"].isin(entries["country"].value_counts().index[:24])]
    entries = entries.groupby("country").head(3).reset_index(drop=True)
    result = sd.compare(entries, distance_only=True)
    return result, entries.set_axis(result.labels)


def related(group=(), control=(), cluster_by=None, **columns):
    table = pd.DataFrame(columns, world()[0].labels).rename_axis("name")
    return sd.relate(world()[0], table, group=group, control=control, cluster_by=cluster_by)


def effects(**given):
    return related(**given).tables["effects"].set_index("name")


def noise(seed):
    return np.random.default_rng(seed).normal(size=len(world()[1]))


def test_names_match_loosely_only_where_there_is_no_doubt():
    labels = ["Liège", "Portland, US", "Paris", "Salem, OR", "Salem, MA", "Lima, PE"]
    names = ["LIEGE", "Portland", "Paris, France", "Salem", "Lima, OH"]
    rows, unmatched = matched(pd.DataFrame({"row": range(5)}, names), labels)
    assert rows["row"].dropna().to_dict() == {"Liège": 0, "Portland, US": 1, "Paris": 2}
    assert unmatched["name"].tolist() == [*labels[3:], *names[3:]]


def test_a_planted_effect_is_found_with_what_makes_it():
    result = related(hills=world()[1]["dead_ends"] + 0.03 * noise(0), rain=noise(1))
    table, said = result.tables["effects"].set_index("name"), " ".join(findings(result))
    assert table["is_clear"].to_dict() == {"hills": True, "rain": False}
    assert 0 < table["low"]["hills"] < table["share"]["hills"] <= table["high"]["hills"]
    trait = result.tables["effect_traits"].iloc[0]
    assert trait["property"] == "dead_ends" and trait["value_b"] > 2 * trait["value_a"]
    examples = result.tables["effect_examples"].set_index("side")
    assert examples["value"]["highest third"] > examples["value"]["lowest third"]
    assert "The streets go with hills" in said and "most plainly in dead ends" in said
    assert "No relation was found between the streets and rain" in said and "no cause" in said
    older = result.tables["indicator_tests"].set_index("indicator")
    assert older["p_corrected"].equals(table["p_corrected"].rename_axis("indicator"))


def test_an_effect_that_is_only_a_confounders_is_gone_under_control():
    hills = world()[1]["dead_ends"] + 0.03 * noise(0)
    columns = {"hills": hills, "cable_cars": np.exp(10 * hills + 0.5 * noise(2))}
    before, after = (effects(**columns, control=one).loc["cable_cars"] for one in ((), "hills"))
    assert before["is_clear"] and not after["is_clear"] and after["share"] < before["share"] / 3


def test_geography_accounts_for_a_continent():
    table = effects(side=world()[1]["continent"] == "South America", control="geography")
    assert table["share"]["side"] == 0 and "controls account" in table["note"]["side"]


def test_labels_dealt_by_country_are_not_taken_for_an_effect():
    country, found = pd.factorize(world()[1]["country"])[0], []
    for seed in range(12):
        labels = np.random.default_rng(seed).permutation(["a", "b"] * 12)[country]
        result = related(group="label", label=labels)
        tests = result.tables["group_tests"]
        assert tests["p"].equals(result.tables["effects"]["p"])
        found += [tests["p"][0] <= 0.05, result.contrast("a", "b", group="label").is_clear]
    assert sum(found) <= stats.binom.ppf(0.99, 24, 0.05)


def test_a_groups_share_follows_from_the_distances_within_groups():
    """Anderson (2001): one less the sums of squares within groups, over the total."""
    result, entries = world()
    squares, groups = result.distances.clip(lower=0), entries.groupby("continent").groups.values()
    within = sum(squares.loc[own, own].sum(axis=None) / len(own) for own in groups)
    share = sd.relate(result, group="continent").tables["effects"]["share"][0]
    assert share == pytest.approx(1 - within / (squares.sum(axis=None) / len(squares)))


def test_too_few_countries_cannot_be_tested():
    entries = world()[1]
    result = related(group="empire", empire=np.where(entries["country"] == "BR", "a", "b"))
    assert result.tables["group_tests"]["p"].isna().all()
    assert "cannot be tested" in str(result.contrast("a", "b", group="empire"))
    few = sd.compare(
        entries[entries["country"].isin(entries["country"].unique()[:5])], distance_only=True
    )
    table = pd.DataFrame({"name": few.labels, "size": range(len(few.labels))})
    result = sd.relate(few, table)
    assert result.tables["effects"][["p", "low"]].isna().all(axis=None)
    assert "cannot be tested: a test needs 6 countries, and it has 5" in " ".join(findings(result))
    assert sd.relate(result, cluster_by="city").tables["effects"]["p"].notna().all()


def test_without_a_country_nearby_cities_are_one_cluster():
    """These lie in the Pacific, in pairs 80 km apart."""
    towns = [town(f"{n}{k}", -170 + 9 * n + k, km=5) for n in range(3) for k in range(2)]
    table = pd.DataFrame({"name": [one.label for one in towns], "size": range(6)})
    assert (
        sd.compare(towns, indicators=table, distance_only=True).tables["effects"]["clusters"][0]
        == 3
    )


def test_later_options_keep_the_earlier_ones_and_a_new_table_does_not(tmp_path):
    first = related(group="kind", kind=noise(3) > 0, size=noise(4), age=noise(5))
    opened = sd.open_result(first.save(tmp_path, report=False))
    assert sd.relate(opened, control="age").tables["effects"]["name"].tolist() == ["size", "kind"]
    anew = sd.relate(opened, pd.DataFrame({"name": opened.labels, "rain": noise(6)}))
    assert anew.tables["effects"]["name"].tolist() == ["rain"] and "group_tests" not in anew.tables


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"control": "same"}, "constant"),
        ({"group": "same"}, "constant"),
        ({"control": "thin"}, "mostly empty"),
        ({"control": "absent"}, "No column 'absent'"),
        ({"cluster_by": "absent"}, "No column 'absent'"),
    ],
)
def test_a_column_that_cannot_serve_is_refused(options, cause):
    with pytest.raises(sd.InputError, match=cause):
        related(**options, size=noise(0), same=1, thin=np.where(noise(1) > 1, noise(2), np.nan))


def test_values_for_pairs_are_tested_against_the_distances(tmp_path, caplog):
    result, rng = world()[0], np.random.default_rng(7)
    table = pd.DataFrame(permutations(result.labels[:30], 2), columns=["Source", "Target"])
    distance = result.distances.stack()[list(table.itertuples(index=False))].to_numpy()
    hard = table["Target"].map(dict(zip(result.labels, noise(8), strict=True)))
    table = table.assign(error=distance + rng.normal(0, 0.05, len(table)), of_target=hard)
    table.loc[len(table)] = ["Atlantis", result.labels[0], 1, 1]
    table.to_csv(tmp_path / "a.csv", sep=";", decimal=",", index=False)
    tests = sd.relate(result, pairs=tmp_path / "a.csv").tables["pair_tests"].set_index("name")
    expected = table["error"][:-1].corr(pd.Series(distance.clip(0)), "spearman")
    assert tests["correlation"]["error"] == pytest.approx(expected) and "Atlantis" in caplog.text
    assert tests["is_clear"].to_dict() == {"error": True, "of_target": False}
    with pytest.raises(sd.InputError, match="two columns of names"):
        sd.relate(result, pairs=table.rename(columns={"Target": "Other"}))


def test_the_matrix_by_group_has_its_strip_in_the_colours_of_the_map():
    result = sd.relate(world()[0], group="continent")
    axes = sd.figures.matrix(result, group="continent").axes[0]
    names = [text.get_text() for text in axes.texts if text.get_rotation() == 90]
    continents = world()[1]["continent"][names]
    assert (continents != continents.shift()).sum() == continents.nunique()  # each in one run
    dots = sd.figures.likeness_map(result, group="continent").axes[0].collections
    colour = {one.get_label(): one.get_facecolor()[0] for one in dots}
    strip = axes.collections[-1].get_facecolor()[: len(names)]
    np.testing.assert_allclose(strip, [colour[name] for name in continents])


def test_sensitivity_tests_the_effects_under_each_setting():
    entries = world()[1].groupby("country").head(1).nsmallest(14, "tiles")
    table = pd.DataFrame({"name": entries.index, "hills": entries["dead_ends"].to_numpy()})
    result = sd.experiment("sensitivity", entries, indicators=table)
    by_setting, claims = result.tables["experiment_effects"], result.tables["survival"]
    plain = sd.compare(entries, indicators=table).tables["effects"]
    pd.testing.assert_frame_equal(result.tables["effects"], plain)
    (claim,) = claims[claims["kind"] == "effect"].itertuples()
    assert len(by_setting) == 3 and claim.holds == by_setting["is_clear"].sum() - 1
    assert by_setting["share"].nunique() == 3


def test_the_interval_of_a_groups_mean_is_the_jackknifes_over_countries():
    result, entries = world()
    means = sd.relate(result, group="continent").tables["group_means"]
    row = means.query("group_a == 'Asia' and group_b == 'Asia'").iloc[0]

    def mean_without(country):
        own = entries.index[(entries["continent"] == "Asia") & (entries["country"] != country)]
        return result.distances.loc[own, own].sum(axis=None) / (len(own) * (len(own) - 1))

    without = [mean_without(country) for country in entries["country"].unique()]
    degrees = entries.query("continent == 'Asia'")["country"].nunique() - 1
    half = stats.t.ppf(0.975, degrees) * np.sqrt(23 * np.var(without))
    assert [row["mean_distance"], row["high"] - row["low"]] == pytest.approx(
        [mean_without(""), 2 * half]
    )


def test_a_table_of_a_few_of_the_cities_serves_and_a_mostly_empty_one_does_not():
    result, values = world()[0], noise(0)
    table = pd.DataFrame({"name": result.labels, "size": values, "age": noise(1)})[::3]
    later = sd.relate(sd.relate(result, table), control="age")
    assert later.tables["effects"]["places"].tolist() == [len(table)]
    with pytest.raises(sd.InputError, match="'size', for `indicators`, is mostly empty"):
        related(size=np.where(values > 1, values, np.nan))
