"""One extract in four layouts must give the same drivable streets and directions.

Give the path of the Parquet file that QuackOSM made from the same extract, with all tags in one
map, as the argument. Without it, that layout is written here.
"""

import sys
import tempfile
from pathlib import Path

import geopandas as gpd
import numpy as np
import osmium
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyogrio
import shapely
from common import SHARED

from streetdiff.geometry.earth import great_circle_m
from streetdiff.settings import Reading
from streetdiff.sources.files import read_file

EXTRACT = SHARED / "data/files/osm/porto.osm.pbf"
COLUMNS = (
    "highway",
    "oneway",
    "junction",
    "access",
    "motor_vehicle",
    "motorcar",
    "service",
    "area",
)
TOLERANCE = 0.005


def whole_ways():
    """The tags and the line of each way, of any kind, whose nodes are all in the extract."""
    ways = osmium.FileProcessor(EXTRACT).with_locations()
    for way in ways.with_filter(osmium.filter.EntityFilter(osmium.osm.WAY)):
        if len(way.nodes) > 1 and all(node.location.valid() for node in way.nodes):
            yield dict(way.tags), shapely.LineString([(node.lon, node.lat) for node in way.nodes])


def write_layouts(folder):
    tags, lines = zip(*whole_ways(), strict=True)
    maps = pa.array([list(own.items()) for own in tags], pa.map_(pa.string(), pa.string()))
    table = pa.table({"tags": maps, "geometry": shapely.to_wkb(lines)})
    pq.write_table(table, folder / "map.parquet")
    pyogrio.read_dataframe(EXTRACT, layer="lines").to_file(folder / "lines.gpkg")
    columns = {key[:10]: [own.get(key) for own in tags] for key in (*COLUMNS, "barrier")}
    gpd.GeoDataFrame(columns, geometry=list(lines), crs=4326).to_file(folder / "columns.shp")
    parquet = {"QuackOSM": Path(sys.argv[1])} if sys.argv[1:] else {"Map": folder / "map.parquet"}
    return parquet | {"GDAL lines": folder / "lines.gpkg", "Shapefile": folder / "columns.shp"}


def segments_of(path):
    """Each distinct segment, from its lesser end, with its length and the ways that it runs."""
    raw = read_file(path, Reading())
    segments, owner = raw.paths.segments()
    ends = raw.paths.points[segments.T]
    start, end = np.round(ends * 1e7).astype(np.int64) @ [2**31, 1]
    ways = (
        np.where((start < end)[:, None], raw.directions[owner], raw.directions[owner][:, ::-1]) > 0
    )
    table = pd.DataFrame(ways, columns=["forward", "back"]).assign(km=great_circle_m(*ends) / 1000)
    return table.groupby([np.minimum(start, end), np.maximum(start, end)]).max()


def main():
    expected = segments_of(EXTRACT)
    print(f"PBF: {expected.km.sum():.2f} km")
    holds = True
    with tempfile.TemporaryDirectory() as folder:
        for name, path in write_layouts(Path(folder)).items():
            got = segments_of(path)
            both = expected.join(got.add_suffix("_got"), how="inner")
            turned = (both.forward != both.forward_got) | (both.back != both.back_got)
            error = got.km.sum() / expected.km.sum() - 1
            print(
                f"{name}: {got.km.sum():.2f} km ({error:+.3%}); {len(both):,} of the PBF's "
                f"{len(expected):,} segments, {turned.sum():,} with another direction"
            )
            holds &= abs(error) <= TOLERANCE and not turned.any()
    sys.exit(0 if holds else "The layouts differ.")


if __name__ == "__main__":
    main()
