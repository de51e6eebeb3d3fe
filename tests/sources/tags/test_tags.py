"""Every layout of a table of lines gives the same streets."""

import json

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyogrio
import pytest
import shapely
from made_up import kilometres, placed, sample_elements, write_osm

import streetdiff as sd
from streetdiff.geometry.earth import great_circle_m
from streetdiff.settings import Reading
from streetdiff.sources.files import read_file
from streetdiff.sources.formats.lines import read_lines


def km_by_direction(frame, **options):
    """Two-way, forward and backward kilometres."""
    raw = read_lines(frame, Reading(**options))
    segments, path = raw.paths.segments()
    km = great_circle_m(*raw.paths.points[segments.T]) / 1000
    heading = np.zeros(len(path)) if raw.directions is None else (raw.directions @ [1, -1])[path]
    return pytest.approx([km[heading == way].sum() for way in (0, 1, -1)], rel=0.005)


def directed_steps(raw):
    segments, path = raw.paths.segments()
    steps = np.round(raw.paths.points[segments] * 1e7).astype(int)
    both = [steps[raw.directions[path, 0] > 0], steps[raw.directions[path, 1] > 0][:, ::-1]]
    return set(map(tuple, np.concatenate(both).reshape(-1, 4).tolist()))


@pytest.mark.parametrize("network", ["drive", "walk"])
def test_four_layouts_of_one_extract_give_the_same_directed_streets(tmp_path, network):
    elements = json.loads(json.dumps(sample_elements("Liège", 0.008)))
    ways = [element for element in elements if element["type"] == "way"]
    for way in ways[::9]:
        way["tags"]["motor_vehicle"] = "no"
    for way in ways[::13]:
        way["tags"]["sidewalk:both"] = "separate"
    for way in ways[::11]:
        way["tags"] = {"barrier": "fence"}
    pbf = write_osm(tmp_path / "a.osm.pbf", elements)
    at = {node["id"]: (node["lon"], node["lat"]) for node in elements if node["type"] == "node"}
    lines = [shapely.LineString([at[node] for node in way["nodes"]]) for way in ways]
    tags = [way["tags"] for way in ways]
    maps = pa.array([list(own.items()) for own in tags], pa.map_(pa.string(), pa.string()))
    table = pa.table({"tags": maps, "geometry": shapely.to_wkb(lines)})
    pq.write_table(table, tmp_path / "map.parquet")
    pyogrio.read_dataframe(pbf, layer="lines").to_file(tmp_path / "lines.gpkg")
    cut = pd.DataFrame(tags).rename(columns=lambda key: key.replace(":", "_")[:10])
    gpd.GeoDataFrame(cut, geometry=lines, crs=4326).to_file(tmp_path / "columns.shp")
    reading = Reading(network=network)
    expected = directed_steps(read_file(pbf, reading))
    assert len(expected) > 200
    for name in ("map.parquet", "lines.gpkg", "columns.shp"):
        assert directed_steps(read_file(tmp_path / name, reading)) == expected, name


@pytest.mark.parametrize("write", [dict, json.dumps, str, lambda tags: str(list(tags.items()))])
def test_a_map_of_tags_in_any_spelling(write):
    tags = [
        {"highway": "primary", "oneway": "-1", "maxspeed": "50", "name": 'The "Long" Mile'},
        {"highway": "service", "oneway": "yes"},
        {"barrier": "fence"},
    ]
    frame = kilometres(tags=list(map(write, tags)))
    assert km_by_direction(frame) == [0, 0, 1]
    attributes = read_lines(frame, Reading(attribute=("maxspeed",))).attributes
    assert (attributes["name"][0], attributes["maxspeed"][0]) == ('The "Long" Mile', 50)


def test_type_beside_osm_id_drops_paths_and_rails():
    frame = kilometres(osm_id=range(4), type=["residential", "path", "rail", None])
    assert km_by_direction(frame) == [1, 0, 0]


def test_geofabrik_classes_and_directions():
    classes = ["primary", "unknown", "track_grade2", "footway"]
    assert km_by_direction(kilometres(fclass=classes, oneway=list("FFFF"))) == [0, 2, 0]
    assert km_by_direction(kilometres(fclass=classes, oneway=list("TBBB"))) == [1, 0, 1]
    assert km_by_direction(kilometres(oneway=list("TFFF"))) == [3, 1, 0]


def test_a_roundabout_saved_as_a_polygon_is_a_street_and_a_square_is_not():
    shapes = [[(0, 0), (1000, 0)], shapely.box(1000, 0, 1100, 100), shapely.box(0, 500, 90, 590)]
    frame = placed(
        shapes, highway=["primary"] * 3, junction=["", "roundabout", ""], area=["", "", "yes"]
    )
    assert km_by_direction(frame.assign(oneway="no")) == [1, 0.4, 0]


@pytest.mark.parametrize(
    "words",
    [
        ["Local", "Minor Arterial", "Trail", "Sidewalk", "Railway", "Alley"],
        ["ROAD", "Road with sidewalk", "Footpath", "Private Road", "Ferry", "Proposed"],
        ["Rue", "Autoroute", "Sentier", "Piste cyclable", "Voie ferrée", "Escalier"],
        ["Gemeindestraße", "Autobahn", "Fußweg", "Radweg", "Straßenbahn", "Feldweg"],
        ["Calle", "Avenida", "Calle peatonal", "Sendero", "Ferrocarril", "Ciclovía"],
        ["улица", "дорога", "тротуар", "тропа", "железная дорога", "лестница"],
        ["市道", "国道", "歩道", "階段", "鉄道", "自転車道"],
        ["S1400", "S1200", "S1710", "S1730", "R1011", "S1820"],
    ],
)
def test_a_municipal_column_tells_paths_from_streets(words):
    frame = kilometres(CAT=words)
    assert km_by_direction(frame) == [2, 0, 0]
    note = read_lines(frame, Reading()).notes[0]
    assert (note.code, note.values["column"]) == ("lines_left_out", "cat")


def test_the_users_where_replaces_translated_classes():
    frame = kilometres(kind=["road", "road", "alley", "trail"])
    assert sd.load(frame, where="kind <> 'trail'").indicators["streets"] == 3
    assert km_by_direction(frame, network="walk") == [4, 0, 0]


@pytest.mark.parametrize(
    "columns",
    [
        {"st_type": ["Street", "Avenue", "Trail", "Path"]},
        {"name": ["Main Street", "High Street", "Railway Street", "Oak Trail"]},
        {"bike_facility": ["Shared road", "Shared road", "Bike path", "Trail"]},
        {"side": ["sidewalk", "sidewalk", "none", "none"]},
        {"access": ["private", "a", "b", "c"]},
    ],
)
def test_columns_about_other_things_drop_nothing(columns):
    assert km_by_direction(kilometres(**columns)) == [4, 0, 0]


def test_overture_among_connectors_or_without_subtype():
    frame = kilometres(**{"class": ["primary", "footway", "standard_gauge", None]})
    frame.loc[3, "geometry"] = shapely.Point(10, 45)
    assert km_by_direction(frame.drop(index=2)) == [1, 0, 0]
    assert km_by_direction(frame) == [1, 0, 0]
    assert km_by_direction(frame.assign(subtype=["road", "road", "rail", None])) == [1, 0, 0]


def rule(access_type, between=None, **when):
    return {"access_type": access_type, "when": when or None, "between": between}


@pytest.mark.parametrize("write", [list, json.dumps])
@pytest.mark.parametrize(
    ("rules", "km"),
    [
        ([rule("allowed", [0, 0.98], recognized=["as_private"])], [0.02, 0, 0]),
        ([rule("denied", half, heading="backward") for half in ([0, 0.5], [0.5, 1])], [0, 1, 0]),
        ([rule("denied", [0.25, 1], heading="forward")], [0.25, 0, 0.75]),
        ([rule("denied", heading="forward"), rule("denied", heading="backward")], [0, 0, 0]),
        ([rule("denied"), rule("allowed", heading="forward")], [0, 1, 0]),
        ([rule("denied"), rule("allowed", mode=["bus"])], [0, 0, 0]),
        (
            [rule("denied", heading="backward"), rule("allowed", using=["at_destination"])],
            [0, 1, 0],
        ),
        ([rule("denied", during="Mo 07:00-09:00"), rule("denied", mode=["hgv"])], [1, 0, 0]),
    ],
)
def test_overture_access_rules(write, rules, km):
    frame = kilometres(access_restrictions=[write(rules), None], **{"class": ["primary"] * 2})
    assert km_by_direction(frame) == [km[0] + 1, *km[1:]]


def test_overture_road_flags():
    flags = [
        [{"values": ["is_under_construction"]}],
        [{"values": ["is_abandoned"], "between": [0, 0.5]}],
        [{"values": ["is_bridge"]}],
    ]
    assert km_by_direction(kilometres(road_flags=flags, **{"class": ["primary"] * 3})) == [
        1.5,
        0,
        0,
    ]


def test_overture_rules_that_were_cut_short_are_refused():
    frame = kilometres(access_res=['[{"access_type": "den'], **{"class": ["primary"]})
    with pytest.raises(sd.InputError, match="GeoParquet"):
        read_lines(frame, Reading())


def test_an_export_of_openstreetmap_gets_no_junctions_that_the_map_lacks():
    frame = placed([[(0, 0), (200, 0)], [(100, 0.05), (100, 100)]], highway=["primary"] * 2)
    assert sd.load(frame.assign(osm_id=[1, 2])).indicators["streets"] == 2
    assert sd.load(frame).indicators["streets"] == 3


def test_a_column_headed_as_a_class_need_only_name_the_paths():
    assert km_by_direction(kilometres(rd_class=["A", "B", "C", "Footpath"])) == [3, 0, 0]
    assert km_by_direction(kilometres(remark=["A", "B", "C", "Footpath"])) == [4, 0, 0]


def test_many_points_do_not_hide_the_classes_of_the_lines():
    frame = kilometres(highway=["primary", "track", None, *["crossing"] * 5], feature_id=range(8))
    frame.loc[3:, "geometry"] = shapely.Point(10, 45)
    assert km_by_direction(frame) == [1, 0, 0]
