from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up import grid_lines, placed, town

import streetdiff as sd
from streetdiff.descriptions.arms import Arms
from streetdiff.descriptions.description import SHAPE
from streetdiff.descriptions.encoder import ENCODED, WEIGHTS_FILE, Weights
from streetdiff.descriptions.shape import Shape


def tiles():
    return town("Closed", 20, spacing=200, dead_ends=0.6).tiles


@given(st.floats(0, 6.3), st.sampled_from([1, -1]))
def test_the_outputs_ignore_rotation_and_mirroring(angle, mirror):
    some = tiles()[10:13]
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]) * [1, mirror]
    turned = ENCODED.of_tiles(replace(some, xy=some.xy @ turn))
    assert turned == pytest.approx(ENCODED.of_tiles(some), abs=1e-3)


def test_an_arm_knows_the_block_on_each_side():
    """A square of 110 m, whose log scale is 0. Along its south side, the block is on the left."""
    corners = 110.0 * np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    shape = Shape(corners, np.array([(0, 1), (1, 2), (2, 3), (0, 3)]), np.full(4, 2), np.ones(4))
    arms, eastwards = Arms.of(shape), 0
    assert shape.arm_heading[eastwards] == 0
    assert arms.left[eastwards] == pytest.approx([0, 1, 0, 0, 3 * np.pi / 4, 0], abs=1e-5)
    assert arms.right[eastwards] == pytest.approx([0, -1, 0, 2 * np.log(420 / 130), 0, 0], abs=1e-5)


def test_numpy_gives_what_pytorch_trains(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "scripts")
    import torch
    from encoder_training import Encoder

    torch.manual_seed(0)
    network, arms = Encoder(), Arms.of(Shape.of_tiles(tiles()))
    assert len(arms.inputs) > 2048  # so that they are taken in parts
    expected = network(torch.from_numpy(arms.inputs), torch.from_numpy(arms.neighbours))
    assert np.allclose(Weights(**network.weights()).outputs(arms), expected.detach(), atol=1e-5)
    with np.load(WEIGHTS_FILE) as packaged:
        for name, weights in network.weights().items():
            assert packaged[name].shape[1:] == weights.shape


def test_the_scale_holds_the_present_one_of_the_shape():
    """It must be learned again after that one is."""
    described, columns = ENCODED.of_tiles(tiles()), len(SHAPE.columns)
    own = SHAPE.distance_points(described[:, :columns])
    assert ENCODED.distance_points(described)[:, :columns] == pytest.approx(own, abs=1e-5)


def test_it_changes_neither_the_other_models_rates_nor_the_distance():
    cities = [town("Fine", 10), town("Closed", 20, spacing=160, dead_ends=0.3)]
    alone = sd.compare(cities).rates
    both = sd.compare(cities, model=["pretrained", "morphology"]).rates.set_index("model")
    columns = ["rate", "low", "high", "distance", "yardstick_a"]
    assert both.loc["morphology", columns].tolist() == alone.loc[0, columns].tolist()
    assert both["distance"].nunique() == 1 and both.loc["pretrained", "rate"] > 0.9


def test_it_uses_attributes():
    lines = grid_lines()
    cities = {
        label: placed(lines if lon == 10 else grid_lines(seed=1), lon, traffic=[cars] * len(lines))
        for label, lon, cars in (("Quiet", 10, 100), ("Busy", 20, 1000))
    }
    plain, told = (sd.compare(cities, model="pretrained", attribute=a) for a in (None, "traffic"))
    assert plain.rates["rate"][0] < 0.7 and told.rates["rate"][0] > 0.95


def test_an_entry_without_streets_is_not_rated_by_its_stored_figures(server):
    with pytest.raises(sd.StreetdiffError):
        sd.compare(["atlas:zurich", "atlas:dubai"], model="pretrained")
    assert server.requests
