"""Large cities, and runs that are killed."""

import subprocess
import sys
import time

import numpy as np
import pandas as pd
from common import SAMPLE_CITIES, WHOLE_CITIES, cold_cache, measured, run_chosen, timed

import streetdiff as sd
from streetdiff.geometry.earth import Plane
from streetdiff.models.morphology import Morphology

COMMAND = (sys.executable, "-m", "streetdiff", "compare", "--quiet")


def patchwork(cities, tiles, lon, rng):
    """One large city from real ones, each turned at random so that no tile repeats exactly."""
    import geopandas as gpd
    import shapely

    away, pieces = Plane(np.array([[lon, 0.0]])), []
    while tiles > 0:
        city = cities[len(pieces) % len(cities)]
        city = city.take(np.arange(min(tiles, len(city.tiles))))
        angle = rng.uniform(0, 2 * np.pi)
        turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        whole, home = city.network.paths, Plane(city.centres)
        near = shapely.contains_xy(city.to_geopandas().union_all(), *city.network.junctions.T)
        lines = whole.take(near[city.network.ends].all(axis=1)).lines()
        shift = 70_000 * np.array(divmod(len(pieces), 4))
        pieces.append(
            shapely.transform(
                lines, lambda xy, h=home, t=turn, s=shift: away.to_degrees(h.to_metres(xy) @ t + s)
            )
        )
        tiles -= len(city.tiles)
    return gpd.GeoDataFrame(geometry=np.concatenate(pieces), crs=4326)


def large():
    cities, rng, found = list(map(sd.load, WHOLE_CITIES)), np.random.default_rng(0), []
    for tiles in (440, 4450):  # turning and cutting afresh loses a tenth
        with cold_cache() as folder:
            for side in (0, 1):
                patchwork(cities[side::2], tiles, 20 * side, rng).to_parquet(
                    folder / f"{side}.parquet"
                )
            found.append(
                measured(*COMMAND, *sorted(folder.glob("*.parquet")), "-o", folder / "out")
            )
            row = sd.open_result(folder / "out").rates.iloc[0]
            others = [Morphology(most_exact=10**6), Morphology(most_exact=Morphology.rank)]
            exact, ranked = (sd.compare(folder / "out", model=m).rates["rate"][0] for m in others)
        print(
            f"{row.tiles_a} and {row.tiles_b} tiles: {found[-1][0]:.0f} s, {found[-1][1]:.0f} MB, "
            f"rate {row.rate:.3f}, exact {exact:.3f}, at the fixed rank {ranked:.3f}"
        )
    print("{:.1f} times the time, {:.1f} times the memory".format(*np.divide(*found[::-1])))


def killed_runs(*options):
    """Half the runs replace an earlier result. All are killed at random, and resumed."""
    command = [
        *COMMAND,
        *SAMPLE_CITIES[1:3],
        SAMPLE_CITIES[5],
        "--model",
        "morphology",
        "--model",
        "sp",
        "--no-report",
        *options,
    ]
    rng, quiet = np.random.default_rng(0), {"stdout": subprocess.DEVNULL}
    with cold_cache() as folder:
        seconds, _ = timed(subprocess.run, [*command, "-o", folder / "out"], check=True, **quiet)
        expected, earlier = sd.open_result(folder / "out").rates, sd.compare(SAMPLE_CITIES[1:3])
    same = whole = 0
    for trial in range(20):
        with cold_cache() as folder:
            out = folder / "out"
            if trial % 2:
                earlier.save(out, report=False)
            with subprocess.Popen([*command, "-o", out], stderr=subprocess.DEVNULL, **quiet) as run:
                time.sleep(rng.uniform(0.2, 1) * seconds)
                run.kill()
            if out.exists():
                left = sd.open_result(out)
                is_known = any(left.rates.equals(rates) for rates in (expected, earlier.rates))
                whole += (
                    is_known
                    and len(pd.read_csv(out / "rates.csv")) == len(left.rates)
                    and len(left.scores()) > 0
                )
            else:
                whole += not trial % 2
            subprocess.run([*command, "-o", out], check=True, **quiet)
            same += sd.open_result(out).rates.equals(expected)
    print(
        f"of 20 killed runs, {whole} left a whole result or none, and "
        f"{same} resumed to the same rates"
    )
    return expected


def killed():
    from distributed import LocalCluster

    here = killed_runs()
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        there = killed_runs("--scheduler", cluster.scheduler_address)
    print(f"the cluster's rates equal this machine's: {here.equals(there)}")


if __name__ == "__main__":
    run_chosen(large, killed)
