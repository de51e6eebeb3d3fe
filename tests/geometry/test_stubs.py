"""A drawing whose lines overshoot as a rule has the junctions of the same drawing, trimmed."""

from collections import Counter

import numpy as np
import pytest
import shapely
from made_up import grid_lines, placed

import streetdiff as sd


def brick_bond(rng=None, most_m=0):
    """Five long lines, and short ones between them that each end in two T-junctions."""
    lines = [[(0, y), (1000, y)] for y in range(0, 500, 100)]
    for row, y in enumerate(range(0, 400, 100)):
        for x in range(100 + 50 * (row % 2), 950, 100):
            below, above = rng.uniform(4, most_m, 2) if rng else (0, 0)
            lines.append([(x, y - below), (x, y + 100 + above)])
    return lines


def read(lines):
    city = sd.load(placed(lines))
    network = city.network
    notes = {note.code: note.values for note in city.facts.notes}
    return Counter(network.street_count.tolist()), round(network.length_m.sum()), notes


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("is_split", [False, True])
def test_stubs_are_trimmed_and_true_dead_ends_stay(seed, is_split):
    lines = brick_bond(np.random.default_rng(seed), 20)
    if is_split:  # as in a segment map
        lines = shapely.get_parts(shapely.node(shapely.MultiLineString(lines)))
    counts, length_m, notes = read(lines)
    assert counts == {1: 10, 3: 68} and length_m == pytest.approx(5000 + 3400, rel=0.003)
    assert notes["stubs_trimmed"]["count"] == 68


def test_an_axial_grid_keeps_its_crossroads_and_gets_its_corners():
    axis = np.arange(0, 500, 100)
    lines = [[(a, -8), (a, 408)] for a in axis] + [[(-8, a), (408, a)] for a in axis]
    assert read(lines)[0] == {3: 12, 4: 9}


def test_a_bridge_stays_one_where_the_file_marks_its_crossroads():
    town = shapely.transform(grid_lines(0.7, 100, 0), lambda xy: xy - 2000)
    bridge = [(-2400, -2330), (-1600, -2290)]
    counts, _, _ = read([*brick_bond(np.random.default_rng(0), 20), *town, bridge])
    assert counts == {1: 10 + 2, 3: 68 + 24, 4: 36}


def test_a_few_short_dead_ends_are_no_rule():
    counts, _, notes = read([*brick_bond(), *([(x, 0), (x, -15)] for x in (100, 200, 300, 400))])
    assert counts == {1: 14, 3: 64, 4: 4} and "stubs_trimmed" not in notes
