"""From an extract to tiles, against OSMnx and pyrosm. Each side runs in a process of its own."""

import sys
from functools import cache
from importlib.util import find_spec

import osmium
import pandas as pd
from common import SHARED, cold_cache, measured, run_chosen

from streetdiff.sources.tags.filters import EXCLUSIONS, wanted

PORTO = SHARED / "data/files/osm/porto.osm.pbf"
# Both report the time after their imports, which are the same for one city or a hundred.
OURS = """
import sys, time, streetdiff.api as sd
start = time.perf_counter()
options = {"osm": sys.argv[3], "area": "square"} if sys.argv[3:] else {}
tiles = sd.load(sys.argv[2], **options).tiles
open(sys.argv[1], "w").write(f"{time.perf_counter() - start} {len(tiles)}")
"""
THEIRS = """
import sys, time, collections, networkx as nx, osmnx as ox
start = time.perf_counter()
graph = ox.project_graph(ox.graph_from_xml(sys.argv[2], retain_all=True))
cells = collections.defaultdict(list)
for node, data in graph.nodes(data=True):
    cells[data["x"] // 1000, data["y"] // 1000].append(node)
parts = (nx.Graph(graph.subgraph(nodes)) for nodes in cells.values())
largest = (part.subgraph(max(nx.connected_components(part), key=len)) for part in parts)
tiles = [tile for tile in largest if tile.number_of_edges() >= 10]
open(sys.argv[1], "w").write(f"{time.perf_counter() - start} {len(tiles)}")
"""
# The same job as OSMnx's takes pyrosm a graph. Its tables of segments are the least that it can do.
PYROSM_TABLES = """
import sys, time, pyrosm
start = time.perf_counter()
nodes, edges = pyrosm.OSM(sys.argv[2]).get_network("driving", nodes=True)
open(sys.argv[1], "w").write(f"{time.perf_counter() - start} 0")
"""
PYROSM_TILES = THEIRS.replace("osmnx as ox", "osmnx as ox, pyrosm").replace(
    "ox.graph_from_xml(sys.argv[2], retain_all=True)",
    """(osm := pyrosm.OSM(sys.argv[2])).to_graph(
    *osm.get_network("driving", nodes=True), graph_type="networkx", retain_all=True,
    simplify_kwargs={"edge_attrs_differ": None}, progress=False
)""",
)


@cache
def porto_streets():
    ways = [
        (w.id, [n.ref for n in w.nodes], dict(w.tags))
        for w in osmium.FileProcessor(PORTO, osmium.osm.WAY)
    ]
    tags = (
        pd.DataFrame([way[2] for way in ways], columns=list(EXCLUSIONS["drive"]), dtype=object)
        .fillna("")
        .astype(str)
    )
    ways = [way for way, keep in zip(ways, wanted(tags.__getitem__, "drive"), strict=True) if keep]
    used = {node for way in ways for node in way[1]}
    return [
        (n.id, n.lon, n.lat) for n in osmium.FileProcessor(PORTO, osmium.osm.NODE) if n.id in used
    ], ways


def write_copies(path, count):
    """Porto's drivable streets, repeated side by side."""
    nodes, ways = porto_streets()
    with osmium.SimpleWriter(path) as writer:
        for copy in range(count):
            north, east = divmod(copy, 5)
            for node, lon, lat in nodes:
                writer.add_node(
                    osmium.osm.mutable.Node(
                        id=node + (copy << 34), location=(lon + 0.9 * east, lat + 0.7 * north)
                    )
                )
        for copy in range(count):
            for way, refs, tags in ways:
                writer.add_way(
                    osmium.osm.mutable.Way(
                        id=way + (copy << 34), nodes=[n + (copy << 34) for n in refs], tags=tags
                    )
                )
    return path


def run(name, script, *arguments):
    with cold_cache() as folder:
        whole_s, peak_mb = measured(sys.executable, "-c", script, folder / "answer", *arguments)
        seconds, tiles = map(float, (folder / "answer").read_text().split())
    print(
        f"{name}: {seconds:.1f} s ({whole_s:.1f} with imports), "
        f"{peak_mb:.0f} MB, {tiles:.0f} tiles",
        flush=True,
    )
    return seconds, peak_mb


def against(name, script, suffix):
    """Both sides read the same file, which has Porto's drivable streets and nothing else."""
    with cold_cache() as folder:
        path = write_copies(folder / f"porto{suffix}", 1)
        their_s, their_mb = run(name, script, path)
        own_s, own_mb = run(f"streetdiff, from {suffix}", OURS, path)
    print(f"{their_s / own_s:.1f} times as fast, in {own_mb / their_mb:.2f} of the memory")


def against_osmnx():
    against("OSMnx", THEIRS, ".osm")


def against_pyrosm():
    if not find_spec("pyrosm"):
        print("Skipped. Run: pip install pyrosm")
        return
    against("pyrosm, to tables of segments", PYROSM_TABLES, ".osm.pbf")
    against("pyrosm, to a graph and tiles", PYROSM_TILES, ".osm.pbf")


def growth():
    with cold_cache() as folder:
        files = {count: write_copies(folder / f"{count}.osm.pbf", count) for count in (1, 10, 50)}
        one, ten = (run(f"{count} Portos whole", OURS, files[count])[0] for count in (1, 10))
        alone, among = (
            run(f"Porto cut from {count}", OURS, "41.15,-8.61", files[count])[1]
            for count in (1, 50)
        )
    print(
        f"ten times the streets: {ten / one:.1f} times the time; 50 times the extract: "
        f"{among / alone:.2f} times the memory"
    )


if __name__ == "__main__":
    run_chosen(against_osmnx, against_pyrosm, growth)
