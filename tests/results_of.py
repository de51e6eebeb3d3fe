"""A small result of each question, made once."""

from functools import cache

import pandas as pd
from made_up import grid_lines, placed, town

import streetdiff as sd


@cache
def result_of(question):
    towns = [town(label, 10 * n, spacing=160 + 20 * n) for n, label in enumerate("ABCD", 1)]
    values = pd.DataFrame({"name": list("ABCD"), "income": [1, 2, 3, 5], "coast": list("aabb")})
    lines = grid_lines(km=4)
    return {
        "compare": lambda: sd.relate(sd.compare(towns), values, group="coast"),
        "describe": lambda: sd.describe(towns[:2]),
        "within": lambda: sd.within({"A": placed(grid_lines(km=12, spacing=220))}),
        "resemble": lambda: sd.resemble(towns[0], towns[1:3]),
        "similar": lambda: sd.similar(towns[0], towns[1:3]),
        "change": lambda: sd.change({"Old": placed(lines[5:])}, {"New": placed(lines)}),
        "fit": lambda: sd.fit({"Site": placed(grid_lines(km=0.8))}, towns[0]),
        "experiment": lambda: sd.experiment("learning-curve", towns[:2], model="morphology"),
        "replication": lambda: sd.experiment(
            "replication", ["atlas:zurich", "atlas:dubai", "atlas:hong-kong"]
        ),
    }[question]()
