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
import shapely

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
    """Whole lines as steps of 1e-7 degrees, which compress well."""
    lines = shapely.get_parts(shapely.line_merge(shapely.multilinestrings(streets.geometry.array)))
    points = np.round(shapely.get_coordinates(lines) * 1e7).astype(np.int64)
    steps = np.diff(points, axis=0, prepend=0).T.astype(np.int32, order="C")
    np.savez_compressed(path, steps=steps, counts=shapely.get_num_coordinates(lines))


if __name__ == "__main__":
    for label in SAMPLES:
        write_sample(drive_streets(Path(sys.argv[1]), label), sample_path(label))
        print(f"{label}: {sample_path(label).stat().st_size / 1e6:.2f} MB")
