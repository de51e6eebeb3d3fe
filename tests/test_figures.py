"""Each figure draws the values of the saved tables."""

import numpy as np
import pandas as pd
import pytest
from figure_reader import dots_of, drawn_m, holds, ranges_of, texts_of, tile_keys
from made_up import town
from matplotlib.collections import QuadMesh
from matplotlib.figure import Figure
from results_of import result_of
from scipy.spatial.distance import pdist, squareform

import streetdiff as sd
from streetdiff.errors import InputError
from streetdiff.results.result import with_tables
from streetdiff.results.schema import CURVES
from streetdiff.studies.change import CHANGE

pytestmark = pytest.mark.xdist_group("kinds")


def by_distance():
    """Every rate between these towns is 1, but their distances differ."""
    return sd.compare(result_of("compare"), distance_only=True)


def test_the_matrix_has_each_figure_at_its_two_names():
    result = by_distance()
    axes = sd.figures.matrix(result, ax=Figure().add_subplot()).axes[0]
    rows, columns = (
        [text.get_text() for text in names]
        for names in (axes.get_yticklabels(), axes.get_xticklabels())
    )
    (mesh,) = (one for one in axes.collections if isinstance(one, QuadMesh))
    expected = result.distances.mask(np.eye(4, dtype=bool)).loc[rows, columns]
    np.testing.assert_allclose(mesh.get_array().filled(np.nan), expected)


def test_the_likeness_map_keeps_the_distances_of_three_cities():
    """Any three lengths of a triangle fit in a plane."""
    result = sd.compare([town("A", 10), town("B", 20, spacing=230), town("C", 30, dead_ends=0.6)])
    drawn = pdist(dots_of(sd.figures.likeness_map(result)))
    expected = np.sqrt(squareform(result.distances.to_numpy(), checks=False))
    assert np.sort(drawn) == pytest.approx(np.sort(expected), rel=0.01)


def test_the_world_has_each_city_where_it_lies():
    result = result_of("compare")
    np.testing.assert_allclose(dots_of(sd.figures.world(result)), result.cities[["lon", "lat"]])


def test_a_pair_map_colours_each_tile_by_how_often_it_was_recognised():
    result = result_of("compare")
    figure = sd.figures.pair_map(result, "A", "B")
    for axes, (label, other) in zip(figure.axes, ("AB", "BA"), strict=True):
        own = result.scores(label, other).set_index("tile")["hit"]
        tiles = result.rows_of("tiles", label)["tile"]
        keys = [key.replace("%", "") for key in tile_keys(axes)]
        assert len(keys) == len(tiles) and all(map(holds, keys, 100 * own[tiles]))


def test_epochs_are_the_means_over_the_pairs():
    curves = pd.DataFrame(
        {"model": "morphology", "epoch": [1, 1, 2, 2], "rate": [0.5, 0.7, 0.7, 0.9]}
    )
    figure = sd.figures.epochs(with_tables(result_of("compare"), {CURVES: curves}))
    np.testing.assert_allclose(dots_of(figure), [[1, 0.6], [2, 0.8]])


def test_groups_have_their_means_and_intervals():
    entries = sd.atlas().groupby("country").head(1).nsmallest(8, "tiles")
    table = pd.DataFrame({"name": entries["name"], "coast": list("aaaabbbb")})
    result = sd.compare(
        dict(zip(entries["name"], "atlas:" + entries["key"], strict=True)),
        indicators=table,
        group="coast",
    )
    drawn = ranges_of(sd.figures.groups(result).axes[0])
    means = result.tables["group_means"].set_index(["group_a", "group_b"])
    for label, pair in {"a": ("a", "a"), "b": ("b", "b"), "a and b": ("a", "b")}.items():
        expected = means.loc[pair, ["mean_rate", "low", "high"]].tolist()
        assert drawn[f"coast: {label}"] == pytest.approx(expected)


def test_each_pair_is_a_dot_at_its_difference_and_its_distance():
    income = {"A": 1, "B": 2, "C": 3, "D": 5}
    result = sd.relate(by_distance(), pd.DataFrame(income.items(), columns=["name", "income"]))
    expected = [
        [abs(income[row.city_a] - income[row.city_b]), row.distance]
        for row in result.rates.itertuples()
    ]
    drawn = dots_of(sd.figures.indicator_tests(result)).tolist()
    np.testing.assert_allclose(sorted(drawn), sorted(expected))


def test_the_pattern_figures_show_each_tile_and_each_pattern():
    result = sd.describe(["sample:auckland", "sample:liege"])
    for axes, label in zip(sd.figures.pattern_map(result).axes, result.labels, strict=True):
        assert tile_keys(axes) == result.rows_of("tiles", label)["pattern"].tolist()
    titles = {
        texts_of(axes)[-2].lower() for axes in sd.figures.pattern_examples(result, "Liège").axes
    }
    assert titles == set(result.rows_of("pattern_examples", "Liège")["pattern"])


def test_the_city_maps_tell_used_tiles_from_those_left_out():
    result = sd.describe("sample:liege")
    keys = tile_keys(sd.figures.city_maps(result).axes[0])
    assert keys.count("Used") == len(result.tiles)
    assert keys.count("Left out") == len(result.tables["left_out"]) > 0


def test_the_ranking_has_each_distance_with_its_interval():
    result = result_of("similar")
    table = result.tables["ranking"].set_index("city")
    expected = table[["distance", "distance_low", "distance_high"]]
    drawn = ranges_of(sd.figures.ranking(result).axes[0])
    assert list(drawn) == list(table.index)
    np.testing.assert_allclose(list(drawn.values()), expected.clip(0))


@pytest.mark.parametrize(
    ("question", "figure", "table", "column"),
    [
        ("within", "unusual_map", "unusual", "unusualness"),
        ("resemble", "resemblance_map", "resemblance", "score"),
    ],
)
def test_a_map_of_one_city_colours_each_tile_by_its_figure(question, figure, table, column):
    result = result_of(question)
    keys = tile_keys(getattr(sd.figures, figure)(result).axes[0])
    pairs = list(zip(keys, result.tables[table][column], strict=True))
    assert all(holds(key, value) for key, value in pairs if key[0].isdigit())
    assert sum(key[0].isdigit() for key in keys) > len(keys) / 2


def test_the_profiles_have_each_districts_percentiles():
    result = result_of("within")
    axes = sd.figures.district_profiles(result).axes[0]
    order = [label.get_text() for label in axes.get_yticklabels()]
    percentiles = result.tables["district_properties"].set_index("district")["percentile"][order]
    assert texts_of(axes) == [f"{value:.0f}" for value in percentiles.dropna()]
    assert (percentiles - 50).abs().groupby("district").mean()[order].is_monotonic_decreasing


def test_the_changed_streets_have_their_length():
    result = result_of("change")
    axes = sd.figures.changed_streets(result).axes[0]
    added_m = result.tables["changed_streets"]["length_m"].sum()
    assert drawn_m(axes, "New streets") == pytest.approx(added_m, rel=0.02)


def test_the_change_map_tells_tiles_that_were_not_compared():
    table = result_of("change").tables["change"]
    is_compared = np.arange(len(table)) % 3 > 0
    result = with_tables(result_of("change"), {CHANGE: table.assign(compared=is_compared)})
    added = np.array(tile_keys(sd.figures.change_map(result).axes[1]))
    assert np.array_equal(added == "Not compared", ~is_compared)
    assert np.array_equal(added == "Nothing", is_compared & (table["added_m"] == 0))


def test_the_plan_map_has_the_plans_streets():
    result = result_of("fit")
    drawn = drawn_m(sd.figures.plan_map(result).axes[0], "The plan's streets")
    assert drawn == pytest.approx(1000 * result.tables["fit"]["street_km"][0], rel=0.05)


ONE_PANEL = {
    **dict.fromkeys(["matrix", "cosine", "spearman", "likeness_map", "network"], "compare"),
    **dict.fromkeys(["radar", "roses", "groups", "epochs"], "compare"),
    **dict.fromkeys(["ranking", "closest_tiles"], "similar"),
    **dict.fromkeys(["unusual_map", "district_profiles"], "within"),
    "resemblance_map": "resemble",
    "changed_streets": "change",
}


@pytest.mark.parametrize("name", ONE_PANEL)
def test_a_figure_draws_into_given_axes_and_nowhere_else(name):
    curves = pd.DataFrame({"model": "morphology", "epoch": [1, 2], "rate": [0.6, 0.7]})
    result = with_tables(result_of(ONE_PANEL[name]), {CURVES: curves})
    figure = Figure()
    other, given = (part.add_subplot() for part in figure.subfigures(1, 2))
    assert getattr(sd.figures, name)(result, ax=given) is figure
    assert any(axes.has_data() for axes in (given, *given.child_axes)) and not other.has_data()
    assert not figure.legends and not figure.texts


def test_an_array_of_axes_is_refused():
    with pytest.raises(InputError, match="ax must be one"):
        sd.figures.roses(result_of("describe"), ax=Figure().subplots(2))


def test_labels_stay_text_in_given_axes():
    label = r"$\nosuch$"  # drawing it as mathematics would fail
    result = sd.compare([town(label, 10), town(f"{label} 2", 20)])
    figure = Figure(layout="constrained")
    axes = figure.add_subplot()
    figure.draw_without_rendering()
    sd.figures.matrix(result, ax=axes).draw_without_rendering()
    assert label in [text.get_text() for text in axes.get_yticklabels()]


@pytest.mark.parametrize("command", ["describe", "resemble", "fit"])
@pytest.mark.parametrize(
    "name", ["closest_tiles", "ranking", "change_map", "unusual_map", "groups", "epochs", "matrix"]
)
def test_a_figure_of_another_kind_of_result_is_refused(name, command):
    with pytest.raises(InputError, match=r"^(This|The|A) result .*has no "):
        getattr(sd.figures, name)(result_of(command))
