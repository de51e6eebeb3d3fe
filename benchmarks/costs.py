"""Awkward inputs against `describe` on as many ordinary streets: CPU time and peak memory."""

import os
import subprocess
import sys

import geopandas as gpd
import numpy as np
import shapely
from common import SHARED, cold_cache, run_chosen

import streetdiff as sd
from streetdiff.geometry.earth import Plane

PLANE = Plane(np.array([[10.0, 45.0]]))
CHICAGO = SHARED / "data/cities/chicago.parquet"


def cost(folder, *arguments):
    """CPU seconds, peak MB and exit code of one command in one process."""
    options = ("--quiet", "--no-report", "--jobs", "1", "-o", folder / "out")
    command = [sys.executable, "-m", "streetdiff", *map(str, (*arguments, *options))]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
        _, status, usage = os.wait4(run.pid, 0)
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    peak_mb = usage.ru_maxrss * bytes_per_unit / 1e6
    return usage.ru_utime + usage.ru_stime, peak_mb, os.waitstatus_to_exitcode(status)


def show(name, measured, ordinary):
    (seconds, peak_mb, code), (usual_s, usual_mb, _) = measured, ordinary
    print(
        f"{name}: exit {code}, {seconds:.1f} s ({seconds / usual_s:.1f} times describe), "
        f"{peak_mb:.0f} MB ({peak_mb / usual_mb:.2f} times)",
        flush=True,
    )


def saved(path, shapes_m):
    shapes = shapely.transform(shapes_m, PLANE.to_degrees)
    gpd.GeoDataFrame(geometry=shapes, crs=4326).to_parquet(path)
    return path


def mesh(corners, spacing_m):
    points = np.stack(np.meshgrid(*[np.arange(corners) * float(spacing_m)] * 2), axis=-1)
    points += np.random.default_rng(0).normal(0, spacing_m / 50, points.shape)
    sides = [np.stack([p[:-1], p[1:]], axis=2) for p in (points, points.swapaxes(0, 1))]
    return shapely.linestrings(np.concatenate(sides).reshape(-1, 2, 2))


def chicagos(count):
    """Copies side by side, in metres."""
    lines = gpd.read_parquet(CHICAGO).to_crs(4326).geometry.to_numpy()
    lines = shapely.transform(lines, Plane(shapely.get_coordinates(lines)).to_metres)
    shifts = 45_000 * np.column_stack(np.divmod(np.arange(count), 4))
    return np.concatenate([shapely.transform(lines, lambda xy, s=s: xy + s) for s in shifts])


def crowded():
    """19,800 lines: a mesh past the limit, one just within it, and a comb."""
    comb = shapely.linestrings([[(2 * n, 0), (2 * n, 100)] for n in range(19_800)])
    inputs = {"2 m mesh": mesh(100, 2), "7 m mesh": mesh(100, 7.2), "2 m comb": comb}
    with cold_cache() as folder:
        ordinary = cost(folder, "describe", saved(folder / "a.parquet", mesh(100, 100)))
        for name, lines in inputs.items():
            show(name, cost(folder, "describe", saved(folder / "a.parquet", lines)), ordinary)


def change(counts=(1, 10)):
    for count in counts:
        lines = chicagos(count)
        with cold_cache() as folder:
            before = saved(folder / "before.parquet", lines)
            ordinary = cost(folder, "describe", before)
        with cold_cache() as folder:
            before = saved(folder / "before.parquet", lines)
            after = saved(folder / "after.parquet", np.delete(lines, slice(None, None, 50)))
            for run in ("cold", "again"):
                show(f"{count} Chicagos, {run}", cost(folder, "change", before, after), ordinary)


def within():
    """The cost of making the districts, which should not grow with their number."""
    from time import process_time

    from streetdiff.cities.districts import as_cities

    city = sd.load(CHICAGO)
    for count in (2, 8, 32):
        strips = np.array_split(city.to_geopandas().geometry.to_numpy(), count)
        districts = {str(n): shapely.union_all(tiles) for n, tiles in enumerate(strips)}
        start = process_time()
        as_cities(city, districts, list(districts))
        print(f"{count} districts of Chicago: {process_time() - start:.2f} s")
    with cold_cache() as folder:
        ordinary = cost(folder, "describe", CHICAGO)
    with cold_cache() as folder:
        show("within Chicago", cost(folder, "within", CHICAGO), ordinary)


if __name__ == "__main__":
    run_chosen(crowded, change, within)
