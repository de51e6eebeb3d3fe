"""GMNS tables, and lists of nodes and edges."""

import json

import networkx as nx
import numpy as np
import pytest
from made_up import grid_city

import streetdiff as sd
from streetdiff.notes import Option
from streetdiff.settings import Reading
from streetdiff.sources.formats.gmns import read_gmns
from streetdiff.sources.formats.graph import is_edge_list, read_edge_lists, read_frames, read_graph


def write_chain(folder, zones, **link_columns):
    """GMNS for nodes 1, 2, ... in a row, each linked to the next."""
    nodes = [f"{n},{10 + n / 1000},45,{zone}" for n, zone in enumerate(zones, 1)]
    (folder / "node.csv").write_text("\n".join(["node_id,x_coord,y_coord,zone_id", *nodes]))
    links = [["from_node_id", "to_node_id", *link_columns]]
    for n in range(1, len(zones)):
        cells = (column[n - 1].replace('"', '""') for column in link_columns.values())
        links.append([str(n), str(n + 1), *(f'"{cell}"' for cell in cells)])
    (folder / "link.csv").write_text("\n".join(map(",".join, links)))
    return folder


@pytest.mark.parametrize(
    ("zones", "links"),
    [
        ([1, 1, 1, 1, 1], 4),
        ([1, 1, 2, 2, 3], 4),
        ([1, 2, 1, 2, 1], 4),
        ([1, "NaN", "NaN", "NaN", 5], 2),  # both zones have a node of their own, as centroids do
    ],
)
def test_a_node_numbered_as_its_zone_is_a_centroid_only_by_the_files_rule(tmp_path, zones, links):
    assert len(read_gmns(write_chain(tmp_path, zones), Reading()).paths) == links


def test_gmns_gaps_use_groups_and_geojson(tmp_path):
    bend = {"type": "LineString", "coordinates": [[10.001, 45], [10.0015, 45.001], [10.002, 45]]}
    write_chain(
        tmp_path,
        ["NaN"] * 5,
        allowed_uses=["NaN", "traffic", "non_auto", "bus"],
        geometry=[json.dumps(bend), "NaN", "", ""],
    )
    (tmp_path / "use_group.csv").write_text(
        'use_group,uses\ntraffic,"private, bus"\nprivate,"sov,hov2"\nnon_auto,"walk,bike"\n'
    )
    assert np.diff(read_gmns(tmp_path, Reading()).paths.offsets).tolist() == [3, 2]


@pytest.mark.parametrize("option", ["layer", "direction_column", "tile_column"])
def test_options_for_layers_are_refused(tmp_path, option):
    for read, source in ((read_gmns, write_chain(tmp_path, [1, 1])), (read_graph, nx.Graph())):
        with pytest.raises(sd.InputError) as refusal:
            read(source, Reading(**{option: "a"}))
        note = refusal.value.note
        assert (note.code, note.options) == ("option_needs_lines", [Option(option)])


def test_frames_and_lists_give_what_the_graph_gives(tmp_path):
    ox = pytest.importorskip("osmnx")
    graph = sd.load(grid_city(km=1).assign(oneway="no")).network.to_networkx()
    graph.remove_edge(*next(iter(graph.edges(keys=True))))
    nodes, edges = ox.graph_to_gdfs(graph)
    nodes.to_csv(tmp_path / "Nodes.csv")
    edges.to_csv(tmp_path / "town_edges.csv")
    assert is_edge_list(tmp_path)
    expected = read_graph(graph, Reading())
    for raw in (
        read_frames(nodes, edges, Reading()),
        read_frames(nodes.to_crs(32632), edges, Reading()),
        read_edge_lists(tmp_path, Reading()),
    ):
        assert np.array_equal(raw.directions, expected.directions)
        points = [own.paths.points[own.paths.point_index] for own in (raw, expected)]
        assert np.allclose(*points, rtol=0, atol=2e-7)


def test_streets_listed_once_are_not_taken_as_one_way(tmp_path):
    (tmp_path / "nodes.csv").write_text("id,lat,lon\na,45,10\nb,45,10.01\nc,45.01,10.01\n")
    edges = tmp_path / "edges.csv"
    edges.write_text("source,target\na,b\nb,c\n")
    assert read_edge_lists(tmp_path, Reading()).directions is None
    edges.write_text("source,target,oneway\na,b,no\nb,c,yes\n")
    assert read_edge_lists(tmp_path, Reading()).directions.tolist() == [[1, 1], [1, 0]]
    edges.write_text("source,target\na,z\n")
    with pytest.raises(sd.InputError, match="1 edges name nodes"):
        read_edge_lists(tmp_path, Reading())
