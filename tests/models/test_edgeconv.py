"""With the same weights, our EdgeCNN is PyTorch Geometric's."""

import numpy as np
import pytest
import torch
import torch_geometric
from made_up import town

from streetdiff.models.gnn import edgeconv
from streetdiff.models.gnn.batches import Packed
from streetdiff.models.gnn.stack import Stack
from streetdiff.settings import Learning


def both_networks():
    torch.manual_seed(0)
    theirs = torch_geometric.nn.EdgeCNN(2, 48, 3, 30, dropout=0.1).eval()
    ours = Stack("edgecnn", Learning(width=48), 2).eval()
    ours.load_state_dict(dict(zip(ours.state_dict(), theirs.state_dict().values(), strict=True)))
    return ours, theirs


def outputs_and_gradients(network, *inputs):
    outputs = network(*inputs)
    (outputs * torch.linspace(-1, 2, 30)).sum().backward()
    return [outputs.detach(), *(weights.grad for weights in network.parameters())]


@pytest.mark.parametrize(
    ("path", "dtype", "error"),
    [
        ("default", torch.float32, 1e-4),
        ("portable", torch.float32, 1e-4),
        ("default", torch.bfloat16, 0.1),
    ],
)
def test_outputs_and_gradients(path, dtype, error, monkeypatch):
    if path == "portable":  # what a GPU runs
        monkeypatch.setattr(edgeconv.FusedMessages, "apply", edgeconv.portable_messages)
    tiles, rows = town("Closed", 20, spacing=200, dead_ends=0.6).tiles, np.array([9, 2, 17])
    ours, theirs = both_networks()
    ours.dtype = dtype
    data = torch_geometric.data.Batch.from_data_list(tiles[rows].to_pyg())
    found = outputs_and_gradients(
        ours, Packed(tiles, "coordinates", torch.device("cpu")).batch(rows)
    )
    for own, expected in zip(
        found, outputs_and_gradients(theirs, data.x, data.edge_index), strict=True
    ):
        assert (own - expected).norm() <= error * expected.norm()


def test_dropout_keeps_the_mean_and_drops_a_tenth():
    dropped = Stack("edgecnn", Learning(), 2).train()._drop(torch.ones(2000, 128))
    assert (dropped == 0).float().mean() == pytest.approx(0.1, abs=0.005)
    assert dropped.mean() == pytest.approx(1, abs=0.01)
