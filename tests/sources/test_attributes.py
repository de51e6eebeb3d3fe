"""Every source gives its streets' class, name and chosen columns; OpenStreetMap obeys --where."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import shapely
from made_up import placed, write_osm

import streetdiff as sd
from streetdiff.cities.prepare import Preparation
from streetdiff.network.simplify import simplify
from streetdiff.notes import Option
from streetdiff.settings import Reading, Tiling
from streetdiff.sources import files
from streetdiff.sources.request import Request, parse_city, with_fitting_where
from streetdiff.sources.samples import read_sample, sample_lines, sample_path
from streetdiff.sources.tags.values import attributes_of
from streetdiff.workers import Workers

ODD_KEY = 'a "b", c=%'
# Four streets that do not meet, from south to north.
TAGS = [
    {"highway": "primary", "name": "Rue d'Été, 50%=½ 北", "maxspeed": "100", ODD_KEY: "x"},
    {"highway": "secondary", "name": "7", "maxspeed": "50"},
    {"highway": "residential", "name": "Elm Street", "maxspeed": "50"},
    {"highway": "tertiary"},
]
ENDS = [[(10, 45 + n / 1000), (10.002, 45 + n / 1000)] for n in range(4)]
ELEMENTS = [
    {"type": "node", "id": n + 1, "lon": lon, "lat": lat}
    for n, (lon, lat) in enumerate(np.reshape(ENDS, (-1, 2)).tolist())
] + [
    {"type": "way", "id": n + 1, "nodes": [2 * n + 1, 2 * n + 2], "tags": tags}
    for n, tags in enumerate(TAGS)
]
FORMATS = (
    *("a.osm.pbf", "a.osm", "a.json", "a.gpkg", "map.gpkg"),
    *("overture.parquet", "a.graphml", "gmns", "lists"),
)


def written(path):
    table = pd.DataFrame(TAGS).drop(columns=ODD_KEY)
    frame = placed([[(0, 0), (1, 1)]] * 4, **table).set_geometry(
        shapely.linestrings(ENDS), crs=4326
    )
    nodes = pd.DataFrame(np.reshape(ENDS, (-1, 2)), columns=["x", "y"])
    edges = table.assign(u=[0, 2, 4, 6], v=[1, 3, 5, 7])
    if path.name in FORMATS[:3]:
        write_osm(path, ELEMENTS)
    elif path.name == "a.gpkg":
        frame.rename(columns={"maxspeed": "MaxSpeed"}).to_file(path)
    elif path.name == "map.gpkg":
        frame["other_tags"] = '"maxspeed"=>"' + frame.pop("maxspeed") + '"'
        frame.to_file(path)
    elif path.name == "overture.parquet":
        frame["names"] = [{"primary": tags.get("name")} for tags in TAGS]
        segments = frame.drop(columns="name").rename(columns={"highway": "class"})
        segments.assign(subtype="road").to_parquet(path)
    elif path.name == "a.graphml":
        graph = nx.MultiDiGraph(crs="epsg:4326")
        graph.add_nodes_from(nodes.to_dict("index").items())
        for n, tags in enumerate(TAGS):
            graph.add_edges_from([(2 * n, 2 * n + 1, tags), (2 * n + 1, 2 * n, tags)])
        nx.write_graphml(graph, path)
    elif path.name == "gmns":
        path.mkdir()
        nodes.add_suffix("_coord").to_csv(path / "node.csv", index_label="node_id")
        headings = {"u": "from_node_id", "v": "to_node_id", "highway": "facility_type"}
        edges.rename(columns=headings).to_csv(path / "link.csv", index=False)
    else:
        path.mkdir()
        nodes.to_csv(path / "nodes.csv", index_label="id")
        edges.to_csv(path / "edges.csv", index=False)
    return path


def south_to_north(raw):
    network = simplify(raw)
    return network.attributes.take(np.argsort(network.junctions[network.ends[:, 0], 1]))


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_attributes(name, tmp_path):
    path = written(tmp_path / name)
    found = south_to_north(files.read_file(path, Reading(attribute=("maxspeed",))))
    assert list(found) == ["highway", "name", "maxspeed"]
    for key in ("highway", "name"):
        assert found[key].tolist() == [tags.get(key, "") for tags in TAGS]
    np.testing.assert_array_equal(found["maxspeed"], [100, 50, 50, np.nan])
    with pytest.raises(sd.InputError, match=r"no (column|tag) 'traffic'.*maxspeed"):
        files.read_file(path, Reading(attribute=("traffic",)))


@pytest.mark.parametrize(
    "where",
    [
        "highway <> 'residential' AND maxspeed = '50'",
        "maxspeed <> '50'",
        "MAXSPEED IS NULL or \"name\" LIKE 'elm%' -- a remark\n",
        "name = 'Rue d''Été, 50%=½ 北'",
        "CAST(maxspeed AS INTEGER) BETWEEN 40 AND 60",
    ],
)
def test_where_chooses_the_ways_that_it_chooses_in_a_geopackage(where, tmp_path):
    chosen = [
        south_to_north(files.read_file(written(tmp_path / name), Reading(where=where)))["highway"]
        for name in ("a.gpkg", "a.json")
    ]
    assert chosen[0].tolist() == chosen[1].tolist()
    assert 0 < len(chosen[0]) < len(TAGS)


@pytest.mark.parametrize("name", ["a.json", "a.osm.pbf"])
def test_a_tag_may_have_any_key(name, tmp_path):
    reading = Reading(where='"a ""b"", c=%" = \'x\' AND tunnel IS NULL', attribute=(ODD_KEY,))
    assert files.read_file(written(tmp_path / name), reading).attributes[ODD_KEY].tolist() == ["x"]


def test_numbers_in_tags_compare_by_value(tmp_path):
    raw = files.read_file(written(tmp_path / "a.json"), Reading(where="maxspeed > 60"))
    assert raw.attributes["highway"].tolist() == ["primary"]  # as text, "100" is the least


@pytest.mark.parametrize(
    "where",
    [
        *("higway = 'primary'", "\"higway\" <> 'primary'", "highway = 'steps'", "", "name = \0"),
        *("1); DROP TABLE ways; --", "0) UNION SELECT 0 WHERE (1", "name IN (SELECT 7)"),
    ],
)
def test_a_bad_condition_is_refused_with_the_tags(where, tmp_path):
    with pytest.raises(sd.InputError, match="The tags: highway, name, maxspeed") as refusal:
        files.read_file(written(tmp_path / "a.json"), Reading(where=where))
    assert refusal.value.note.options == [Option("where")]


def test_cities_cut_from_one_extract_each_get_their_own_condition(tmp_path):
    extract = written(tmp_path / "a.osm.pbf")
    requests = [
        parse_city("45,10", Reading(osm=(extract,), area="square", size=2, where=where))
        for where in ("maxspeed = 50", "maxspeed = 100")
    ]
    cities = Preparation([Tiling(clean="none")], Workers(1)).run(requests)
    classes = [set(city.network.attributes["highway"]) for city in cities]
    assert classes == [{"secondary", "residential"}, {"primary"}]


@pytest.mark.parametrize(("where", "filters_both"), [("class = 1", False), ("lanes > 1", True)])
def test_a_condition_on_a_files_own_columns_spares_openstreetmap(where, filters_both):
    sources = (placed([[(0, 0), (1, 1)]]), None)
    fitted = with_fitting_where([Request("A", one, None, Reading(where=where)) for one in sources])
    assert [one.reading.where for one in fitted] == [where, where if filters_both else None]
    assert with_fitting_where([Request("A", None, None, Reading(where=where))])[0].reading.where


def test_a_result_records_a_condition_only_for_the_cities_that_it_filtered(tmp_path):
    cities = {"GIS": written(tmp_path / "a.gpkg"), "OSM": written(tmp_path / "a.osm.pbf")}
    where = "fid > 1"
    sources = sd.describe(cities, where=where).record.sources
    assert [sources[label].reading["where"] for label in cities] == [where, None]


def test_lines_without_classes_or_names_have_none():
    frame = placed([[(0, 0), (100, 0)]], aadt=[1200], zone=["north"])
    assert not files.read_object(frame, Reading()).attributes
    found = files.read_object(frame, Reading(attribute=("aadt", "zone"))).attributes
    assert (found["aadt"].tolist(), found["zone"].tolist()) == ([1200.0], ["north"])


def test_what_counts_as_a_number():
    speeds = pd.Series(["50"] * 8 + ["10 mph", "signals", ""])
    found, notes = attributes_of({"speed": speeds, "ref": pd.Series(["1", "A1"])}, ())
    np.testing.assert_allclose(found["speed"][7:], [50, 16.09344, np.nan, np.nan])
    assert found["ref"].tolist() == ["1", "A1"]
    assert [(note.code, note.values) for note in notes] == [
        ("not_numbers", {"count": 1, "column": "speed", "example": "signals"})
    ]


def test_an_edge_that_lists_values_gets_their_mean_or_the_higher_class():
    cells = {"highway": pd.Series(["residential|secondary"]), "lanes": pd.Series(["2|3"])}
    found, _ = attributes_of(cells, (), has_lists=True)
    assert (found["highway"][0], found["lanes"][0]) == ("secondary", 2.5)


def test_a_sample_has_classes_on_the_same_segments():
    path = sample_path("Auckland")
    raw = read_sample(path, Reading())
    assert np.array_equal(raw.paths.segments()[0], sample_lines(path).segments()[0])
    classes = pd.Series(raw.attributes["highway"]).value_counts()
    assert classes.index[0] == "residential"
    assert {"motorway", "primary"} <= set(classes.index)
    assert "" not in classes.index


def test_a_sample_is_filtered_by_its_class_alone():
    path = sample_path("Auckland")
    raw = read_sample(path, Reading(where="highway LIKE 'motorway%'"))
    assert set(raw.attributes["highway"]) == {"motorway", "motorway_link"}
    with pytest.raises(sd.InputError, match="only the tag highway"):
        read_sample(path, Reading(where="maxspeed IS NULL"))
