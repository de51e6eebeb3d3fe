"""Files as people save them give the same streets as the table that they were made from."""

import gzip
import json
import shutil
import zipfile
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import shapely
from made_up import km, placed

import streetdiff as sd
from streetdiff import limits
from streetdiff.settings import Reading
from streetdiff.sources import files
from streetdiff.sources.boundary import read_polygons
from streetdiff.sources.files import read_file

LINES = [[(0, 100 * n), (1000, 100 * n)] for n in range(4)]  # 4 km


def streets(lon=10.0, lat=45.0):
    return placed(LINES, lon, lat, name=["Rue Léon", "B", "C", "D"], rank=[1, 1, 1, 2])


def zipped(folder):
    return shutil.make_archive(str(folder), "zip", folder.parent, folder.name)


@pytest.mark.parametrize(
    "name", ["a.gml", "a.kml", "a.tab", "a.mif", "a.geojsonl", "a.json", "a.gdb", "a.sqlite"]
)
def test_gis_formats_are_read_and_nothing_is_written_beside_them(tmp_path, name):
    path = tmp_path / "new!; José" / name
    (tmp_path / "plain").mkdir()
    drivers = {"a.json": "GeoJSON", "a.kml": "KML", "a.sqlite": "SQLite"}
    streets().to_file(tmp_path / "plain" / name, driver=drivers.get(name))
    (tmp_path / "plain" / "a.xsd").unlink(missing_ok=True)
    (tmp_path / "plain").rename(path.parent)
    before = set(path.parent.rglob("*"))
    assert (km(path), files.format_of(path)) == (4, "lines")
    assert set(path.parent.rglob("*")) == before


@pytest.mark.parametrize("name", ["a.shp", "a.geojson", "a.gdb", "a.gpkg"])
def test_archives_may_hold_folders_and_other_files(tmp_path, name):
    folder = tmp_path / "data"
    (folder / "__MACOSX").mkdir(parents=True)
    streets().to_file(folder / name)
    (folder / "README.txt").write_text("Our streets")
    (folder / "__MACOSX" / "._a.shp").write_text("junk")
    assert km(zipped(folder)) == 4
    assert km(shutil.make_archive(str(folder), "gztar", folder)) == 4


def test_layers_of_one_name_in_an_archive_can_be_chosen(tmp_path):
    for year, rows in (("2020", 2), ("2024", 4)):
        (tmp_path / "data" / year).mkdir(parents=True)
        streets().head(rows).to_file(tmp_path / "data" / year / "roads.shp")
    archive = zipped(tmp_path / "data")
    with pytest.raises(sd.InputError) as refusal:
        read_file(Path(archive), Reading())
    names = refusal.value.note.values["layers"].split(", ")
    assert [km(archive, layer=name) for name in names] == [2, 4]
    (tmp_path / "data" / "2024" / "roads.shx").unlink()
    with pytest.raises(sd.InputError, match="Cannot read"):  # not the other layer in silence
        sd.load(zipped(tmp_path / "data"))


def test_kmz_gzip_and_the_limit_on_unpacking(tmp_path, monkeypatch):
    streets().to_file(tmp_path / "doc.kml", driver="KML")
    with zipfile.ZipFile(tmp_path / "a.kmz", "w") as archive:
        archive.write(tmp_path / "doc.kml", "doc.kml")
    (tmp_path / "a.geojson.gz").write_bytes(
        gzip.compress(streets().to_json().encode() + b" " * 9000)
    )
    assert km(tmp_path / "a.kmz") == km(tmp_path / "a.geojson.gz") == 4
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 5000)
    with pytest.raises(sd.InputError, match="limit"):
        files.read_file(tmp_path / "a.geojson.gz", Reading())


@pytest.mark.parametrize(
    ("column", "separator", "encoding"),
    [("WKT", ",", "utf-8"), ("the_geom", ";", "cp1252"), ("geometry", "\t", "utf-8-sig")],
)
def test_csv_with_wkt(tmp_path, column, separator, encoding):
    table = streets().to_wkt().rename(columns={"geometry": column})
    table.to_csv(tmp_path / "a.csv", sep=separator, encoding=encoding, index=False)
    assert (km(tmp_path / "a.csv"), km(tmp_path / "a.csv", where="rank < 2")) == (4, 3)
    (tmp_path / "cities.csv").write_text("name,wkt\nPorto,POINT (-8.6 41.1)\n")
    assert files.holds_streets(tmp_path / "a.csv")
    assert not files.holds_streets(tmp_path / "cities.csv")


@pytest.mark.parametrize("name", ["a.gml", "a.geojsonl", "a.csv"])
def test_a_file_cut_inside_a_record_is_refused(tmp_path, name):
    path = tmp_path / name
    streets().to_wkt().to_csv(path) if name == "a.csv" else streets().to_file(path)
    content = path.read_bytes()
    for cut in (content.rindex(b"D") + 1, len(content) - 30):
        path.write_bytes(content[:cut])
        with pytest.raises(sd.InputError, match="truncated"):
            sd.load(path)


def test_a_wrong_cpg_matters_only_where_the_text_is_used(tmp_path):
    path = tmp_path / "a.shp"
    streets().to_file(path, encoding="cp1252")
    path.with_suffix(".cpg").write_text("UTF-8")
    assert (km(path), km(path, where="rank = 1")) == (4, 3)
    for options in ({"where": "name <> 'Rue Léon'"}, {"tile_column": "name"}):
        with pytest.raises(sd.InputError, match="cpg"):
            sd.load(path, **options)
    path.with_suffix(".cpg").write_text("1252")
    assert km(path, where="name <> 'Rue Léon'") == 3


def test_a_partitioned_folder_gives_its_column_and_all_of_it_is_hashed(tmp_path):
    folder = tmp_path / "theme=transportation" / "type=segment"
    for highway, rows in (("primary", [0, 1, 2]), ("footway", [3])):
        (folder / f"highway={highway}").mkdir(parents=True)
        part = streets().iloc[rows].assign(theme="transportation", type="segment")
        part.to_parquet(folder / f"highway={highway}" / "part-0.parquet")
    (folder / "_SUCCESS").touch()
    assert km(folder) == km(folder / "highway=primary" / "part-0.parquet") == 3
    (folder / "highway=footway").rename(folder / "highway=pedestrian")
    digest = files.content_digest(folder)
    (folder / "highway=pedestrian").rename(folder / "highway=path")
    assert files.content_digest(folder) != digest


def test_the_geometry_type_of_parquet_keeps_its_coordinate_system(tmp_path):
    frame = streets().to_crs(32632)

    class Wkb(pa.ExtensionType):
        def __arrow_ext_serialize__(self):
            return json.dumps({"crs": frame.crs.to_json_dict()}).encode()

        @classmethod
        def __arrow_ext_deserialize__(cls, storage, _):
            return cls(storage, "geoarrow.wkb")

    shapes = Wkb(pa.binary(), "geoarrow.wkb").wrap_array(pa.array(frame.geometry.to_wkb()))
    pq.write_table(pa.table({"shape": shapes}), tmp_path / "a.parquet", store_schema=False)
    assert km(tmp_path / "a.parquet") == 4


def test_the_digest_covers_companions(tmp_path):
    streets().to_file(tmp_path / "a.mif")
    digest = files.content_digest(tmp_path / "a.mif")
    streets().assign(rank=7).to_file(tmp_path / "b.mif")
    (tmp_path / "b.mid").replace(tmp_path / "a.mid")
    assert files.content_digest(tmp_path / "a.mif") != digest


def test_options_taken(tmp_path):
    streets().to_file(tmp_path / "a.json", driver="GeoJSON")
    streets().to_parquet(tmp_path / "a.parquet")
    (tmp_path / "b.json").write_text('{"version": 0.6, "elements": []}')
    of_tables = {"where", "crs", "tile_column", "direction_column"}
    assert files.options_taken(tmp_path / "a.json") == of_tables | {"layer"}
    assert (
        files.options_taken(tmp_path / "a.parquet") == files.options_taken(streets()) == of_tables
    )
    assert files.format_of(tmp_path / "b.json") == "json"
    assert files.options_taken(tmp_path / "b.json") == {"where"}
    assert files.options_taken(None) == set()


@pytest.mark.parametrize("nested", [False, True])
def test_one_page_of_an_arcgis_reply_is_refused(tmp_path, nested):
    def page(is_cut):
        flag = {"exceededTransferLimit": is_cut}
        reply = json.loads(streets().to_json()) | ({"properties": flag} if nested else flag)
        (tmp_path / "query").write_text(json.dumps(reply))
        return tmp_path / "query"

    assert km(page(False)) == 4
    with pytest.raises(sd.InputError, match="one page"):
        sd.load(page(True))


def swapped(frame):
    return frame.set_geometry(shapely.transform(frame.geometry.array, lambda xy: xy[:, ::-1]))


@pytest.mark.parametrize("town", [(5.57, 50.63), (-74.0, 40.72), (139.7, 35.68)])
def test_swapped_axes_are_refused_and_the_remedy_works(town):
    frame = swapped(streets(*town))
    with pytest.raises(sd.InputError, match=r'swapped\? If so, give crs="lat,lon"'):
        sd.load(frame)
    assert km(frame, crs="lat,lon") == 4


def test_a_true_place_far_from_towns_is_read():
    assert km(streets(-30, 30)) == 4  # at sea either way
    assert km(streets(50.63, 5.57), crs="lon,lat") == 4


def test_a_swapped_boundary_is_refused_and_the_remedies_work():
    outline = swapped(placed([shapely.box(0, 0, 900, 900)], 5.57, 50.63))
    with pytest.raises(sd.InputError, match=r"swapped.*projected"):
        read_polygons(outline)
    for mended, corner in (
        (swapped(outline), (5.57, 50.63)),
        (outline.to_crs(3857), (50.63, 5.57)),
    ):
        assert np.allclose(read_polygons(mended).total_bounds[:2], corner, atol=0.01)


def test_a_boundary_file_can_name_its_layer(tmp_path):
    path = tmp_path / "areas.gpkg"
    for name, top_m in (("south", 150), ("all", 400)):
        placed([shapely.box(-50, -50, 1050, top_m)], name=[name]).to_file(path, layer=name)
    with pytest.raises(sd.InputError, match="Choose one") as refusal:
        read_polygons(path)
    assert read_polygons(str(refusal.value).split('"')[1])["name"].tolist() == ["south"]
    assert read_polygons(f"{path}|layername=all")["name"].tolist() == ["all"]
    assert [km(streets(), boundary=f"{path}:{name}") for name in ("south", "all")] == [2, 4]


def test_nodes_and_edges_as_files_or_as_a_pair(tmp_path):
    points = placed([shapely.Point(0, 0), shapely.Point(1000, 0), shapely.Point(1000, 2000)])
    nodes = gpd.GeoDataFrame(points.get_coordinates(), geometry=points.geometry)
    edges = pd.DataFrame({"u": [0, 1], "v": [1, 2]})
    nodes[["x", "y"]].to_csv(tmp_path / "nodes.csv", index_label="id")
    edges.to_csv(tmp_path / "edges.csv", index=False)
    assert km((nodes, edges)) == km(tmp_path) == km(tmp_path / "edges.csv") == 3
