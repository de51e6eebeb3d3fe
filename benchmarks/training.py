"""Models' speed, as ratios to references in the same run. Run it on an otherwise idle machine."""

from itertools import combinations
from unittest.mock import patch

import numpy as np
import pandas as pd
from common import PAPER20, SAMPLE_CITIES, cold_cache, run_chosen, timed, write_cities
from joblib import Parallel, delayed
from sklearn.model_selection import GridSearchCV, StratifiedKFold, StratifiedShuffleSplit
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

import streetdiff as sd
from streetdiff.models import svm
from streetdiff.models.kernels import WALK_DECAY, Kernel
from streetdiff.models.neural import Neural
from streetdiff.settings import Learning

EPOCHS = 20
BATCH = 8  # as edgecnn's own, for a pair of this size
COSTS = [0.001, 0.01, 0.1, 1, 10, 100, 1000]


def labelled(a, b):
    return sd.Tiles.join([a, b]), np.repeat([0, 1], [len(a), len(b)])


def held_fifth(labels):
    return np.random.default_rng(0).permutation(len(labels)) < len(labels) // 5


def pyg_recipe(tiles, labels, batch_size):
    """In PyTorch Geometric alone: seconds of training, and held-out accuracy."""
    import torch
    from torch_geometric.loader import DataLoader
    from torch_geometric.nn import EdgeCNN, global_mean_pool

    torch.set_num_threads(1)
    torch.manual_seed(0)
    graphs, network = tiles.to_pyg(), EdgeCNN(2, 128, 3, 30, dropout=0.1)
    optimiser = torch.optim.Adam(network.parameters(), 0.001, weight_decay=5e-4)
    for graph, label in zip(graphs, labels, strict=True):
        graph.y = torch.tensor([label])
    held = held_fifth(labels)
    train, test = ([graphs[row] for row in np.flatnonzero(rows)] for rows in (~held, held))

    def output(batch):
        if batch.batch is None:
            return network(batch.x, batch.edge_index).mean(dim=0, keepdim=True)
        return global_mean_pool(network(batch.x, batch.edge_index), batch.batch)

    def batches():
        if batch_size == 1:  # a loader would only slow the plain recipe
            return (train[row] for row in torch.randperm(len(train)))
        return DataLoader(train, batch_size, shuffle=True)

    def fit():
        for _ in range(EPOCHS):
            for batch in batches():
                optimiser.zero_grad()
                torch.nn.functional.cross_entropy(output(batch), batch.y).backward()
                optimiser.step()

    seconds, _ = timed(fit)
    network.eval()
    return seconds, np.mean([output(graph).argmax() == graph.y[0] for graph in test])


def own_recipe(tiles, labels, precision):
    model, held = Neural("edgecnn", Learning(precision=precision)), held_fifth(labels)
    model.fit(tiles[::40], labels[::40], 0)  # compiles the kernels
    seconds, fitted = timed(model.fit, tiles[~held], labels[~held], 0)
    return seconds, np.mean(fitted.score(tiles[held]).argmax(axis=1) == labels[held])


def loaded_cities(count):
    with cold_cache() as folder:
        return [sd.load(path) for path in write_cities(folder, count)]


def recipes(cities):
    """Seconds of the plain recipe for a pair. Two pairs at a time, so that both cores are busy."""
    pairs = [labelled(cities[at].tiles, cities[at + 1].tiles) for at in (0, 2)]
    steps = EPOCHS * np.mean([(~held_fifth(labels)).sum() for _, labels in pairs])
    found = {}
    for name, recipe, setting in (
        ("plain", pyg_recipe, 1),
        ("batched PyTorch Geometric", pyg_recipe, BATCH),
        ("edgecnn in bfloat16", own_recipe, "bfloat16"),
        ("edgecnn", own_recipe, "auto"),
    ):
        runs = Parallel(2, max_nbytes=None)(delayed(recipe)(*pair, setting) for pair in pairs)
        found[name], right = np.mean(runs, axis=0)
        print(
            f"{name}: {found[name]:.1f} s a pair, {1000 * found[name] / steps:.2f} ms a tile, "
            f"accuracy {right:.2f}, {found['plain'] / found[name]:.1f} times the plain recipe",
            flush=True,
        )
    return found["plain"]


def morphology_against(plain_s):
    """Another method, not the same one made faster. Both sides need the files cut into tiles."""
    with cold_cache() as folder:
        files = write_cities(folder, 4)
        sd.compare(files[2:], jobs=1)  # loads the libraries
        whole_s, result = timed(sd.compare, files[:2], jobs=1)
    prepare_s, fit_s = (result.run["timings"][step] for step in ("prepare", "train"))
    print(
        f"morphology, the fits of a pair and its yardsticks: {1000 * fit_s:.0f} ms, "
        f"{plain_s / fit_s:,.0f} times; from two files to the result: {whole_s:.2f} s "
        f"against {plain_s + prepare_s:.1f} s, {(plain_s + prepare_s) / whole_s:.0f} times",
        flush=True,
    )


def pair():
    morphology_against(recipes(loaded_cities(4)))


def study():
    cities = loaded_cities(30)
    plain_s = recipes(cities)
    morphology_against(plain_s)
    with cold_cache():
        study_s, _ = timed(sd.compare, cities, model="edgecnn", jobs=2)
    plain_study_s = plain_s * len(list(combinations(cities, 2))) / 2
    print(
        f"30 cities: {study_s:.0f} s against {plain_study_s:,.0f} s, "
        f"{plain_study_s / study_s:.1f} times"
    )


def grakel_graphs(tiles):
    from grakel import Graph

    graphs = []
    for tile in (tiles[row : row + 1] for row in range(len(tiles))):
        matrix = np.zeros((len(tile.xy),) * 2)
        matrix[tuple(tile.ends.T)] = 1
        graphs.append(Graph(matrix + matrix.T, node_labels=dict.fromkeys(range(len(matrix)), 0)))
    return graphs


def five_folds(labels):
    return StratifiedKFold(5, shuffle=True, random_state=0).split(labels, labels)


def classify_by_gram(gram, labels):
    quarter = StratifiedShuffleSplit(1, test_size=0.25, random_state=0)
    search = GridSearchCV(SVC(kernel="precomputed"), {"C": COSTS}, cv=quarter)
    for train, test in five_folds(labels):
        search.fit(gram[np.ix_(train, train)], labels[train]).predict(gram[np.ix_(test, train)])


def classify_by_features(model, features, labels):
    for train, test in five_folds(labels):
        model.fit(features[train], labels[train], 0).score(features[test])


def best_of_three(function):
    return min((timed(function) for _ in range(3)), key=lambda run: run[0])


def kernel_against(name, reference, tiles, labels):
    """`wl` is held to one round, as GraKeL's is to one kernel."""
    model = Kernel(name, rounds=5 if name == "wl" else None)
    own_s, features = best_of_three(lambda: model.encode(tiles))
    # GraKeL's graphs remember what they have computed, so each run gets new ones.
    their_s, gram = min(
        (timed(reference.fit_transform, grakel_graphs(tiles)) for _ in range(3)),
        key=lambda run: run[0],
    )
    own_fit_s, _ = best_of_three(lambda: classify_by_features(model, features, labels))
    their_fit_s, _ = best_of_three(lambda: classify_by_gram(gram, labels))
    own_all_s, their_all_s = own_s + own_fit_s, their_s + their_fit_s
    print(
        f"{name}, {len(tiles)} tiles: {1000 * own_s:.1f} ms against {their_s:.2f} s, "
        f"{their_s / own_s:,.0f} times; with five folds of the classifier {own_all_s:.2f} s "
        f"against {their_all_s:.2f} s, {their_all_s / own_all_s:.1f} times",
        flush=True,
    )


def kernels():
    from grakel.kernels import RandomWalk, ShortestPath, WeisfeilerLehman

    pair = labelled(*(sd.load(SAMPLE_CITIES[at]).tiles for at in (1, 2)))
    with threadpool_limits(1):
        kernel_against("wl", WeisfeilerLehman(n_iter=5, normalize=True), *pair)
        kernel_against("sp", ShortestPath(with_labels=False, normalize=True), *pair)
        few = (part[::3] for part in pair)  # GraKeL's walks take time by the square of the tiles
        kernel_against("rw", RandomWalk(lamda=WALK_DECAY, normalize=True), *few)


def solver():
    """Under the paper's protocol, against scikit-learn's `LinearSVC` for every machine."""
    table = pd.read_csv(PAPER20).iloc[::4]
    table["source"] = [PAPER20.parent / source for source in table["source"]]
    saved = sd.describe(table, protocol="paper")
    for model in ("wl", "sp", "rw"):
        runs = []
        for most_dense in (svm._MOST_DENSE, 0):
            with cold_cache(), patch.object(svm, "_MOST_DENSE", most_dense):
                runs.append(sd.compare(saved, model=model, jobs=1))
        own_s, their_s = (run.run["timings"]["train"] for run in runs)
        gaps = (runs[0].rates["rate"] - runs[1].rates["rate"]).abs()
        print(
            f"{model}, {len(gaps)} pairs and their yardsticks: {own_s:.1f} s against {their_s:.1f} "
            f"s, {their_s / own_s:.1f} times; rates differ by at most {gaps.max():.4f}",
            flush=True,
        )


if __name__ == "__main__":
    run_chosen(kernels, solver, pair, study)
