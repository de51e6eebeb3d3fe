"""Every question through the command line, Python and the app: seconds cold, and from the cache.

Each ends with its result folder and report. Python's imports are not counted, and the app is timed
from the form to the finished study. Run it on an otherwise idle machine.
"""

import logging
import os
import sys
import time
from functools import partial
from pathlib import Path

import geopandas as gpd
import pandas as pd
from common import SHARED, STREETDIFF, cold_cache, measured, run_chosen, timed

import streetdiff as sd

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from app_user import App
from made_up import placed
from made_up_plans import tree

CITIES = {
    "town": ("atlas/terre-haute", "atlas/surprise", "atlas/porto"),
    "Tokyo": ("great-cities/tokyo", "great-cities/paris", "great-cities/milan"),
    "Cairo": ("great-cities/cairo", "great-cities/paris", "great-cities/milan"),
}
PAIRS = ("A", "B"), ("A", "C")
_WORKERS_START_S = 3


def inputs_of(names, folder):
    """The city, two others, itself before a twentieth of its streets, and a plan in its middle."""
    city, *others = (SHARED / f"data/{name}.parquet" for name in names)
    earlier, plan = folder / "earlier.parquet", folder / "plan.geojson"
    gpd.read_parquet(city).sample(frac=0.95, random_state=0).to_parquet(earlier)
    centres = sd.load(city).centres
    placed(tree(), *centres[len(centres) // 2]).to_file(plan)
    sd.compare(dict(zip("ABC", (city, *others), strict=True))).save(folder / "saved", report=False)
    return city, others[0], earlier, plan, folder / "saved"


def by_command(city, other, earlier, plan, saved):
    def run(*words):
        return lambda out: measured(*STREETDIFF, *words, *(["-o", out] * (saved not in words)))[0]

    (saved.parent / "one.csv").write_text(f"name,file\nA,{city}\n")
    return {
        "describe": run("describe", city, "--quiet"),
        "compare": run("compare", city, other, "--quiet"),
        "similar": run("similar", city, "--quiet"),
        "within": run("within", city, "--quiet"),
        "resemble": run("resemble", city, "--to", "atlas:chicago", "--quiet"),
        "fit": run("fit", plan, "--in", city, "--quiet"),
        "change": run("change", earlier, city, "--quiet"),
        "experiment": run("experiment", "sensitivity", city, other, "--quiet"),
        "atlas build": run("atlas", "build", "--cities", saved.parent / "one.csv", "--quiet"),
        "contrast": run("contrast", saved, "--pair", *PAIRS[0], "--pair", *PAIRS[1]),
        "report": run("report", saved, "--quiet"),
    }


def by_python(city, other, earlier, plan, saved):
    def run(function, *arguments):
        return lambda out: timed(lambda: function(*arguments).save(out))[0]

    return {
        "describe": run(sd.describe, city),
        "compare": run(sd.compare, [city, other]),
        "similar": run(sd.similar, city),
        "within": run(sd.within, city),
        "resemble": run(sd.resemble, city, "atlas:chicago"),
        "fit": run(sd.fit, plan, city),
        "change": run(sd.change, earlier, city),
        "experiment": run(sd.experiment, "sensitivity", [city, other]),
        "atlas build": lambda out: timed(sd.build_atlas, [city], out)[0],
        "contrast": lambda _: timed(lambda: sd.open_result(saved).contrast(*PAIRS))[0],
        "report": run(sd.open_result, saved),
    }


def by_app(city, other, earlier, plan, _):
    def ask(command, out, cities=(city,), **fields):
        with App(out) as app:
            cards = [
                {"kind": "file", "label": path.stem, "file": app.upload(path)} for path in cities
            ]
            if command == "fit":
                features = gpd.read_file(plan).__geo_interface__["features"]
                drawn = app.client.post("api/plans", json={"label": "A", "features": features})
                fields["plans"] = [drawn.json()["name"]]
            time.sleep(_WORKERS_START_S)  # as while a user fills in the form
            start, form = time.perf_counter(), {"command": command, "cities": cards, **fields}
            name = app.client.post("api/results", json=form).json()["name"]
            while (state := app.client.get(f"api/results/{name}").json())["state"] != "finished":
                assert state["state"] != "stopped", state
                time.sleep(0.1)
            return time.perf_counter() - start

    return {name: partial(ask, name) for name in ("describe", "similar", "within", "fit")} | {
        "compare": partial(ask, "compare", cities=(city, other)),
        "resemble": partial(ask, "resemble", others=[{"kind": "atlas", "key": "chicago"}]),
        "change": partial(ask, "change", cities=(earlier, city)),
    }


def time_all(questions_of):
    """STREETDIFF_ONLY may name some of the questions and cities."""
    only, table = os.environ.get("STREETDIFF_ONLY", "").split(","), {}
    for label in [label for label in CITIES if label in only] or CITIES:
        with cold_cache() as folder:
            questions = questions_of(*inputs_of(CITIES[label], folder))
            for name in [name for name in questions if name in only] or questions:
                with cold_cache() as scratch:
                    cold, cached = (questions[name](scratch / f"{n}.atlas") for n in range(2))
                table.setdefault(name, {})[label] = f"{cold:.1f} / {cached:.1f}"
    print(pd.DataFrame(table).T.to_string())


def command_line():
    time_all(by_command)


def python():
    sd.figures.__all__  # noqa: B018  # so that Matplotlib's import is not counted either
    time_all(by_python)


def app():
    time_all(by_app)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    run_chosen(command_line, python, app)
