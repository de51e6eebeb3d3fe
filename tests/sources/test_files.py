import json
import random

import geopandas as gpd
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import shapely
from made_up import (
    SHARED,
    grid_city,
    needs_shared,
    notes_of,
    placed,
    same_tiles,
    sample_elements,
    write_osm,
)

import streetdiff as sd
from streetdiff.descriptions.description import SHAPE
from streetdiff.notes import Option
from streetdiff.settings import Reading
from streetdiff.sources.files import read_file


def street_of(ids, missing=()):
    nodes = [
        {"type": "node", "id": n, "lon": 10 + at / 1000, "lat": 45.0}
        for at, n in enumerate(ids)
        if n not in missing
    ]
    return [*nodes, {"type": "way", "id": 1, "nodes": ids, "tags": {"highway": "primary"}}]


@pytest.mark.parametrize("name", ["a.osm.pbf", "a.osm", "a.osm.gz", "a.osm.bz2", "a.json"])
def test_ways_split_at_absent_nodes_and_negative_ids_are_read(tmp_path, name):
    city = sd.load(write_osm(tmp_path / name, street_of([-1, 2, 3, -4, 5], missing=[3])))
    assert city.label == "a"
    assert city.network.length_m == pytest.approx([78.6, 78.6], abs=0.1)  # 0.001° at 45° N
    assert notes_of(city)["ways_split"] == {"count": 1}


def test_order_in_the_file_is_no_matter(tmp_path):
    elements = sample_elements("Liège", 0.02)
    shuffled = random.Random(0).sample(elements, len(elements))
    one, other = (
        sd.load(write_osm(tmp_path / f"{n}.osm.pbf", own))
        for n, own in enumerate((elements, shuffled))
    )
    assert same_tiles(one, other) and one.indicators.equals(other.indicators)


def test_cities_cut_from_two_extracts_equal_those_from_one(tmp_path):
    elements = sample_elements("Liège", 0.05)
    nodes = [one for one in elements if one["type"] == "node"]
    whole = write_osm(tmp_path / "whole.osm.pbf", elements)
    ways = elements[len(nodes) :]
    parts = [
        write_osm(tmp_path / f"{n}.osm.pbf", nodes + own)
        for n, own in enumerate((ways[:5000], ways[4000:]))
    ]
    one, other = (sd.load("50.64,5.57", osm=osm, size=4, area="square") for osm in (whole, parts))
    assert len(one.tiles) == 16 and same_tiles(one, other)
    with pytest.raises(sd.InputError, match="no drive streets in its area"):
        sd.load("Paris", osm=whole)


def test_an_extract_that_uses_the_same_ids_elsewhere_changes_nothing(tmp_path):
    other, own = (
        write_osm(tmp_path / f"{n}.osm.pbf", sample_elements(label, 0.05))
        for n, label in enumerate(("Auckland", "Liège"))
    )
    square = {"size": 4, "area": "square"}
    assert same_tiles(*(sd.load("50.64,5.57", osm=osm, **square) for osm in (own, [other, own])))


@pytest.mark.parametrize(
    ("name", "crs"), [("a.shp", 2263), ("a.gpkg", 32618), ("a.geojson", 4326), ("a.parquet", 3857)]
)
def test_line_files_in_any_units(tmp_path, name, crs):
    frame = grid_city(-73.97, 40.77, km=3)
    saved = frame.to_crs(crs)
    saved.to_parquet(tmp_path / name) if name.endswith("parquet") else saved.to_file(
        tmp_path / name
    )
    assert same_tiles(sd.load(tmp_path / name), sd.load(frame))


def test_a_coordinate_system_that_cannot_be_right_asks_for_crs():
    metres = grid_city(km=2).to_crs(32632)
    for wrong in (None, 4326):
        frame = metres.set_crs(wrong, allow_override=True)
        with pytest.raises(sd.InputError, match="crs="):
            sd.load(frame)
        assert sd.load(frame, crs="EPSG:32632").facts.lat == pytest.approx(45, abs=0.01)
    with pytest.raises(sd.InputError, match="looks like degrees"):
        sd.load(grid_city(km=2).set_crs(32632, allow_override=True))


def test_multilines_heights_points_and_layers(tmp_path):
    frame = grid_city(km=2)
    shapes = [
        shapely.force_3d(shapely.multilinestrings(frame.geometry.array), 5),
        shapely.Point(10, 45),
        None,
    ]
    gpd.GeoDataFrame(geometry=[shapely.Point(10, 45)], crs=4326).to_file(
        tmp_path / "a.gpkg", layer="stops"
    )
    gpd.GeoDataFrame(geometry=shapes, crs=4326).to_file(tmp_path / "a.gpkg", layer="streets")
    assert same_tiles(sd.load(tmp_path / "a.gpkg"), sd.load(frame))
    frame.head(3).to_file(tmp_path / "a.gpkg", layer="rails")
    with pytest.raises(sd.InputError) as refusal:
        read_file(tmp_path / "a.gpkg", Reading())
    note = refusal.value.note
    assert (note.code, note.values["layers"]) == ("several_layers", "streets, rails")
    assert note.options == [Option("layer")]
    assert same_tiles(sd.load(tmp_path / "a.gpkg", layer="streets"), sd.load(frame))


def separate_lines(**columns):
    count = len(next(iter(columns.values())))
    return placed([[(0, 100 * n), (1000, 100 * n)] for n in range(count)], **columns)


def test_highway_columns_get_the_drive_filter():
    classes = [
        "residential",
        "footway",
        ["primary", "steps"],
        "['path', 'steps']",
        "['tertiary', 'service']",
    ]
    assert sd.load(separate_lines(highway=classes)).indicators["streets"] == 3
    assert sd.load(separate_lines(highway=classes), network="all").indicators["streets"] == 5


def test_oneway_is_parsed():
    ways = sd.load(separate_lines(oneway=[True, "False", "yes", 0, -1])).network.directions
    assert ways.sum(axis=1).tolist() == [1, 2, 1, 2, 1]


@pytest.mark.parametrize("name", ["a.gpkg", "a.parquet"])
def test_where_filters_a_municipal_file(tmp_path, name):
    frame, path = separate_lines(kind=["A1", "A1", "B7"]), tmp_path / name
    frame.to_parquet(path) if name.endswith("parquet") else frame.to_file(path)
    assert round(notes_of(sd.load(path))["all_lines_taken"]["length_km"]) == 3
    assert sd.load(path, where="kind = 'A1'").indicators["streets"] == 2
    for where, cause in (("kind = 'x'", "No row matches"), ("sort = 1", "columns: kind")):
        with pytest.raises(sd.InputError, match=cause):
            sd.load(path, where=where)


def test_overture_keeps_drivable_roads(tmp_path):
    frame = separate_lines(
        subtype=["road", "road", "rail"], **{"class": ["primary", "footway", None]}
    )
    pd.DataFrame(frame.to_wkb()).to_parquet(tmp_path / "segment.parquet")
    city = sd.load(tmp_path / "segment.parquet")
    assert (city.indicators["streets"], city.facts.kind) == (1, "Overture")


def write_gmns(folder):
    (folder / "node.csv").write_text(
        "node_id,x_coord,y_coord\n1,1500000,1000000\n2,1501000,1000000\n3,1501000,1002000\n"
    )
    (folder / "link.csv").write_text(
        "link_id,from_node_id,to_node_id,directed,allowed_uses\n1,1,2,0,auto\n2,2,3,1,walk\n"
    )
    (folder / "config.csv").write_text("dataset_name,crs\nTest,EPSG:3735\n")
    return folder


def test_gmns_takes_its_units_from_config(tmp_path):
    assert sd.load(write_gmns(tmp_path)).network.length_m == pytest.approx(
        [304.8], rel=0.005
    )  # 1,000 ft


def test_two_nodes_at_one_position_give_no_nan():
    graph = sd.load(grid_city(km=2)).network.to_networkx()
    graph.add_node("twin", **graph.nodes[20])
    graph.add_edges_from([(20, "twin"), ("twin", 21)])
    city = sd.load(graph, clean="none")
    assert np.isfinite(city.indicators[["circuity_avg", "orientation_entropy"]]).all()
    assert np.isfinite(SHAPE.of_tiles(city.tiles)).all()


def test_a_graph_without_positions_says_so():
    with pytest.raises(sd.InputError, match="no positions"):
        sd.load(nx.path_graph(3))


def test_a_boundary_in_another_crs_is_reprojected(tmp_path):
    outline = placed([shapely.box(-2000, -2000, 2000, 2000)])
    outline.to_crs(3035).to_file(tmp_path / "outline.gpkg")
    assert len(sd.load(grid_city(), boundary=tmp_path / "outline.gpkg").tiles) == 16


@pytest.fixture(scope="module")
def small_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    for name in ("a.osm.pbf", "a.osm", "a.json"):
        write_osm(folder / name, sample_elements("Liège", 0.003))
    graph = sd.load(folder / "a.json").network.to_networkx()
    for *_, data in graph.edges(data=True):
        data["geometry"] = data["geometry"].wkt
    nx.write_graphml(graph, folder / "a.graphml")
    grid_city(km=1).to_file(folder / "a.gpkg")
    grid_city(km=1).to_file(folder / "a.geojson")
    grid_city(km=1).to_parquet(folder / "a.parquet")
    return write_gmns(folder)


@pytest.mark.parametrize(
    "name", ["a.osm.pbf", "a.osm", "a.json", "a.graphml", "a.gpkg", "a.geojson", "a.parquet"]
)
def test_a_truncated_file_is_refused(small_files, tmp_path, name):
    content = (small_files / name).read_bytes()
    (tmp_path / name).write_bytes(content[: len(content) * 2 // 3])
    with pytest.raises(sd.InputError, match="again"):
        sd.load(tmp_path / name)


def damaged(content, rng):
    content = bytearray(content)
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(content))
        content[at : at + rng.randint(0, 6)] = rng.choice(
            [b"", b"-", b"9e99", b'"', b",", b"\n", b"\x00", b"nan", b"\xff", b"7"]
        )
    return content


@pytest.mark.parametrize(
    ("name", "trials"),
    [
        ("a.osm", 6),
        ("a.json", 80),
        ("a.graphml", 60),
        ("a.geojson", 30),
        ("node.csv", 60),
        ("link.csv", 60),
        ("config.csv", 30),
    ],
)
def test_fuzzed_files_load_or_are_refused(small_files, tmp_path, name, trials):
    rng, path, refusals = random.Random(0), write_gmns(tmp_path) / name, []
    for _ in range(trials):
        path.write_bytes(damaged((small_files / name).read_bytes(), rng))
        try:
            assert sd.load(path).indicators["streets"] > 0
        except sd.InputError as error:  # an unforeseen error is a plain StreetdiffError
            refusals.append(error)
    assert refusals


def test_overpass_replies_of_the_wrong_shape_are_refused(tmp_path):
    for elements in (None, [1], [{"type": "way"}], [{"type": "way", "id": 1, "nodes": "ab"}]):
        (tmp_path / "a.json").write_text(json.dumps({"elements": elements}))
        with pytest.raises(sd.InputError, match="Overpass"):
            sd.load(tmp_path / "a.json")


@needs_shared
@pytest.mark.parametrize(
    ("name", "lat", "code", "count"),
    [
        ("osm/campo_grande.osm.gz", -20.5, "ways_split", 178),
        ("osm/las_palmas.pbf", 28.1, "ways_split", 94),
        ("gis/manhattan_ftus/streets.shp", 40.8, "all_lines_taken", None),
        ("gis/overture_bellevue_segment.parquet", 47.6, "lines_left_out", 352),
        ("csv/gmns_lima_ohio", 40.7, "links_left_out", None),
        ("csv/gmns_cambridge", 42.4, "links_left_out", None),
        ("graphml/v0_campolide_utm.graphml", 38.7, "cleaned", None),
    ],
)
def test_published_files(name, lat, code, count):
    city = sd.load(SHARED / name)
    values = notes_of(city)[code]
    assert city.facts.lat == pytest.approx(lat, abs=0.1) and count in (None, values.get("count"))
