"""Planted truths for `fit`, and its speed. docs/plans.md gives the figures."""

import resource
import sys
import time

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from common import SHARED, cold_cache, measured, run_chosen
from pyproj import Proj

import streetdiff as sd

TRIALS = 50
# Each city takes pieces of its partner: a grid against a web, or a suburb against a dense town.
# None of them set a constant of `fit`.
PARTNERS = [
    (SHARED / "data/cities/chicago.parquet", SHARED / "data/cities/madrid.parquet"),
    (SHARED / "data/cities/memphis.parquet", SHARED / "data/cities/sevilla.parquet"),
    ("sample:salt-lake-city", "sample:liege"),
]
LEAST_STREETS_PER_KM2 = 60  # of the tile round which a piece is cut, and of the piece
SLIP_M = 4


class Town:
    def __init__(self, source, **options):
        self.city = sd.load(source, **options)
        self.streets = self.city.network.to_geopandas().geometry
        self.built = self.city.centres[
            np.diff(self.city.tiles.street_offsets) >= LEAST_STREETS_PER_KM2
        ]

    def piece(self, side_m, rng):
        """A random built-up square: the flat map round it, and its streets in metres."""
        while True:
            lon, lat = rng.choice(self.built) + rng.uniform(-0.003, 0.003, 2)
            flat = Proj(proj="aeqd", lon_0=lon, lat_0=lat, datum="WGS84")
            near = self.streets.cx[lon - 0.02 : lon + 0.02, lat - 0.02 : lat + 0.02]
            square = shapely.box(*np.array([-1, -1, 1, 1]) * side_m / 2)
            cut = shapely.intersection(near.to_crs(flat.crs).to_numpy(), square)
            lines = shapely.get_parts(cut)
            lines = lines[shapely.length(lines) > 0]
            is_filled = (
                shapely.multilinestrings(lines).convex_hull.area > 0.7 * square.area
                if len(lines)
                else False
            )
            if is_filled and len(lines) >= max(12, LEAST_STREETS_PER_KM2 * square.area / 1e6):
                return flat, lines


def redrawn(lines, flat, rng):
    """In Web Mercator, with each end up to 4 m short or long, so that no two share a vertex."""
    loose = []
    for line in shapely.get_parts(shapely.line_merge(shapely.multilinestrings(lines))):
        points = shapely.get_coordinates(shapely.simplify(line, 0.2))
        for end, inner in ((0, 1), (-1, -2)):
            step = points[end] - points[inner]
            length_m = max(np.hypot(*step), 0.01)
            points[end] += step / length_m * max(rng.uniform(-SLIP_M, SLIP_M), -length_m / 3)
        loose.append(shapely.LineString(points))
    return gpd.GeoSeries(loose, crs=flat.crs).to_crs(3857)


def trials(partners, count, sizes, seed=0):
    """A row per plan. A foreign piece takes the place of the own one of its trial."""
    rng = np.random.default_rng(seed)
    pairs = [tuple(map(Town, pair)) for pair in partners]
    pairs += [pair[::-1] for pair in pairs]
    rows = []
    for number, (home, other) in enumerate(pairs):
        plans = {}
        for trial in range(number, count, len(pairs)):
            for size, draw_side_m in sizes.items():
                side_m = draw_side_m(rng)
                flat, own = home.piece(side_m, rng)
                plans[f"{size}/own/{trial}"] = redrawn(own, flat, rng)
                plans[f"{size}/foreign/{trial}"] = redrawn(other.piece(side_m, rng)[1], flat, rng)
        labels = list(plans)
        for start in range(0, len(labels), 20):
            some = {label: plans[label] for label in labels[start : start + 20]}
            rows.append(sd.fit(some, home.city).tables["fit"].assign(city=home.city.label))
    table = pd.concat(rows, ignore_index=True)
    table[["size", "piece", "trial"]] = table["plan"].str.split("/", expand=True)
    return table


SIZES = {"1.3 km": lambda rng: 1300, "10-30 ha": lambda rng: np.sqrt(rng.uniform(10, 30) * 1e4)}


def planted():
    """How many plans are over the 90th percentile."""
    start = time.process_time()
    table = trials(PARTNERS, TRIALS, SIZES)
    percentiles = table[["percentile_surroundings", "percentile_city"]]
    over = (percentiles > 90).assign(trials=1, without=percentiles.isna().any(axis=1))
    print(over.groupby([table["size"], table["piece"]]).sum().to_string())
    print(over.groupby([table["size"], table["piece"], table["city"]]).sum().to_string())
    print(percentiles.groupby([table["size"], table["piece"]]).median().round().to_string())
    print(f"{time.process_time() - start:.0f} s of CPU")


def speed():
    """The whole command on a cached city, against the start of Python and its libraries."""
    source = SHARED / "data/cities/new-york.parquet"
    with cold_cache() as folder:
        town, rng = Town(source, tile_size=900), np.random.default_rng(0)
        flat, lines = town.piece(1300, rng)
        redrawn(lines, flat, rng).to_file(folder / "plan.gpkg")
        fit = ["fit", folder / "plan.gpkg", "--in", source, "--no-report", "--quiet"]
        fit += ["--tile-size", 900, "-o", folder / "out"]
        commands = {"imports": ["-c", "import streetdiff.api"], "fit": ["-m", "streetdiff", *fit]}
        for name, command in commands.items():
            before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            seconds, peak_mb = measured(sys.executable, *command)
            cpu_s = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
            print(f"{name}: {seconds:.1f} s, {cpu_s:.1f} s of CPU, {peak_mb:.0f} MB")
        print(f"{len(town.city.tiles)} tiles")


if __name__ == "__main__":
    run_chosen(planted, speed)
