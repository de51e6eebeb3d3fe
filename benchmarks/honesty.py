"""Does the rate lie? Cases where the truth is known, on real cities."""

import os
import sys
from dataclasses import replace
from functools import cache
from itertools import combinations, permutations
from pathlib import Path

import numpy as np
from common import SAMPLE_CITIES, SAMPLES, WHOLE_CITIES, cold_cache, run_chosen

import streetdiff as sd
from streetdiff.evaluation.pairs import Trial, score_pairs
from streetdiff.evaluation.rates import rate_of
from streetdiff.evaluation.sides import Side, Split
from streetdiff.evaluation.splits import split_together
from streetdiff.geometry.earth import Plane
from streetdiff.models.morphology import Morphology
from streetdiff.settings import Evaluation, Execution
from streetdiff.tiles.blocks import deal_blocks
from streetdiff.tiles.grid import centres_of


@cache
def cities():
    return [sd.load(source) for source in WHOLE_CITIES]


def rates(side_pairs, seed=0):
    """Rate, low and high for each pair of sides, (pairs, 3)."""
    evaluation = Evaluation(seed=seed)
    sides = [side for pair in side_pairs for side in pair]
    pairs = [(at, at + 1) for at in range(0, len(sides), 2)]
    (scores,) = score_pairs([Trial(Morphology(), evaluation, sides, pairs)], Execution())
    rows = [rate_of(own, evaluation) for own in scores.values()]
    return np.array([[row[key] for key in ("rate", "low", "high")] for row in rows])


def dealt_halves(city, share, rng):
    side = Side.of(city)
    block = split_together([side], Evaluation(), False)[0].block
    while True:
        names = rng.permutation(np.unique(block))
        first = np.isin(block, names[: max(round(share * len(names)), 2)])
        if min(first.sum(), (~first).sum()) >= 15:
            break
    splits = [Split(deal_blocks([block[own]], 5, rng)[0], block[own], 5) for own in (first, ~first)]
    return [
        replace(side.take(own), split=s) for own, s in zip((first, ~first), splits, strict=True)
    ]


def dealt():
    rng = np.random.default_rng(0)
    for name, share in (("1 to 1", 1 / 2), ("1 to 5", 1 / 6)):
        rate, low, high = rates(
            [dealt_halves(c, share, rng) for c in cities() for _ in range(15)]
        ).T
        covered = ((low <= 0.5) & (high >= 0.5)).mean()
        print(f"{name}: {len(rate)} trials, mean {rate.mean():.3f}, 0.5 inside {covered:.1%}")
    real = sd.compare(cities()).rates
    print(
        f"median half-width on {len(real)} real pairs: {((real.high - real.low) / 2).median():.3f}"
    )


def copies():
    for model, chosen in (("morphology", cities()), ("wl", cities()), ("edgecnn", cities()[2:3])):
        found = [sd.compare({"a": city, "b": city}, model=model).rates.rate[0] for city in chosen]
        print(f"{model}: {min(found):.3f} to {max(found):.3f} on {len(found)} cities")


def moved_pair(city, lat, degrees, seed):
    """The city and itself elsewhere, cut afresh, with the folds of the ground it came from."""
    home = Plane(city.centres)
    away = Plane(np.array([[city.facts.lon - 40, city.facts.lat if lat is None else lat]]))
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    turn = np.array([[cos, sin], [-sin, cos]])
    paths = city.network.paths
    paths = replace(paths, points=away.to_degrees(home.to_metres(paths.points) @ turn))
    moved = Side.of(sd.load(replace(city.network, paths=paths).to_geopandas()))
    back = home.to_degrees(away.to_metres(centres_of(moved.outlines)) @ turn.T)
    sides = [Side.of(city), replace(moved, outlines=np.tile(back, 2))]
    splits = split_together(sides, Evaluation(seed=seed), False)
    return [replace(side, split=s) for side, s in zip((sides[0], moved), splits, strict=True)]


def moved():
    for name, lat, degrees in (
        ("at 55° N", 55, 0),
        ("at the equator", 0, 0),
        ("turned 30°", None, 30),
    ):
        rate = rates([moved_pair(city, lat, degrees, 0) for city in cities()])[:, 0]
        each = ", ".join(f"{c.label} {r:.2f}" for c, r in zip(cities(), rate, strict=True))
        print(f"{name}: {rate.min():.2f} to {rate.max():.2f} ({each})")


def thinned():
    rng, sides = np.random.default_rng(0), list(map(Side.of, cities()))
    full = rates(list(combinations(sides, 2)))[:, 0].mean()
    pairs = [
        (a.take(np.sort(rng.permutation(len(a.tiles))[:40])), b) for a, b in permutations(sides, 2)
    ]
    thin = rates(pairs)[:, 0].mean()
    print(f"full {full:.3f}, one side of 40 tiles {thin:.3f}, difference {full - thin:.3f}")


def centrelines():
    """Needs NEATNET_SDIST, the path of neatnet-0.1.6.tar.gz."""
    sys.path.insert(0, str(Path(__file__).parents[1] / "scripts"))
    from make_samples import drive_streets

    archive = Path(os.environ["NEATNET_SDIST"])
    lines = [drive_streets(archive, label, "simplified") for label in SAMPLES]
    for clean in ("basic", "merge"):
        mapped = [sd.load(source, clean=clean) for source in SAMPLE_CITIES]
        pairs = [
            (Side.of(a), Side.of(sd.load(b, clean=clean)))
            for a, b in zip(mapped, lines, strict=True)
        ]
        own = np.mean([rates(pairs, seed)[:, 0] for seed in range(5)], axis=0)
        between = np.mean([sd.compare(mapped, seed=seed).rates.rate for seed in range(5)])
        print(
            f"{clean}: mapped against centrelines {own.mean():.3f} "
            f"{own.round(2)}, between {between:.3f}"
        )


def invariance():
    a, b, c = (SAMPLE_CITIES[at] for at in (1, 2, 5))
    found = []
    for chosen, jobs in (([a, b], 1), ([b, a], 2), ([c, b, a], 2)):
        with cold_cache():
            result = sd.compare(chosen, model=["morphology", "wl"], jobs=jobs)
        found.append([result.matrix_of(m).loc[SAMPLES[1], SAMPLES[2]] for m in result.models])
    print(f"largest change with order, company or jobs: {np.ptp(found, axis=0).max():g}")


if __name__ == "__main__":
    run_chosen(dealt, copies, moved, thinned, centrelines, invariance)
