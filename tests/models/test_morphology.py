from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up import grid_city, town

import streetdiff as sd
from streetdiff.descriptions.description import SHAPE
from streetdiff.models.morphology import Morphology


@given(st.floats(0, 6.3), st.sampled_from([1, -1]))
def test_the_description_ignores_rotation_and_mirroring(angle, mirror):
    tiles = town("Closed", 20, spacing=200, dead_ends=0.6).tiles[10:16]
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]) * [1, mirror]
    assert SHAPE.of_tiles(replace(tiles, xy=tiles.xy @ turn)) == pytest.approx(
        SHAPE.of_tiles(tiles), abs=1e-3
    )


def test_properties_of_a_plain_grid():
    tile = sd.load(grid_city(km=4, spacing=100, jitter=0), size=2).table.iloc[0]
    assert tile["block_size_ha"] == pytest.approx(1, abs=0.01)
    assert tile["street_length_m"] == pytest.approx(100, abs=0.5)
    assert tile[["crossroads", "right_angles", "grid_alignment"]].tolist() == pytest.approx(
        [1, 1, 1]
    )
    assert tile[["dead_ends", "long_blocks"]].tolist() == [0, 0]


def test_an_unused_window_has_no_margin_and_changes_no_other():
    rng = np.random.default_rng(0)
    mean = SHAPE.scale.mean
    windows = (mean + rng.normal(0, 0.05, (40, 2, len(mean)))).astype(np.float32)
    labels, blocks = np.arange(40) // 20, np.arange(40) // 4
    windows[3, 1] = np.nan
    margins = Morphology().held_out(windows, labels, blocks)
    assert np.argwhere(np.isnan(margins)).tolist() == [[3, 1]]
    rest = np.arange(40) != 3
    alone = Morphology().held_out(windows[rest, 1:], labels[rest], blocks[rest])
    assert margins[rest, 1:] == pytest.approx(alone, abs=1e-3)
