"""What the pretrained encoder adds to `morphology`, what that costs, and whom it flatters."""

import logging

import numpy as np
import pandas as pd
from common import CITY_TABLES, PAPER20, STREETDIFF, cold_cache, measured, run_chosen
from learn_encoder import TWIN_FOLDER, UNSEEN, UNSEEN_BY_TWIN, cities_in_quarters, description_in
from learn_scale import built_up

import streetdiff as sd
from streetdiff.models.pretrained import Pretrained

MODELS = "morphology", "pretrained"
LEAST_TILES, LARGE_TILES = 25, 150


def paper():
    """On 20 of the paper's cities, none of which it has seen. Each study has a cold cache."""
    square, seconds, rates = ("--area", "square", "--size", 20), {}, {}
    for model in MODELS:
        with cold_cache() as folder:
            study = ("compare", "--cities", PAPER20, *square, "--model", model, "--quiet")
            seconds[model] = measured(*STREETDIFF, *study, "-o", folder / "out")[0]
            rates[model] = sd.open_result(folder / "out").rates["rate"]
        print(f"{model}: {rates[model].mean():.4f} in {seconds[model]:.1f} s")
    print(f"higher in {(rates['pretrained'] > rates['morphology']).sum()} of 190 pairs")
    print(f"{seconds['pretrained'] / seconds['morphology']:.2f} times as long")


def crossover():
    """Two quarters of the cities, each of which only one of two encoders has seen.

    It needs the twin of scripts/learn_encoder.py.
    """
    table, rows = cities_in_quarters(*CITY_TABLES), []
    packaged, twin = Pretrained(), Pretrained(description=description_in(TWIN_FOLDER))
    for quarter, seen, unseen in ((UNSEEN, twin, packaged), (UNSEEN_BY_TWIN, packaged, twin)):
        chosen = table[table["quarter"] == quarter]
        cities = dict(zip(chosen["city"], map(built_up, chosen["path"]), strict=True))
        cities = {name: city for name, city in cities.items() if len(city.tiles) >= LEAST_TILES}
        models = {"morphology": "morphology", "seen": seen, "unseen": unseen}
        found = {name: sd.compare(cities, model=model).rates for name, model in models.items()}
        fewer = found["seen"][["tiles_a", "tiles_b"]].min(axis=1)
        rates = pd.DataFrame({name: of_model["rate"] for name, of_model in found.items()})
        rows.append(rates.assign(quarter=quarter, is_large=fewer >= LARGE_TILES))
        print(f"quarter {quarter}: {len(cities)} cities, {np.round(rates.mean(), 4).to_dict()}")
    pairs = pd.concat(rows)
    for name, chosen in (("all", pairs), ("large cities", pairs[pairs["is_large"]])):
        means = chosen.groupby("quarter").mean().mean()
        print(
            f"{name}, {len(chosen)} pairs: gain {means.unseen - means.morphology:.4f} when unseen, "
            f"and {means.seen - means.unseen:.4f} more when seen"
        )


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    run_chosen(paper, crossover)
