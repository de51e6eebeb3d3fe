"""Reach and detour, against NetworkX and by derivation."""

import networkx as nx
import numpy as np
import pytest
from made_up import grid_lines, placed

import streetdiff as sd
from streetdiff.geometry.earth import great_circle_m
from streetdiff.network.access import Walks, motorways


def as_drawn(lines, **columns):
    return sd.load(placed(lines, **columns), clean="none", all_tiles=True).network


def by_networkx(network, junction):
    graph = nx.MultiGraph()
    graph.add_weighted_edges_from(zip(*network.ends.T.tolist(), network.length_m, strict=True))
    route_m = nx.single_source_dijkstra_path_length(graph, junction)
    left_m = {node: max(800 - route_m.get(node, np.inf), 0) for node in graph}
    reach_m = sum(min(left_m[u] + left_m[v], m) for u, v, m in graph.edges(data="weight"))
    straight_m = great_circle_m(network.junctions, network.junctions[junction])
    ring = np.flatnonzero((straight_m >= 200) & (straight_m <= 400))
    detours = sorted(route_m.get(node, np.inf) / straight_m[node] for node in ring)
    return reach_m / 1000, min(detours[len(detours) // 2], 5) if detours else np.nan


@pytest.mark.parametrize("seed", range(3))
def test_access_is_what_networkx_gives(seed):
    """With streets missing at random, a loop, and a second street between two junctions."""
    rng, lines = np.random.default_rng(seed), grid_lines(km=2.4, spacing=130, seed=seed)
    start, end = np.array(lines[180].coords)
    extra = [
        [start, start + 40, np.add(start, (0, 50)), start],
        [start, (start + end) / 2 - 35, end],
    ]
    network = as_drawn([*lines[rng.random(len(lines)) < 0.62], lines[180], *extra])
    origins = rng.permutation(len(network.junctions))[:60]
    origins[0] = network.ends[np.equal(*network.ends.T)][0, 0]
    access = Walks(network).access(origins)
    expected = np.array([by_networkx(network, int(origin)) for origin in origins])
    assert access.reach_km == pytest.approx(expected[:, 0], rel=1e-6)
    assert access.detour == pytest.approx(expected[:, 1], rel=1e-6, nan_ok=True)
    assert (access.detour > 2).any() and (access.detour < 2).any()  # both searches were needed


def test_a_real_city_has_networkxs_reach():
    city = sd.load("sample:bucaramanga", clean="none")
    network = city.networks.cleaned()
    origins = np.arange(0, len(network.junctions), 900)
    expected = [by_networkx(network, int(origin))[0] for origin in origins]
    assert Walks(network).access(origins).reach_km == pytest.approx(expected, rel=1e-6)


def test_in_a_grid_a_walk_covers_a_diamond():
    """Of 2 × 800² m², with 20 km of street to the km²."""
    access = sd.access(placed(grid_lines(km=3, spacing=100, jitter=0)))
    middle = access.iloc[
        [great_circle_m(access.get_coordinates().to_numpy(), np.array([10, 45])).argmin()]
    ]
    assert middle["reach_km"].item() == pytest.approx(2 * 0.8**2 * 20, rel=0.005)
    assert 1 < middle["detour"].item() < 2**0.5


def test_nobody_walks_along_a_motorway_but_along_the_road_under_it():
    lines = list(grid_lines(km=3, spacing=200, jitter=0))
    diagonal = [[(x, x), (x + 200, x + 200)] for x in range(-1500, 1500, 200)]
    above = [[(-1300, 100), (-1250, 108), (1250, 108), (1300, 100)]]
    plain = sd.access(placed(lines, highway=["residential"] * len(lines)))["reach_km"]
    for roads in (diagonal, above):
        classes = ["residential"] * len(lines) + ["motorway"] * len(roads)
        reach = sd.access(placed(lines + roads, highway=classes))["reach_km"]
        assert reach.mean() == pytest.approx(plain.mean(), rel=0.01)
    assert sd.access(placed(lines + diagonal))["reach_km"].mean() > 1.05 * plain.mean()


def test_a_motorway_that_stands_for_a_road_too_is_walked():
    roads = [[(0, 0), (900, 0)], [(0, 500), (900, 500)]]
    merged = as_drawn(roads, highway=["motorway"] * 2)
    mapped = as_drawn([*roads, [(0, 12), (900, 12)]], highway=["motorway", "motorway", "primary"])
    is_northern = merged.junctions[merged.ends[:, 0], 1] > 45.002
    assert motorways(merged).all() and (motorways(merged, mapped) == is_northern).all()
