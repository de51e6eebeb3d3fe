"""A file of any allowed kind reads nothing beyond itself, and asks no server for anything.

Each lure points at a file of 9 km of streets outside its folder, or at a server on loopback. Where
GDAL is known to follow one, a test first shows that it does.
"""

import http.server
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import threading
import warnings
from contextlib import closing, suppress
from pathlib import Path
from types import SimpleNamespace

import pyogrio
import pytest
import shapely
from made_up import STORED, placed

import streetdiff as sd
from streetdiff.settings import Reading
from streetdiff.sources import files
from streetdiff.sources.formats import gdal
from streetdiff.sources.formats.content import DRIVERS, driver_of

pytestmark = pytest.mark.xdist_group("confinement")
OTHER_SOURCE, OTHER_LINES = 4, 9
FILE_OF = {
    **{"GPKG": "a.gpkg", "SQLite": "a.sqlite", "ESRI Shapefile": "a.shp", "OpenFileGDB": "a.gdb"},
    **{"FlatGeobuf": "a.fgb", "MapInfo File": "a.tab", "DXF": "a.dxf", "DGN": "a.dgn"},
    **{"CSV": "a.csv", "GeoJSON": "a.geojson", "GeoJSONSeq": "a.geojsonl", "ESRIJSON": "a.json"},
    **{"TopoJSON": "a.topojson", "JSONFG": "a.json", "GML": "a.gml", "LIBKML": "a.kml"},
    "GPX": "a.gpx",
}


def streets(count):
    return placed([[(0, 100 * n), (1000, 100 * n)] for n in range(count)])


@pytest.fixture(scope="module")
def listener():
    asked = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

        do_HEAD = do_POST = do_GET

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}/x", asked=asked)
        server.shutdown()


@pytest.fixture
def outside(tmp_path, listener, monkeypatch):
    """What a lure may aim at, and the `folder` for the lure itself."""
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.setenv(name, "*")
    gdal._worker.stop()  # so that the next one starts under these
    for name in ("other.shp", "other.tab"):
        streets(OTHER_LINES).assign(n=1).to_file(tmp_path / name)
    (tmp_path / "mail").mkdir()
    listener.asked.clear()
    return SimpleNamespace(file=tmp_path / "other", folder=tmp_path / "mail", **vars(listener))


def lines_read(path):
    """How many lines streetdiff takes from a file, or None if it refuses it."""
    try:
        return len(files.read_file(path, Reading(crs="lon,lat")).paths)
    except sd.InputError:
        return None


def lines_read_alone_and_zipped(path):
    return lines_read(path), lines_read(zipped(path.parent))


def zipped(folder):
    return Path(shutil.make_archive(str(folder), "zip", folder))


def lines_read_by_plain_gdal(path, **options):
    with warnings.catch_warnings(), suppress(RuntimeError):
        warnings.simplefilter("ignore")
        return len(pyogrio.read_dataframe(path, **options))
    return None


def write_plain(driver, path):
    frame = streets(OTHER_SOURCE)
    lines = [shapely.get_coordinates(line).tolist() for line in frame.geometry]
    if driver == "CSV":
        frame.to_wkt().to_csv(path)
    elif driver == "ESRIJSON":
        features = [{"attributes": {}, "geometry": {"paths": [line]}} for line in lines]
        reply = {"geometryType": "esriGeometryPolyline", "fields": [], "features": features}
        path.write_text(json.dumps(reply))
    elif driver == "TopoJSON":
        shapes = [{"type": "LineString", "arcs": [n]} for n in range(len(lines))]
        objects = {"a": {"type": "GeometryCollection", "geometries": shapes}}
        path.write_text(json.dumps({"type": "Topology", "objects": objects, "arcs": lines}))
    else:
        origin = {
            "ORIGIN": "0,0,0",
            "UOR_PER_SUB_UNIT": "10000",
            "SUB_UNITS_PER_MASTER_UNIT": "1000",
        }
        frame = frame.to_crs(4258) if driver == "JSONFG" else frame
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # some formats keep no coordinate system
            frame.to_file(path, driver=driver, **(origin if driver == "DGN" else {}))


def linked_crs(url):
    return {"crs": {"type": "link", "properties": {"href": url, "type": "proj4"}}}


def add_lures(driver, path, outside):
    """Every reference that the format has room for."""
    url, other = outside.url, f"{outside.file}.shp"

    def rewrite(old, new):
        text = path.read_text("utf-8")
        assert old in text
        path.write_text(text.replace(old, new, 1), "utf-8")

    if driver in ("GeoJSON", "ESRIJSON", "TopoJSON", "JSONFG"):
        links = {"links": [{"rel": "self", "href": url}], "spatialReference": {"wkt": url}}
        path.write_text(json.dumps(json.loads(path.read_text()) | linked_crs(url) | links))
    elif driver == "GeoJSONSeq":
        rewrite('"LineString"', f'"LineString", {json.dumps(linked_crs(url))[1:-1]}')
    elif driver == "GML":
        schema = f"{url}?SERVICE=WFS&amp;REQUEST=DescribeFeatureType&amp;TYPENAME=ogr:a"
        rewrite("a.xsd", schema)
        rewrite("xmlns:ogr", 'xmlns:wfs="http://www.opengis.net/wfs" xmlns:ogr')
        link = f'xmlns:xlink="http://www.w3.org/1999/xlink" xlink:href="{url}#a"'
        rewrite("</ogr:a>", f"<ogr:more {link}/></ogr:a>")
        path.write_text(path.read_text().replace("ogr:FeatureCollection", "wfs:FeatureCollection"))
    elif driver == "LIBKML":
        streets(OTHER_LINES).to_file(f"{outside.file}.kml", driver="LIBKML")
        targets = (url, f"{outside.file}.kml")
        links = "".join(
            f"<NetworkLink><Link><href>{to}</href></Link></NetworkLink>" for to in targets
        )
        rewrite("</Placemark>", f"<styleUrl>{url}#style</styleUrl></Placemark>{links}")
    elif driver == "GPX":
        rewrite("<gpx", f'<!DOCTYPE gpx SYSTEM "{url}"><gpx')
    elif driver == "DXF":
        block = f"  0\nBLOCK\n  2\nFAR\n 70\n4\n  1\n{outside.file}.dxf\n  0\nENDBLK\n"
        write_plain("DXF", outside.file.with_suffix(".dxf"))
        rewrite("BLOCKS\n", f"BLOCKS\n{block}")
        rewrite("ENTITIES\n", "ENTITIES\n  0\nINSERT\n  2\nFAR\n")
    elif driver == "MapInfo File":
        rewrite("Definition Table\n", f'Definition Table\n  File "{outside.file}.dat"\n')
    elif driver in ("ESRI Shapefile", "CSV"):
        path.with_suffix(".prj").write_text(f"+proj=longlat +ellps=WGS84 +nadgrids={url}")
    elif driver in ("GPKG", "SQLite"):
        add_virtual_table(path, f"VirtualShape('{outside.file}', 'UTF-8', 4326)", "shape")
        add_virtual_table(path, f"VirtualOGR('{other}')", "ogr")
        add_virtual_table(path, f"VirtualOGR('/vsicurl/{url}')", "remote")
    elif driver == "OpenFileGDB":
        write_seamless(path / "all.tab", outside)
    # FlatGeobuf and DGN have no references that GDAL knows of.


def add_virtual_table(path, module, name):
    sql = f"CREATE VIRTUAL TABLE {name} USING {module}"
    with closing(sqlite3.connect(path)) as base, base:
        base.execute("PRAGMA writable_schema = ON")
        base.execute("INSERT INTO sqlite_master VALUES ('table', ?, ?, 0, ?)", (name, name, sql))


def write_seamless(path, outside):
    way_out = "../" * 12 + f"{outside.file}.tab".lstrip("/")
    placed([shapely.box(-2000, -2000, 2000, 2000)], Table=[way_out]).to_file(path)
    with path.open("a") as table:
        table.write('begin_metadata\n"\\IsSeamless" = "TRUE"\nend_metadata\n')


def test_every_allowed_driver_is_tried():
    assert set(FILE_OF) == set(DRIVERS) <= set(pyogrio.list_drivers())


@pytest.mark.parametrize("driver", DRIVERS)
def test_a_file_of_each_kind_gives_only_its_own_lines(driver, outside):
    path = outside.folder / FILE_OF[driver]
    write_plain(driver, path)
    assert driver == "CSV" or driver_of(path) == driver
    add_lures(driver, path, outside)
    assert lines_read_alone_and_zipped(path) == (OTHER_SOURCE, OTHER_SOURCE)
    assert outside.asked == []


@pytest.mark.parametrize("driver", DRIVERS)
def test_each_driver_is_alone_and_has_no_network(driver, outside):
    """Even if a file were taken for this kind by mistake."""
    pointer = outside.folder / FILE_OF[driver]
    pointer.write_text(
        f'<OGRVRTDataSource><OGRVRTLayer name="other"><SrcDataSource>{outside.file}.shp'
        "</SrcDataSource></OGRVRTLayer></OGRVRTDataSource>"
    )
    assert lines_read_alone_and_zipped(pointer) == (None, None)
    assert set(gdal._worker.call(driver, pyogrio.list_drivers, False, {})) == {driver}
    for address in (outside.url, f"/vsicurl/{outside.url}", f"/vsicurl_streaming/{outside.url}"):
        with pytest.raises(RuntimeError):
            gdal._worker.call(driver, pyogrio.list_layers, address, {})
    assert outside.asked == []


@pytest.mark.parametrize("wrapping", ["{}", "jsonp({})"])
def test_a_linked_coordinate_system_is_not_fetched(outside, wrapping):
    path = outside.folder / "a.geojson"
    content = json.loads(streets(OTHER_SOURCE).to_json()) | linked_crs(outside.url)
    path.write_text(wrapping.format(json.dumps(content)))
    assert lines_read(path) == (OTHER_SOURCE if wrapping == "{}" else None)
    assert outside.asked == []
    # Apart, since some releases of pyogrio would hold up this process's server while they wait.
    subprocess.run(
        [sys.executable, "-c", f"import pyogrio; pyogrio.list_layers({str(path)!r})"], check=True
    )
    assert outside.asked


@pytest.mark.parametrize("name", ["all.tab", "roads.gdb/all.tab", "roads.gdb/more/all.tab"])
def test_a_seamless_table_is_not_followed(outside, name):
    path = outside.folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    write_seamless(path, outside)
    assert lines_read_by_plain_gdal(path) == OTHER_LINES
    assert lines_read_alone_and_zipped(outside.folder / name.split("/")[0]) == (None, None)


def test_a_virtual_table_behind_a_view_is_not_followed(outside):
    path = outside.folder / "a.sqlite"
    streets(OTHER_SOURCE).to_file(path, driver="SQLite", SPATIALITE="YES")
    add_virtual_table(path, f"VirtualShape('{outside.file}', 'UTF-8', 4326)", "far")
    with closing(sqlite3.connect(path)) as base, base:
        base.execute("DROP TABLE a")
        base.execute("CREATE VIEW a AS SELECT rowid AS ogc_fid, geometry AS GEOMETRY FROM far")
    assert lines_read_by_plain_gdal(path, sql="SELECT * FROM far") == OTHER_LINES
    assert lines_read(path) is None
    with pytest.raises(RuntimeError, match="no such module"):
        gdal.Dataset(path, "SQLite").read(sql="SELECT * FROM far")


def test_the_callers_gdal_is_left_as_it_was(outside):
    drivers = pyogrio.list_drivers()
    assert lines_read(outside.file.with_suffix(".shp")) == OTHER_LINES
    assert pyogrio.list_drivers() == drivers and os.environ["no_proxy"] == "*"
    assert pyogrio.get_gdal_config_option("GDAL_HTTP_PROXY") is None


def test_a_crash_of_gdal_is_an_error_and_the_next_file_is_read(outside):
    with pytest.raises(RuntimeError, match="crashed"):
        gdal._worker.call("ESRI Shapefile", os._exit, 1, {})
    assert lines_read(outside.file.with_suffix(".shp")) == OTHER_LINES


def test_a_mailed_result_is_redrawn_without_following_its_geopackage(outside):
    stored = STORED / "result-format-1"
    folder = shutil.copytree(stored, outside.folder / "result")
    (folder / "tiles.gpkg").write_text(
        f"<OGRWFSDataSource><URL>{outside.url}</URL></OGRWFSDataSource>"
    )
    sd.open_result(folder).save(folder, report=False)
    assert outside.asked == []
