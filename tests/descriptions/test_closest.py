"""Closest places against brute force, and their names."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from streetdiff.descriptions import closest
from streetdiff.descriptions.properties import PROPERTIES
from streetdiff.inference.explain import explain_values
from streetdiff.sources.places.nearest import place_names
from streetdiff.sources.places.search import find_place


def test_batches_find_what_one_search_would(monkeypatch):
    monkeypatch.setattr(closest, "_MOST_DISTANCES", 100)
    points, queries = np.split(np.random.default_rng(0).normal(size=(120, 5)), [100])
    table = pd.DataFrame({"entry": range(100), "west": 1, "south": 1, "east": 2, "north": 2})
    places = closest.Places(table, points)
    batch = np.searchsorted([2, 2, 40], range(100), side="right")  # one is small, and one empty
    found = closest.closest(queries, (places.take(batch == n) for n in range(4)), 3)
    assert found["entry"].tolist() == cdist(queries, points).argsort()[:, :3].ravel().tolist()


def test_a_point_is_named_after_the_nearest_place():
    centre = find_place("Adrar, DZ").point
    points = centre + np.array([[0, 0], [0, 0.018], [-0.0144, -0.0127]])
    assert place_names(points).tolist() == [
        "Adrar",
        "2 km north of Adrar",
        "2 km south-west of Adrar",
    ]


def test_a_reason_never_sets_a_number_against_itself():
    def text(a, b):
        values = [np.full((8, len(PROPERTIES)), share) for share in (a, b)]
        reasons = explain_values(values, [np.arange(8)] * 2, ("A", "B"), None)
        return reasons.set_index("property")["text"]["right_angles"]

    assert text(0.2, 0.3) == "right angles: 20% of corners in A against 30% in B"
    assert text(0.198, 0.203) == "right angles: 19.8% of corners in A against 20.3% in B"
    assert text(0.2, 0.2) == "right angles: 20% of corners in the median tile of both A and B"
