"""A script that prints a file's nodes, or its highways, in osmium's OPL text format.

Handing objects to Python one by one is slow, and osmium's location and id indexes grow with the
file and lose negative ids. Through a pipe, osmium stays in C++ and Arrow parses whole batches.
"""

import sys

import osmium


def dump(path: str, file_format: str, kind: str) -> None:
    entities = osmium.osm.NODE if kind == "nodes" else osmium.osm.WAY
    filters = [] if kind == "nodes" else [osmium.filter.KeyFilter("highway")]
    with (
        osmium.io.Reader(osmium.io.File(path, file_format), entities) as reader,
        osmium.SimpleWriter(osmium.io.File("-", "opl,add_metadata=false"), 1 << 19) as writer,
    ):
        header = reader.header()
        if header.has_multiple_object_versions:
            raise RuntimeError("it holds the map's history, not the map of one day")
        osmium.apply(reader, *filters, writer)
    print(header.get("osmosis_replication_timestamp"), file=sys.stderr)


if __name__ == "__main__":
    try:
        dump(*sys.argv[1:])
    except Exception as error:
        sys.exit(str(error))
