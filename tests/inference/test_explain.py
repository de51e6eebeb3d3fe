"""Cities that differ in one known way."""

import numpy as np
import pytest
import shapely
from made_up import grid_lines, placed, three_towns, town

import streetdiff as sd
from streetdiff.report.explorer import verdict_maps
from streetdiff.report.pairs import page_pairs
from streetdiff.studies.questions import findings


def test_block_size_is_named():
    best = sd.compare(three_towns()).explain("Fine", "Coarse").head(3).set_index("property")
    assert set(best.index[:2]) == {"block_size_ha", "street_length_m"}
    sizes = best.loc["block_size_ha", ["median_a", "median_b"]].tolist()
    assert sizes == pytest.approx([1.6**2, 2.3**2], rel=0.03)


def test_dead_ends_are_named():
    result = sd.compare(
        [town("Open", 10, spacing=200), town("Closed", 20, spacing=200, dead_ends=0.6)]
    )
    reasons = result.explain("Closed", "Open")
    # A street that stops halfway makes a dead end, and takes an arm from a crossroads.
    assert {"dead_ends", "crossroads"} <= set(reasons["property"][reasons["evidence"] > 0.95])
    assert (
        "can be told apart" in findings(result)[0] and "plainest difference" in findings(result)[1]
    )


def test_alike_cities_get_no_reason():
    result = sd.compare(three_towns()[:2])
    assert (
        "No difference was found" in findings(result)[0] and "plainest" not in findings(result)[0]
    )


def test_the_map_marks_the_one_quarter_that_differs():
    plain, closed = grid_lines(km=12, seed=1), grid_lines(km=12, seed=1, dead_ends=0.6)
    in_quarter = shapely.within(plain, shapely.box(0, 0, 1e4, 1e4))
    result = sd.compare(
        {
            "a": placed(np.where(in_quarter, closed, plain)),
            "b": placed(grid_lines(km=12, seed=2), 20),
        }
    )
    tiles = result.rows_of("tiles", "a")
    quarter = ((tiles["west"] > 10) & (tiles["south"] > 45)).to_numpy()
    shades = np.asarray(verdict_maps(result, "a", "b", "morphology")[0].maps[0].shades[0].values)
    assert (shades[quarter] > 0).all() and shades[quarter].mean() > shades[~quarter].mean() + 0.5


def test_above_30_cities_the_page_holds_chosen_pairs():
    rng = np.random.default_rng(0)
    cities = {f"C{n}": town("Fine", 10).take(rng.permutation(36)[:15]) for n in range(31)}
    result = sd.compare(cities)
    absent = next(
        pair for pair in (("C0", f"C{n}") for n in range(1, 31)) if pair not in page_pairs(result)
    )
    assert len(page_pairs(result)) == 10
    assert page_pairs(result.with_pair(*absent[::-1]))[0] == absent
