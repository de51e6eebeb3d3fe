"""A script that prints the nodes or ways of its standard input in osmium's OPL text format.

Handing objects to Python one by one is slow, and osmium's location and id indexes grow with the
file and lose negative ids. Through a pipe, osmium stays in C++ and Arrow parses whole batches.
The caller opens the file, because on Windows osmium cannot open a path that is not ASCII.
"""

import sys

import osmium


def dump(file_format: str, kind: str) -> None:
    """Print "nodes", "ways" or "located ways", and then the header's facts on standard error."""
    entities = osmium.osm.NODE if kind == "nodes" else osmium.osm.WAY
    # XML does not say whether it holds history, so the caller checks every way's version.
    is_xml = file_format != "pbf"
    filters = [] if kind == "nodes" or is_xml else [osmium.filter.KeyFilter("highway")]
    output = "opl,add_metadata=" + ("version" if is_xml else "false")
    if kind == "located ways":
        output += ",locations_on_ways=true"
    with (
        osmium.io.Reader(osmium.io.File("-", file_format), entities) as reader,
        osmium.SimpleWriter(osmium.io.File("-", output), 1 << 19) as writer,
    ):
        header = reader.header()
        if header.has_multiple_object_versions:
            sys.exit("HasHistory")
        osmium.apply(reader, *filters, writer)
    features = (header.get(f"pbf_optional_feature_{number}") for number in range(16))
    print(header.get("osmosis_replication_timestamp"), *features, file=sys.stderr)


if __name__ == "__main__":
    try:
        dump(*sys.argv[1:])
    except Exception as error:
        sys.exit(str(error))
