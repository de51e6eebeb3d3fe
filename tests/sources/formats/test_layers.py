"""Which layers are read, and files that hold only a part or are in a less common form."""

import json

import pandas as pd
import pytest
import shapely
from made_up import km, placed

import streetdiff as sd
from streetdiff.sources.boundary import read_polygons


def streets(count=4, first=0, **columns):
    """Separate lines of 1 km."""
    return placed([[(0, 100 * n), (1000, 100 * n)] for n in range(first, first + count)], **columns)


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"numberMatched": 9, "numberReturned": 4}, "4 of 9 features"),
        ({"totalFeatures": 9}, "4 of 9 features"),
        ({"numberMatched": "unknown", "links": [{"rel": "next"}]}, "a next page"),
        ({"numberMatched": 4, "numberReturned": 4, "links": [{"rel": "next"}]}, None),
        ({"numberMatched": 4, "numberReturned": 2}, None),  # the user has joined the pages
        ({"numberMatched": 9, "numberReturned": 9}, None),  # or has removed some features
    ],
)
def test_one_page_of_a_reply_in_geojson_is_refused(tmp_path, members, cause):
    path = tmp_path / "reply.json"
    path.write_text(json.dumps(json.loads(streets().to_json()) | members))
    if cause is None:
        assert km(path) == 4
    else:
        with pytest.raises(sd.InputError, match=f"one page.*{cause}"):
            sd.load(path)


@pytest.mark.parametrize(
    ("attributes", "is_whole"),
    [
        ('numberMatched="9" numberReturned="4"', False),
        ('numberMatched="unknown" numberReturned="4" next="page-2"', False),
        ('numberMatched="4" numberReturned="4"', True),
    ],
)
def test_one_page_of_a_reply_in_gml_is_refused(tmp_path, attributes, is_whole):
    path = tmp_path / "reply.gml"
    streets().to_file(path)
    path.write_text(path.read_text().replace("xmlns:ogr", f"{attributes} xmlns:ogr", 1))
    if is_whole:
        assert km(path) == 4
    else:
        with pytest.raises(sd.InputError, match="one page"):
            sd.load(path)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.sqlite", {"driver": "SQLite", "SPATIALITE": "YES"}),
        ("a.gdb", {"driver": "OpenFileGDB"}),
        ("a.kml", {"driver": "LIBKML"}),
    ],
)
def test_spatialite_a_geodatabase_and_kml_keep_their_columns(tmp_path, name, options):
    streets(kind=list("aaab")).to_file(tmp_path / name, **options)
    assert (km(tmp_path / name), km(tmp_path / name, where="kind = 'a'")) == (4, 3)


def test_layers_that_are_named_are_read_together(cli, tmp_path):
    path = tmp_path / "town.gpkg"
    streets(2, kind=["road", "trail"]).to_file(path, layer="main")
    streets(3, 2, KIND=["road"] * 3).to_crs(32632).to_file(path, layer="local")
    streets(0).to_file(path, layer="empty", geometry_type="LineString")
    with pytest.raises(sd.InputError, match=r"the layers main, local\. Choose"):
        sd.load(path)
    assert km(path, layer=["main", "local"]) == km(path, layer=["local", "main", "main"]) == 4
    assert (km(f"{path}:local"), km(f"A=B={path}|layername=main")) == (3, 1)
    assert km(path, layer=["main", "local"], where="kind <> 'x'") == 5
    run = cli("describe", path, "--layer", "main", "--layer", "local", "--no-report", "-o", "out")
    assert run.code == 0
    assert sd.open_result("out").cities["street_km"][0] == pytest.approx(4, rel=0.005)


def write_kml(path, folders):
    def placemark(shape):
        points = " ".join(f"{x},{y}" for x, y in shapely.get_coordinates(shape))
        line = f"<coordinates>{points}</coordinates>"
        ring = f"<outerBoundaryIs><LinearRing>{line}</LinearRing></outerBoundaryIs>"
        kind = shape.geom_type
        return f"<Placemark><{kind}>{ring if kind == 'Polygon' else line}</{kind}></Placemark>"

    body = "".join(
        f"<Folder><name>{name}</name>{''.join(map(placemark, frame.geometry))}</Folder>"
        for name, frame in folders
    )
    kml = f'<kml xmlns="http://www.opengis.net/kml/2.2"><Document>{body}</Document></kml>'
    path.write_text(kml, "utf-8")
    return path


def test_the_folders_of_a_kml_are_one_set_of_streets(tmp_path):
    folders = [
        ("Main roads", streets(2)),
        ('Léon\'s "new" streets\\', streets(3, 2)),
        ("Main roads", streets(1, 5)),
        ("Footpaths", streets(1, 6)),
        ("Notes", streets(0)),
        ("Site", placed([shapely.box(0, 0, 900, 900)])),
    ]
    path = write_kml(tmp_path / "sketch.kml", folders)
    assert (km(path), km(path, network="walk"), km(path, layer="Main roads")) == (6, 7, 2)
    assert km(path, where="kml_folder LIKE 'L%'") == 3
    assert len(read_polygons(path)) == 1


def test_a_kml_may_have_a_folder_for_each_street(tmp_path):
    lines = streets(450)
    folders = [(f"Line {n}", lines.iloc[[n]]) for n in range(len(lines))]
    assert km(write_kml(tmp_path / "cad.kml", folders)) == pytest.approx(450, rel=0.005)


@pytest.mark.parametrize(
    ("name", "headings", "options"),
    [
        ("a.csv", ["x1", "y1", "x2", "y2"], {}),
        ("a.txt", ["X1", "Y1", "X2", "Y2"], {"sep": "\t"}),
        ("a.csv", ["Start X", "Start Y", "End X", "End Y"], {"sep": ";", "decimal": ","}),
    ],
)
def test_segments_as_two_ends(tmp_path, name, headings, options):
    ends = streets().to_crs(32632).get_coordinates().to_numpy().reshape(-1, 4)
    table = pd.DataFrame(ends, columns=headings).assign(Choice=[5, 40, 300, 2000])
    table.to_csv(tmp_path / name, index_label="Ref", **options)
    assert km(tmp_path / name, crs=32632) == 4
    assert km(tmp_path / name, crs=32632, where="choice > 30") == 3
    table.iloc[2, 3] = None
    table.to_csv(tmp_path / name, index_label="Ref", **options)
    with pytest.raises(sd.InputError, match="line 4, lacks one of"):
        sd.load(tmp_path / name, crs=32632)


def test_a_linked_coordinate_system_is_asked_for(tmp_path):
    link = {"crs": {"type": "link", "properties": {"href": "data.crs", "type": "proj4"}}}
    path = tmp_path / "a.geojson"
    path.write_text(json.dumps(json.loads(streets().to_crs(32632).to_json()) | link))
    with pytest.raises(sd.InputError, match="cannot be degrees"):
        sd.load(path)
    assert km(path, crs=32632) == 4
