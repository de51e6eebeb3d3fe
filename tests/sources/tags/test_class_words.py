"""Classes of national and municipal files: left out where known, and named where not."""

import re
import shlex

import networkx as nx
import pytest
import shapely
from made_up import kilometres, km, placed, write_osm

import streetdiff as sd


def doubts(source, **options):
    """The words that a city's notes name with their km, and the condition as a shell reads it."""
    for note in sd.load(source, **options).facts.notes:
        if note.code == "unknown_classes":
            named = re.findall(r"""['"]([^,]+?)['"] \(([\d.]+) km\)""", note.values["classes"])
            (where,) = shlex.split(note.options[0].value)
            return {word: float(length) for word, length in named}, where
    return {}, None


@pytest.mark.parametrize(
    ("columns", "streets"),
    [
        ({"nature": ["Route à 1 chaussée", "Rond-point", "Chemin", "Bac ou liaison maritime"]}, 2),
        ({"clase": ["Urbano", "Carretera convencional", "Camino", "Senda"]}, 2),
        ({"type_voie": ["Rue", "Boulevard", "Chemin", "Sentier"]}, 3),  # as in Quebec
        ({"link_type": ["residential", "arterial", "centroid_connector", "Zone Connector"]}, 2),
        ({"highway": ["primary", "residential", "residential", "centroid connector"]}, 3),
        ({"code": [5113, 5122, 5199, 5143, 5153, 5141]}, 3),
        ({"code": [1, 2, 3, 5153]}, 4),  # not Geofabrik's
        ({"class": ["primary", "unknown", None, "footway"], "subtype": ["road"] * 4}, 3),
    ],
)
def test_known_classes(columns, streets):
    assert km(kilometres(**columns)) == streets
    assert doubts(kilometres(**columns))[0] == {}


@pytest.mark.parametrize(
    ("column", "cells", "named", "left"),
    [
        ("fcode_desc", ["Local"] * 3 + ["Census line"] * 2 + ["Trail"], {"Census line": 2}, 3),
        ("Road Desc", ["Local", "Arterial", "Local", None, "Pier"], {"Pier": 1}, 4),
        ("kind", ["Local", "Road", "Main", "It's $HOME", "Trail"], {"It's $HOME": 1}, 3),
        ("highway", ["primary", "primary", "footway", "pier"], {"pier": 1}, 2),
        ("func_class", [1, 1, 1, 7, 7, 9], {"1": 3, "7": 2, "9": 1}, 5),
    ],
)
def test_unknown_words_are_named_and_their_condition_drops_them(column, cells, named, left):
    frame = kilometres(**{column: cells})
    found, where = doubts(frame)
    assert found == named and "$" not in where.replace("char(36)", "")
    assert km(frame, where=where) == left


def test_a_condition_on_another_column_does_not_bring_paths_back_in_silence():
    frame = kilometres(kind=["Local", "Local", "Trail", "Pier", "Local"], ward=[1, 1, 1, 1, 2])
    found, where = doubts(frame, where="ward = 1")
    assert found == {"Trail": 1, "Pier": 1} and km(frame, where=where) == 2
    assert doubts(frame, where="kind IN ('local', 'pier')")[0] == {}


def test_the_endings_of_names_are_no_classes():
    assert doubts(kilometres(st_type=["St", "Ave", "Way", "Loop"]))[0] == {}


def test_openstreetmap_and_graphs_name_theirs_too(tmp_path):
    classes = ["primary", "primary", "pier"]
    ends = shapely.get_coordinates(kilometres(highway=classes).geometry).tolist()
    nodes = [{"type": "node", "id": n, "lon": x, "lat": y} for n, (x, y) in enumerate(ends)]
    graph = nx.MultiDiGraph()
    graph.add_nodes_from((n, {"x": x, "y": y}) for n, (x, y) in enumerate(ends))
    ways = []
    for n, highway in enumerate(classes):
        pair = [2 * n, 2 * n + 1]
        ways.append({"type": "way", "id": n, "nodes": pair, "tags": {"highway": highway}})
        graph.add_edges_from([pair, pair[::-1]], highway=highway)
    for source in (write_osm(tmp_path / "a.json", nodes + ways), graph):
        found, where = doubts(source)
        assert found == {"pier": 1} and km(source, where=where) == 2


def test_a_column_of_directions_can_be_named():
    frame = kilometres(Direction=["1", "-1", "0", "0"], remark=list("abcd"))
    assert sd.load(frame).network.directions is None
    assert sd.load(frame, direction_column="Direction").indicators["k_avg"] == 2 * 6 / 8
    for name, cause in (("remark", "not understood: 'a'"), ("sens", "no column 'sens'")):
        with pytest.raises(sd.InputError, match=cause):
            sd.load(frame, direction_column=name)


@pytest.mark.parametrize("write", [lambda line: line, shapely.to_wkt])
def test_a_graph_may_have_its_curves_in_geom(write):
    bend = placed([[(0, 0), (300, 400), (600, 0)]]).geometry[0]
    graph = nx.Graph([(0, 1, {"geom": write(bend)})])
    for node, (x, y) in enumerate(shapely.get_coordinates(bend)[::2]):
        graph.add_node(node, x=x, y=y)
    assert km(graph) == 1
