"""Write the sample cities from neatnet's source distribution.

pip download --no-deps --no-binary neatnet neatnet==0.1.6
python scripts/make_samples.py neatnet-0.1.6.tar.gz
"""

import io
import sys
import tarfile
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from streetdiff.geometry.paths import Paths
from streetdiff.sources.attributes import precedence
from streetdiff.sources.samples import SAMPLES, sample_path
from streetdiff.sources.tags.filters import wanted_rows

FOLDERS = (
    *("aleppo_1133", "auckland_869", "bucaramanga_4617", "douala_809"),
    *("liege_1656", "slc_4881", "wuhan_8989"),
)


def drive_streets(archive: Path, label: str, name: str = "original") -> gpd.GeoDataFrame:
    """A sample as mapped ("original"), or as neatnet's centrelines ("simplified")."""
    ending = f"data/{FOLDERS[SAMPLES.index(label)]}/{name}.parquet"
    with tarfile.open(archive) as tar:
        member = next(member for member in tar if member.name.endswith(ending))
        streets = gpd.read_parquet(io.BytesIO(tar.extractfile(member).read()))
    return streets[wanted_rows(streets, "drive")].to_crs(4326)


def write_sample(streets: gpd.GeoDataFrame, path: Path) -> None:
    """Whole lines as steps of 1e-7 degrees, which compress well, and each segment's class."""
    lines = shapely.get_parts(shapely.line_merge(shapely.multilinestrings(streets.geometry.array)))
    points = np.round(shapely.get_coordinates(lines) * 1e7).astype(np.int64)
    steps = np.diff(points, axis=0, prepend=0).T.astype(np.int32, order="C")
    classes = sorted(set(streets["highway"]), key=precedence)
    ends, row = _segments(streets.geometry.to_numpy())
    ends["class"] = pd.Index(classes).get_indexer(streets["highway"])[row]
    class_of = ends.groupby([0, 1, 2, 3])["class"].min()  # the higher, where two ways overlap
    segment_class = class_of[pd.MultiIndex.from_frame(_segments(lines)[0])].to_numpy(np.uint8)
    counts = shapely.get_num_coordinates(lines)
    np.savez_compressed(
        path, steps=steps, counts=counts, classes=classes, segment_class=segment_class
    )


def _segments(lines: np.ndarray) -> tuple[pd.DataFrame, np.ndarray]:
    """The coordinates of each segment's ends, the lesser end first, and its line."""
    paths = Paths.of_lines(lines)
    segments, line = paths.segments()
    ends = np.sort(paths.points.view(complex)[segments, 0])
    return pd.DataFrame(ends.view(float)), line


if __name__ == "__main__":
    for label in SAMPLES:
        write_sample(drive_streets(Path(sys.argv[1]), label), sample_path(label))
        print(f"{label}: {sample_path(label).stat().st_size / 1e6:.2f} MB")
