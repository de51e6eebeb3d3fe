"""OSMnx 2.1 is the reference for junctions, streets and indicators."""

import re
from collections import Counter

import numpy as np
import osmium
import osmnx as ox
import pytest
import shapely
from made_up import SHARED, needs_shared, same_tiles, sample_elements, write_osm

import streetdiff as sd

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:osmnx")


def osmnx_graph(path, folder, network="drive"):
    """graph_from_xml has no filter, so OSMnx's own Overpass filter is applied first."""
    rules = re.findall(r'\["([\w:]+)"!~"([^"]+)"\]', ox._overpass._get_network_filter(network))
    xml = folder / f"{network}.osm"
    nodes = {n.id: (n.lon, n.lat) for n in osmium.FileProcessor(str(path), osmium.osm.NODE)}
    ways = [
        {"type": "way", "id": way.id, "nodes": [n.ref for n in way.nodes], "tags": dict(way.tags)}
        for way in osmium.FileProcessor(str(path), osmium.osm.WAY)
        if "highway" in way.tags
        and not any(re.search(rule, way.tags.get(key, "")) for key, rule in rules)
    ]
    used = sorted({node for way in ways for node in way["nodes"]})
    write_osm(
        xml,
        [{"type": "node", "id": n, "lon": nodes[n][0], "lat": nodes[n][1]} for n in used] + ways,
    )
    graph = ox.graph_from_xml(xml, retain_all=True, bidirectional=network == "walk")
    for node, count in ox.stats.count_streets_per_node(graph).items():
        graph.nodes[node]["street_count"] = count
    return graph


def osmnx_indicators(graph):
    stats = ox.basic_stats(graph)
    shares = Counter(stats["streets_per_node_proportions"])
    found = {
        name: stats[name]
        for name in (
            "k_avg",
            "edge_length_avg",
            "streets_per_node_avg",
            "street_length_avg",
            "circuity_avg",
        )
    }
    found |= {
        "share_2_or_fewer": shares[0] + shares[1] + shares[2],
        "share_3_way": shares[3],
        "share_4_way": shares[4],
    }
    found["share_5_or_more"] = sum(share for count, share in shares.items() if count >= 5)
    if not ox.projection.is_projected(graph.graph["crs"]):
        undirected = ox.convert.to_undirected(ox.add_edge_bearings(graph.copy()))
        found["orientation_entropy"] = ox.bearing.orientation_entropy(undirected)
    return found


def assert_parity(city, graph):
    expected = osmnx_indicators(graph)
    assert city.indicators[list(expected)].to_dict() == pytest.approx(expected, abs=1e-6)

    def edges(own):
        place = {
            node: (round(data["x"], 7), round(data["y"], 7)) for node, data in own.nodes(data=True)
        }
        return Counter(place.values()), Counter((place[u], place[v]) for u, v in own.edges())

    assert edges(city.network.to_networkx()) == edges(graph)


@pytest.fixture(scope="module")
def liege(tmp_path_factory):
    folder = tmp_path_factory.mktemp("liege")
    path = write_osm(folder / "liege.osm.pbf", sample_elements("Liège", 0.02))
    return path, osmnx_graph(path, folder)


@pytest.mark.parametrize("network", ["drive", "walk", "bike", "all"])
def test_real_streets_with_made_up_tags(liege, tmp_path, network):
    assert_parity(sd.load(liege[0], network=network), osmnx_graph(liege[0], tmp_path, network))


@needs_shared
@pytest.mark.parametrize(
    "name", ["harrisburg.osm.pbf", "portland_central.osm.pbf", "west_oakland.osm.bz2"]
)
def test_real_extracts(name, tmp_path):
    assert_parity(sd.load(SHARED / "osm" / name), osmnx_graph(SHARED / "osm" / name, tmp_path))


def test_a_box_as_graph_from_bbox_cuts_it(liege, monkeypatch):
    box = (5.56, 50.635, 5.575, 50.65)
    drive = [
        one
        for one in sample_elements("Liège", 0.02)
        if one.get("tags", {}).get("highway") != "footway"
    ]
    monkeypatch.setattr(
        ox._overpass, "_download_overpass_network", lambda *_: [{"elements": drive}]
    )
    used = {node for one in drive for node in one.get("nodes", ())}
    drive = [one for one in drive if one["type"] == "way" or one["id"] in used]
    graph = ox.graph_from_bbox(box, network_type="drive", retain_all=True)
    assert_parity(sd.load(liege[0], boundary=shapely.box(*box)), graph)


@needs_shared
def test_the_reference_box():
    box = shapely.box(-35.270, -5.920, -35.261, -5.911)
    city = sd.load(SHARED / "overpass/parnamirim_drive.json", boundary=box, largest_component=True)
    names = [
        "junctions",
        "k_avg",
        "edge_length_avg",
        "streets_per_node_avg",
        "street_length_avg",
        "circuity_avg",
        "orientation_entropy",
    ]
    published = [185, 5.037838, 64.172319, 3.416216, 65.367751, 1.001639, 2.611399]  # from OSMnx
    assert city.indicators[names].tolist() == pytest.approx(published, abs=1e-6)
    assert city.network.directions.sum() == 466


def test_a_graph_keeps_its_own_statistics(liege):
    centre = ox.truncate.truncate_graph_bbox(liege[1], (5.56, 50.635, 5.575, 50.65))
    assert_parity(sd.load(centre), centre)
    expected = osmnx_indicators(ox.project_graph(centre))
    found = sd.load(ox.project_graph(centre)).indicators
    assert found[list(expected)].to_dict() == pytest.approx(expected, abs=1e-6)


@needs_shared
@pytest.mark.parametrize("name", ["v1_piedmont", "v2_piedmont"])
def test_real_graphml(name):
    path = SHARED / "graphml" / f"{name}.graphml"
    assert_parity(sd.load(path), ox.load_graphml(path))


def test_every_format_gives_the_same_tiles(liege, tmp_path):
    path, graph = liege
    ox.save_graphml(graph, tmp_path / "a.graphml")
    ox.save_graph_geopackage(graph, tmp_path / "a.gpkg")
    write_osm(tmp_path / "a.json", sample_elements("Liège", 0.02))
    reference = sd.load(path)
    assert len(reference.tiles) > 10
    for suffix in ("json", "graphml", "gpkg"):
        assert same_tiles(sd.load(tmp_path / f"a.{suffix}"), reference), suffix


def test_exports_read_back(liege):
    city = sd.load(liege[0])
    assert osmnx_indicators(city.network.to_networkx()) == pytest.approx(
        osmnx_indicators(liege[1]), abs=1e-6
    )
    assert same_tiles(sd.load(city.network.to_geopandas()), city)
    data = city.tiles.to_pyg()
    assert sum(tile.num_edges for tile in data) == 2 * len(city.tiles.ends)
    assert all(tile.is_undirected() and np.ptp(tile.x.numpy()) == 1 for tile in data)
    assert city.network.to_pyg().num_nodes == len(liege[1])
