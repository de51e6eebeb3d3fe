"""Speed, as ratios to a reference in the same run. Run it on an otherwise idle machine."""

import sys
from itertools import combinations

import numpy as np
from common import SAMPLE_CITIES, cold_cache, measured, run_chosen, timed, windows
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

import streetdiff as sd
from streetdiff.encoders import feature_maps
from streetdiff.evaluation.pairs import Trial, score_pairs
from streetdiff.evaluation.sides import Side
from streetdiff.models.morphology import Morphology
from streetdiff.models.neural import Neural
from streetdiff.settings import Evaluation, Execution

EPOCHS = 20


def split_pair(a, b):
    tiles = sd.Tiles.join([a.tiles, b.tiles])
    labels = np.repeat([0, 1], [len(a.tiles), len(b.tiles)])
    return tiles, labels, np.random.default_rng(0).permutation(len(labels)) < len(labels) // 5


def plain_recipe(tiles, labels, held):
    """The paper's way, in PyTorch Geometric alone: seconds of training, and held-out accuracy."""
    import torch
    from torch_geometric.nn import EdgeCNN

    torch.set_num_threads(1)
    torch.manual_seed(0)
    graphs, network = tiles.to_pyg(), EdgeCNN(2, 128, 3, 30, dropout=0.1)
    optimiser = torch.optim.Adam(network.parameters(), 0.001, weight_decay=5e-4)
    rng, targets = np.random.default_rng(0), torch.tensor(labels)

    def output(row):
        return network(graphs[row].x, graphs[row].edge_index).mean(dim=0)

    def train():
        for _ in range(EPOCHS):
            for row in rng.permutation(np.flatnonzero(~held)):
                optimiser.zero_grad()
                torch.nn.functional.cross_entropy(output(row), targets[row]).backward()
                optimiser.step()

    seconds, _ = timed(train)
    network.eval()
    return seconds, np.mean([output(row).argmax() == labels[row] for row in np.flatnonzero(held)])


def tuned_recipe(tiles, labels, held):
    Neural("edgecnn").fit(tiles[::40], labels[::40], 0)  # compiles the kernels
    seconds, fitted = timed(Neural("edgecnn").fit, tiles[~held], labels[~held], 0)
    return seconds, np.mean(fitted.score(tiles[held]).argmax(axis=1) == labels[held])


def morphology_seconds(a, b):
    """All five folds on one core, with the features cached and the fits not."""
    sides = [Side.of(a), Side.of(b)]
    trials = [Trial(Morphology(), Evaluation(seed=seed), sides, [(0, 1)]) for seed in range(21)]
    with cold_cache():
        score_pairs(trials[:1], Execution(jobs=1))
        return timed(score_pairs, trials[1:], Execution(jobs=1))[0] / 20


def training():
    """Two pairs at a time, so that each recipe is timed with both cores busy."""
    cities = list(windows(30))
    pairs = [cities[at : at + 2] for at in (0, 2)]
    splits = [split_pair(*pair) for pair in pairs]
    (plain_s, plain_right), (tuned_s, tuned_right) = (
        np.mean(Parallel(2, max_nbytes=None)(delayed(recipe)(*split) for split in splits), axis=0)
        for recipe in (plain_recipe, tuned_recipe)
    )
    steps = EPOCHS * (~splits[0][2]).sum()
    print(
        f"plain: {plain_s:.0f} s a pair, {1000 * plain_s / steps:.2f} ms a "
        f"tile, accuracy {plain_right:.2f}"
    )
    print(
        f"edgecnn: {1000 * tuned_s / steps:.2f} ms a tile, accuracy "
        f"{tuned_right:.2f}, {plain_s / tuned_s:.1f} times"
    )
    seconds = np.mean([morphology_seconds(*pair) for pair in pairs])
    print(f"morphology: {1000 * seconds:.0f} ms a pair, {plain_s / seconds:,.0f} times", flush=True)
    with cold_cache():
        study_s, _ = timed(sd.compare, cities, model="edgecnn")
    plain_study_s = plain_s * len(list(combinations(cities, 2))) / 2
    print(
        f"30 cities: {study_s:.0f} s against {plain_study_s:,.0f} s, "
        f"{plain_study_s / study_s:.1f} times"
    )


def kernels():
    from grakel import Graph, kernels

    tiles = sd.Tiles.join([sd.load(SAMPLE_CITIES[at]).tiles for at in (1, 2)])
    graphs = []
    for tile in (tiles[row : row + 1] for row in range(len(tiles))):
        matrix = np.zeros((len(tile.xy),) * 2)
        matrix[tuple(tile.ends.T)] = 1
        graphs.append(Graph(matrix + matrix.T, node_labels=dict.fromkeys(range(len(matrix)), 0)))
    few = graphs[:: len(graphs) // 40]
    for name, ours, theirs, given in (
        ("wl", feature_maps.wl_histograms, kernels.WeisfeilerLehman(n_iter=5), graphs),
        ("sp", feature_maps.hop_histograms, kernels.ShortestPath(with_labels=False), graphs),
        ("rw", feature_maps.walk_counts, kernels.RandomWalk(lamda=feature_maps.WALK_DECAY), few),
    ):
        with threadpool_limits(1):
            own_s = min(timed(ours, tiles)[0] for _ in range(3))
            their_s = timed(theirs.fit_transform, given)[0]
        print(
            f"{name}: {1000 * own_s:.0f} ms for {len(tiles)} tiles against {their_s:.2f} s for "
            f"{len(given)}, {their_s / own_s:,.0f} times"
        )


def demo():
    for _ in range(3):
        with cold_cache() as folder:
            seconds, peak_mb = measured(
                sys.executable, "-m", "streetdiff", "demo", "--quiet", "-o", folder / "out"
            )
        print(f"{seconds:.1f} s, {peak_mb:.0f} MB")


if __name__ == "__main__":
    run_chosen(demo, kernels, training)
