"""Shares of variation and their test, on cities that are made-up vectors."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from streetdiff.inference.effects import Design, gram_of, jackknife, least_clusters


def gram(vectors):
    return gram_of(cdist(vectors, vectors, "sqeuclidean"))


def world(rng, countries=20):
    """Countries of 1 to 8 cities, which share half of their variation."""
    country = np.arange(countries).repeat(rng.integers(1, 9, countries))
    return rng.normal(size=(countries, 6))[country] + rng.normal(size=(len(country), 6)), country


def design(values, country, *controls):
    columns = np.reshape(values, (len(country), -1)).astype(float)
    return Design(columns, np.reshape(controls, (-1, len(country))).T, country)


def test_the_share_is_that_of_permanova():
    """scikit-bio 0.7.4 gives this pseudo-F, with 2 and 9 degrees of freedom, on the roots."""
    points = np.arange(24.0).reshape(12, 2) ** 2 % 7
    group, ratio = np.arange(12) % 3, 0.6268656716417907 * 2 / 9
    share = design(np.eye(3)[group], np.arange(12)).share(
        gram_of(cdist(points, points, "cityblock"))
    )
    assert share == pytest.approx(ratio / (1 + ratio))


def test_after_controls_the_share_is_what_least_squares_gains():
    rng = np.random.default_rng(0)
    vectors, country = world(rng)
    control, noise = rng.normal(size=(2, len(country)))
    values = control + noise + vectors[:, 0]

    def left(*columns):
        return np.linalg.lstsq(np.column_stack([np.ones(len(country)), *columns]), vectors)[1].sum()

    expected = (left(control) - left(control, values)) / left()
    assert design(values, country, control).share(gram(vectors)) == pytest.approx(expected)


@pytest.mark.parametrize("unit", ["city", "country"])
def test_random_labels_are_seldom_found(unit):
    rng, p_values = np.random.default_rng(1), []
    for _ in range(200):
        vectors, country = world(rng, 13)
        dealt = country if unit == "country" else np.arange(len(country))
        labels = rng.permutation(dealt.max() + 1)[dealt] % 2
        both = (design(labels, cluster) for cluster in (country, np.arange(len(country)) % 13))
        p_values.append([one.p_value(gram(vectors)) for one in both])
    by_country, ignoring_it = (np.array(p_values) <= 0.05).mean(axis=0)
    assert by_country <= 0.08 and (unit == "city" or ignoring_it > 0.3)


def test_a_planted_effect_is_found_and_its_interval_holds_it():
    """The effect adds 4 to a variation of 12."""
    rng, held = np.random.default_rng(2), []
    for _ in range(30):
        vectors, country = world(rng)
        values = rng.normal(size=len(country))
        vectors[:, 0] += 2 * values
        low, high, _ = design(values, country).interval(gram(vectors))
        held.append(low <= 0.25 <= high)
        assert low > 0
    assert np.mean(held) >= 0.85


def test_the_jackknife_of_a_mean_is_its_usual_error():
    values = np.random.default_rng(3).normal(size=15)
    found = jackknife(lambda rows: values[rows].mean(), np.arange(15))
    assert found.error == pytest.approx(values.std(ddof=1) / 15**0.5)


@pytest.mark.parametrize("tests", [1, 4])
def test_with_the_least_clusters_a_perfect_effect_just_passes(tests):
    """Of two equal groups, only the signs as they are give the whole effect."""

    def corrected_p(count):
        values = np.arange(count) % 2.0
        return tests * design(values, np.arange(count)).p_value(gram(values[:, None]))

    assert corrected_p(least_clusters(tests)) <= 0.05 < corrected_p(least_clusters(tests) - 1)
