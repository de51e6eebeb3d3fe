"""OpenStreetMap files as editors, Overpass and osmium write them."""

import gzip

import osmium
import pytest

import streetdiff as sd
from streetdiff.sources.osm import stream as osm_xml

NODES = "".join(
    f'<node id="{2 * row + end + 1}" version="1" lat="{45 + row / 1000}" lon="{10 + end / 1000}"/>'
    for row in range(3)
    for end in range(2)
)
ROAD = '<tag k="highway" v="residential"/>'


def way(row, attributes='version="1"', tags=ROAD):
    steps = f'<nd ref="{2 * row + 1}"/><nd ref="{2 * row + 2}"/>'
    return f'<way id="{row + 1}" {attributes}>{steps}{tags}</way>'


def write(path, *elements):
    text = f'<?xml version="1.0"?>\n<osm version="0.6">{"".join(elements)}</osm>'.encode()
    path.write_bytes(gzip.compress(text) if path.suffix == ".gz" else text)
    return path


def street_count(source, **options):
    return sd.load(source, **options).indicators["streets"]


@pytest.mark.parametrize(
    ("name", "mark"),
    [
        ("map", 'action="delete"'),
        ("a.osm.gz", "user='a>b' action='delete' visible='true'"),
        ("a.xml", 'visible="false"'),
    ],
)
def test_deleted_ways_are_left_out(tmp_path, monkeypatch, name, mark):
    monkeypatch.setattr(osm_xml, "_BLOCK_BYTES", 7)  # so that every tag spans blocks
    folder = tmp_path / "José"
    folder.mkdir()
    path = write(folder / name, NODES, way(0, mark), way(1, 'action="modify"'), way(2))
    assert street_count(path) == 2


@pytest.mark.parametrize(
    "later", [way(0, 'version="2"'), way(0, 'version="2" visible="false"', "")]
)
def test_history_as_xml_is_refused(tmp_path, later):
    with pytest.raises(sd.InputError, match="history"):
        sd.load(write(tmp_path / "a.osm", NODES, way(0), later, way(1)))


def test_the_xml_of_a_failed_query_is_refused(tmp_path):
    remark = "<remark> runtime error: Query timed out </remark>"
    with pytest.raises(sd.InputError, match="timed out"):
        sd.load(write(tmp_path / "interpreter", NODES, way(0), remark))


@pytest.mark.parametrize("file_format", ["pbf", "osm"])
def test_locations_on_ways(tmp_path, file_format):
    path = tmp_path / "extract"
    target = osmium.io.File(str(path), f"{file_format},locations_on_ways=true")
    plain = write(tmp_path / "plain.osm", NODES, way(0), way(1), way(2))
    with osmium.SimpleWriter(target) as writer:
        for element in osmium.FileProcessor(str(plain)).with_locations():
            if element.is_way() or element.id <= 2:
                writer.add(element)
    assert street_count(path) == street_count("45,10", osm=path, size=2) == 3
