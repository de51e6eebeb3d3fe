from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from grakel import Graph
from grakel.kernels import ShortestPath, VertexHistogram, WeisfeilerLehman
from made_up import town
from scipy import sparse

from streetdiff.models import kernels


@pytest.fixture
def tiles():
    return town("Closed", 20, spacing=200, dead_ends=0.6).tiles[8:14]


def adjacencies(tiles):
    return [
        nx.to_numpy_array(nx.Graph(tiles[row : row + 1].ends.tolist())) for row in range(len(tiles))
    ]


def gram(features):
    columns = np.unique(features.indices, return_inverse=True)[1]
    packed = sparse.csr_array((features.data, columns, features.indptr))
    return (packed @ packed.T).toarray()


def grakel_graphs(tiles):
    return [
        Graph(matrix, node_labels=dict.fromkeys(range(len(matrix)), 0))
        for matrix in adjacencies(tiles)
    ]


def test_wl_is_grakels(tiles):
    expected = WeisfeilerLehman(n_iter=5, base_graph_kernel=VertexHistogram).fit_transform(
        grakel_graphs(tiles)
    )
    assert np.array_equal(gram(kernels.wl_histograms(tiles)), expected)


def test_sp_is_grakels(tiles):
    expected = ShortestPath(with_labels=False).fit_transform(grakel_graphs(tiles))
    assert np.array_equal(gram(kernels.hop_histograms(tiles)), expected)


def test_rw_sums_the_walks_of_the_product_graph(tiles):
    features, matrices = kernels.walk_counts(tiles), adjacencies(tiles)
    for a, b in ((0, 0), (0, 1), (2, 5)):
        product = np.kron(matrices[a], matrices[b])
        every_walk = np.linalg.solve(
            np.eye(len(product)) - kernels.WALK_DECAY * product, np.ones(len(product))
        )
        assert features[a] @ features[b] == pytest.approx(every_walk.sum(), rel=1e-8)


@pytest.mark.parametrize("seed", range(5))
def test_wl_ignores_the_numbering_of_nodes(tiles, seed):
    tile = tiles[seed : seed + 1]
    renumbered = replace(
        tile, ends=np.random.default_rng(seed).permutation(len(tile.xy))[tile.ends[::-1]]
    )
    one, other = map(kernels.wl_histograms, (tile, renumbered))
    assert np.array_equal(one.indices, other.indices) and np.array_equal(one.data, other.data)
