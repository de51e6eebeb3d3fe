"""Run every example in a release's README and docs, unchanged, against this checkout.

    python scripts/run_released_examples.py [COMMIT] [--page guide]

Each page runs in an empty folder, its blocks in order. The files that examples name are made up,
and places come from tests/osm_server.py, which holds a made-up town for each. Nothing leaves this
machine. The exit code is 1 if an example fails.
"""

import argparse
import os
import re
import shlex
import subprocess
import sys
import tempfile
import traceback
from contextlib import chdir, redirect_stderr, redirect_stdout
from functools import cache, partial
from io import StringIO
from pathlib import Path

ROOT = Path(__file__).parents[1]
sys.path[:0] = [str(ROOT / "src"), str(ROOT / "tests")]

import numpy as np  # noqa: E402
import shapely  # noqa: E402
from made_up import grid_city, placed, write_osm  # noqa: E402
from osm_server import OsmServer  # noqa: E402

from streetdiff.cli.main import run as run_command_line  # noqa: E402
from streetdiff.notes import log  # noqa: E402

BLOCK = re.compile(r"^```(bash|sh|python|py)\n(.*?)^```", re.MULTILINE | re.DOTALL)
# What an example may need that is not to be had here, by a word that shows it.
NOT_RUN = {
    "pip install": "installs packages",
    "dask scheduler": "starts a server",
    "tcp://HOST": "needs a cluster's address",
    "SLURMCluster": "needs SLURM",
    "import osmnx": "OSMnx would call the public servers",
    "--cities gawc30": "trains 435 neural networks on 30 downloads",
}
CONTRIBUTORS_PAGES = ("architecture", "contributing")  # their blocks are about a checkout
CENTRES = {
    "Braga": (-8.42, 41.55),
    "Chicago": (-87.65, 41.85),
    "Lima": (-77.03, -12.04),
    "Paris": (2.35, 48.85),
    "Portland": (-122.68, 45.52),
    "Porto": (-8.61, 41.15),
    "Vigo": (-8.72, 42.23),
}


def streets_of(place):
    number = list(CENTRES).index(place)
    return grid_city(*CENTRES[place], km=6, spacing=150 + 5 * number, seed=number)


@cache
def elements_of(*places):
    """The made-up towns at these places, as OpenStreetMap's nodes and ways."""
    ends = np.concatenate([shapely.get_coordinates(streets_of(name).geometry) for name in places])
    points, numbers = np.unique(ends, axis=0, return_inverse=True)
    nodes = [
        {"type": "node", "id": number, "lon": lon, "lat": lat}
        for number, (lon, lat) in enumerate(points.tolist(), 1)
    ]
    return nodes + [
        {
            "type": "way",
            "id": number,
            "nodes": pair,
            "tags": {"highway": "tertiary", "maxspeed": "50"},
        }
        for number, pair in enumerate((numbers.reshape(-1, 2) + 1).tolist(), 1)
    ]


def square_in(place, half_m):
    return placed([shapely.box(-half_m, -half_m, half_m, half_m)], *CENTRES[place])


def write_layers(path):
    streets_of("Lima").to_file(path, layer="roads")
    square_in("Lima", 2500).to_file(path, layer="outline")


FILES = {
    "portugal-latest.osm.pbf": lambda path: write_osm(path, elements_of("Porto", "Braga")),
    "galicia-latest.osm.pbf": lambda path: write_osm(path, elements_of("Vigo")),
    "porto.osm.pbf": lambda path: write_osm(path, elements_of("Porto")),
    "streets.gpkg": lambda path: streets_of("Lima").to_file(path),
    "streets.shp": lambda path: streets_of("Lima").to_file(path),
    "outline.gpkg": lambda path: square_in("Lima", 2500).to_file(path),
    "europe.osm.pbf": lambda path: write_osm(path, elements_of("Porto", "Braga", "Vigo")),
    "cities.csv": lambda path: path.write_text("name,country\nBraga,PT\nVigo,ES\n"),
    "porto.gpkg": lambda path: streets_of("Porto").to_file(path),
    "city.gpkg": write_layers,
    "plan.geojson": lambda path: grid_city(*CENTRES["Porto"], km=0.6, spacing=100).to_file(path),
}


def git(*arguments):
    return subprocess.check_output(["git", *arguments], cwd=ROOT, encoding="utf-8")


def run_command(line):
    program, *arguments = shlex.split(line, comments=True)
    if program != "streetdiff":
        raise ValueError(f"Cannot run {program}. Give the reason in NOT_RUN.")
    for name, write in FILES.items():
        if name in line and not Path(name).exists():
            write(Path(name))
    sys.argv = [program, *arguments]
    try:
        run_command_line()
    except SystemExit as stop:
        if stop.code:
            raise RuntimeError(f"exit code {stop.code}") from None
    finally:
        log.handlers = []


def examples_of(text):
    """Each example's text and the call that runs it. A page's Python blocks share their names."""
    names = {}
    for language, code in BLOCK.findall(text):
        if language.startswith("py"):
            yield code, partial(exec, code, names)
        else:
            for line in re.split(r"\n| && ", code.strip()):
                command = line.removeprefix(".venv/bin/")
                yield command, partial(run_command, command)


def outcome_of(code, run):
    """One of "ok", "skipped" and "FAILED", and what there is to say about it."""
    if code.startswith(("python3 -m venv", "pytest")):
        return "skipped", " (sets up or tests a checkout)"
    for word, reason in NOT_RUN.items():
        if word in code:
            return "skipped", f" ({reason})"
    output = StringIO()
    try:
        with redirect_stdout(output), redirect_stderr(output):
            run()
    except Exception:
        return "FAILED", f"\n{output.getvalue()}{traceback.format_exc()}"
    return "ok", ""


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("commit", nargs="?", default="86047dc", help="by default, release 0.1.0")
    parser.add_argument("--page", action="append", help="only this page, such as guide or README")
    asked = parser.parse_args()
    files = git("ls-tree", "-r", "--name-only", asked.commit, "README.md", "docs").splitlines()
    pages = [Path(name) for name in files if name.endswith(".md")]
    pages = [page for page in pages if page.stem not in CONTRIBUTORS_PAGES]
    outcomes = []
    with OsmServer() as server, tempfile.TemporaryDirectory() as scratch:
        server.maps += [partial(elements_of, place) for place in CENTRES]
        os.environ["STREETDIFF_OVERPASS_URL"] = os.environ["STREETDIFF_NOMINATIM_URL"] = server.url
        os.environ["STREETDIFF_CACHE"] = str(Path(scratch, "cache"))
        os.environ["no_proxy"] = "127.0.0.1"
        for page in pages:
            if asked.page and page.stem not in asked.page:
                continue
            with chdir(tempfile.mkdtemp(dir=scratch)):
                for code, run in examples_of(git("show", f"{asked.commit}:{page.as_posix()}")):
                    outcome, remark = outcome_of(code, run)
                    outcomes.append(outcome)
                    print(f"{outcome:8}{page.name}: {code.splitlines()[0]}{remark}", flush=True)
        server.shutdown()
    print(", ".join(f"{outcomes.count(word)} {word}" for word in ("ok", "skipped", "FAILED")))
    return int("FAILED" in outcomes or "ok" not in outcomes)


if __name__ == "__main__":
    sys.exit(main())
