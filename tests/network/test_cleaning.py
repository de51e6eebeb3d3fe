import networkx as nx
import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from made_up import grid_city, grid_lines, placed, same_tiles, sample_elements, write_osm

import streetdiff as sd
from streetdiff.network.clean import clean
from streetdiff.network.simplify import simplify
from streetdiff.settings import Reading
from streetdiff.sources.formats.lines import read_lines

LATTICE = st.tuples(st.integers(0, 6), st.integers(0, 6))
SCRIBBLES = st.lists(
    st.lists(LATTICE, min_size=2, max_size=5, unique=True), min_size=1, max_size=25
)


def network_of(lines, cleaning="none", scale=1):
    frame = placed([np.array(line) * scale if isinstance(line, list) else line for line in lines])
    return clean(simplify(read_lines(frame, Reading())), cleaning)


def degrees(network):
    return sorted(network.street_count.tolist())


def test_a_t_is_a_junction_and_a_bare_crossing_is_a_bridge():
    street = [(0, 0), (200, 0)]
    assert degrees(network_of([street, [(100, 0), (100, 90)]])) == [1, 1, 1, 3]
    assert degrees(network_of([street, [(100, -90), (100, 90)]])) == [1, 1, 1, 1]
    assert degrees(
        network_of([[(0, 0), (100, 0), (200, 0)], [(100, -90), (100, 0), (100, 90)]])
    ) == [1, 1, 1, 1, 4]


def test_basic_drops_duplicates_overlaps_loops_and_fragments():
    grid = grid_lines(km=0.6, spacing=200, jitter=0)
    mess = [
        grid[0],
        grid[7].reverse(),
        [(-100, -100), (0, -99.5), (100, -100)],
        [(900, 0), (990, 0)],
    ]
    mess.append([(100, 100), (150, 120), (120, 150), (100, 100)])
    assert (
        degrees(network_of([*grid, *mess], "basic"))
        == degrees(network_of(grid))
        == [3] * 8 + [4] * 4
    )


def test_merge_makes_one_line_of_a_dual_carriageway():
    carriageways = [[(x, y) for x in range(0, 1001, 100)] for y in (-8, 8)]
    ends = [[(x, -8), (x + 40 * way, 0), (x, 8)] for x, way in ((0, -1), (1000, 1))]
    crossings = [[(x, -200), (x, -8), (x, 8), (x, 200)] for x in (100, 500, 900)]
    side_streets = [[(300, 8), (300, 200)], [(700, -8), (700, -200)]]
    approaches = [[(-300, 0), (-40, 0)], [(1040, 0), (1300, 0)]]
    merged = network_of(carriageways + ends + crossings + side_streets + approaches, "merge")
    assert degrees(merged) == [1] * 10 + [3, 3, 4, 4, 4]


def test_merge_makes_one_junction_of_a_roundabout():
    ring = [(15, 0), (0, 15), (-15, 0), (0, -15), (15, 0)]
    arms = [[point, (point[0] * 20, point[1] * 20)] for point in ring[:4]]
    assert degrees(network_of([ring, *arms, [(150, 0), (150, 100)]], "merge")) == [1] * 5 + [3, 4]


def test_a_dense_old_town_does_not_shrink_to_a_point():
    merged = network_of(grid_lines(km=1, spacing=22, jitter=3), "merge")
    assert len(merged.junctions) > (1000 / 140) ** 2  # two passes, each of at most 70 m


@given(SCRIBBLES)
def test_simplifying_keeps_length_and_connections(lines):
    raw = read_lines(placed([np.array(line) * 100 for line in lines]), Reading())
    graph = nx.Graph(raw.paths.segments()[0].tolist())
    graph.remove_edges_from(nx.selfloop_edges(graph))
    for part in list(nx.connected_components(graph)):
        if all(graph.degree(node) == 2 for node in part):  # a ring has no junction, as in OSMnx
            graph.remove_nodes_from(part)
    network = simplify(raw)
    assert len(network.junctions) == sum(degree != 2 for _, degree in graph.degree)
    assert len(network.paths.segments()[0]) == graph.number_of_edges()
    assert nx.number_connected_components(network.to_networkx()) == nx.number_connected_components(
        graph
    )


@given(SCRIBBLES, st.sampled_from(["basic", "merge"]), st.sampled_from([12, 40, 150]), st.randoms())
def test_cleaning_ignores_order_and_direction_and_leaves_no_loop(lines, cleaning, scale, random):
    cleaned = network_of(lines, cleaning, scale)
    assert 2 not in cleaned.street_count
    assert (cleaned.ends[:, 0] != cleaned.ends[:, 1]).all()
    shuffled = [line[:: random.choice([1, -1])] for line in random.sample(lines, len(lines))]
    assert np.array_equal(network_of(shuffled, cleaning, scale).junctions, cleaned.junctions)


def test_extra_vertices_change_nothing():
    lines = grid_lines(km=3)
    assert same_tiles(sd.load(placed(shapely.segmentize(lines, 50))), sd.load(placed(lines)))


def test_centerlines_are_cached(cold_cache, monkeypatch):
    path = write_osm(cold_cache.parent / "a.json", sample_elements("Liège", 0.005))
    basic, centred = (
        sd.load(path, clean=how, tile_size=500, all_tiles=True) for how in ("basic", "centerlines")
    )
    assert 0 < len(centred.tiles.xy) < len(basic.tiles.xy)
    assert len(list(cold_cache.glob("centerlines/*/*.npz"))) == 1
    monkeypatch.setattr("neatnet.neatify", None)
    assert len(sd.load(path, clean="centerlines", tile_size=600).tiles) > 0


def test_indicators_of_a_plain_grid_and_a_line():
    city = sd.load(grid_city(km=8, spacing=80, jitter=0))
    assert city.indicators["orientation_order"] == pytest.approx(1)
    assert city.indicators["circuity_avg"] == pytest.approx(1, abs=1e-3)
    assert city.indicators["fractal_dimension"] == pytest.approx(2, abs=0.1)  # its rim is a line
    assert np.isnan(city.indicators["k_avg"])  # the lines have no directions
    assert city.table["street_length_avg"].median() == pytest.approx(80, rel=0.01)
    line = sd.load(placed([[(0, 0), (30_000, 10)]]))
    assert line.indicators["fractal_dimension"] == pytest.approx(1, abs=0.02)
    assert len(line.tiles) == 0
