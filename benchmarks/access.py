"""The time of reach and detour, against preparing the city and against peers. Uses ../shared/data.

`peers` needs pandana and cityseer, which are no dependencies.
"""

import time
from dataclasses import replace
from functools import cache

import networkx as nx
import numpy as np
import pandas as pd
from common import SHARED, cold_cache, run_chosen, timed

import streetdiff as sd
from streetdiff.cities.city import cleaned_network
from streetdiff.geometry.earth import Plane
from streetdiff.network.access import WALK_M, Walks

TOKYO = SHARED / "data/great-cities/tokyo.parquet"


@cache
def tokyo():
    return cleaned_network(sd.load(TOKYO))


def all_of(network):
    return Walks(network).access(np.arange(len(network.junctions)))


def against_preparing():
    sd.load("sample:liege")  # so that neither pays for imports
    for path in (TOKYO, TOKYO.with_stem("cairo"), SHARED / "data/cities/memphis.parquet"):
        with cold_cache():
            preparing, city = timed(sd.load, path, jobs=1)
            walking, access = timed(sd.access, city, jobs=1)
        print(f"{city.label}, {len(access):,} junctions: {walking / preparing:.2f} of preparing it")


def growth():
    """Copies of Tokyo side by side, so that only the size differs."""
    paths, seconds = tokyo().paths, []
    for copies in (1, 2, 4, 8):
        moved = [replace(paths, points=np.add(paths.points, (n, 0))) for n in range(copies)]
        seconds.append(timed(all_of, sd.Network.of_streets(paths.join(moved)))[0])
        print(f"{copies} times the junctions: {seconds[-1] / seconds[0]:.2f} times as long")


def processor_time(function):
    start = time.process_time()
    outcome = function()
    return time.process_time() - start, outcome


def peers():
    """They give less: a sum over the junctions within the walk, and no detour."""
    import pandana
    from cityseer.metrics.networks import centrality_shortest
    from cityseer.tools import graphs, io

    network = tokyo()
    x, y = Plane(network.junctions).to_metres(network.junctions).T
    u, v = network.ends.T
    ours, access = processor_time(lambda: all_of(network))

    def with_pandana():
        lengths = pd.DataFrame({"m": network.length_m})
        net = pandana.Network(*map(pd.Series, (x, y, u, v)), lengths)
        halves_km = np.bincount(network.ends.ravel(), network.length_m.repeat(2) / 2000)
        net.set(pd.Series(range(len(x))), pd.Series(halves_km))
        return net.aggregate(WALK_M, type="sum", decay="flat")

    seconds, reach_km = processor_time(with_pandana)
    gap = np.median(np.abs(reach_km / access.reach_km - 1))
    print(f"pandana takes {seconds / ours:.2f} times as long, and is typically {gap:.1%} off")

    graph = nx.MultiGraph(crs=32654)
    graph.add_nodes_from((str(n), {"x": x[n], "y": y[n]}) for n in range(len(x)))
    graph.add_edges_from(network.ends.astype(str).tolist())
    building, (nodes, _, structure) = processor_time(
        lambda: io.network_structure_from_nx(graphs.nx_simple_geoms(graph))
    )
    searching, _ = processor_time(
        lambda: centrality_shortest(
            structure,
            nodes,
            [WALK_M],
            closeness={"density": "1"},
            betweenness={},
            cycles=False,
            postprocess={},
        )
    )
    print(
        f"cityseer's search takes {searching / ours:.2f} times as long, and with the building of "
        f"its network {(building + searching) / ours:.1f}"
    )


if __name__ == "__main__":
    run_chosen(against_preparing, growth, peers)
