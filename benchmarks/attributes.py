"""Does --attribute see other values on the same streets, and nothing else? On real cities."""

import logging
from functools import cache

import numpy as np
import pandas as pd
from common import SAMPLE_CITIES, run_chosen

import streetdiff as sd

TRAFFIC = {"motorway": 40e3, "trunk": 25e3, "primary": 15e3, "secondary": 8e3, "tertiary": 4e3}
LOCAL_TRAFFIC = 500
THREE_SAMPLES = ["sample:auckland", "sample:bucaramanga", "sample:liege"]
SURFACES = ["asphalt", "concrete", "gravel"]


@cache
def streets_of(source):
    return sd.load(source).network.to_geopandas()[["highway", "geometry"]]


def shuffled(streets, rng):
    return streets.assign(highway=rng.permutation(streets["highway"].to_numpy()))


def with_traffic(streets, rng, factor=1):
    typical = streets["highway"].str.removesuffix("_link").map(TRAFFIC).fillna(LOCAL_TRAFFIC)
    return streets.assign(traffic=factor * typical * rng.lognormal(0, 0.7, len(streets)))


def with_surface(streets, rng, shares=(0.6, 0.3, 0.1)):
    return streets.assign(surface=rng.choice(SURFACES, len(streets), p=shares))


def with_slope(streets, rng, deviation=2):
    return streets.assign(slope=rng.normal(0, deviation, len(streets)))


def gaps(streets, rng, how, share):
    """Which streets lose their value."""
    if how == "at random":
        return rng.random(len(streets)) < share
    if how == "on minor roads":
        is_minor = ~streets["highway"].str.removesuffix("_link").isin(list(TRAFFIC))
        return is_minor & (rng.random(len(streets)) < share / is_minor.mean())
    district = pd.factorize((streets.bounds[["minx", "miny"]] // 0.03) @ [1e5, 1])[0]
    order = rng.permutation(district.max() + 1)
    return np.isin(
        district, order[np.cumsum(np.bincount(district)[order]) <= share * len(district)]
    )


def report(title, make, attribute, sources=THREE_SAMPLES):
    rates, refused = [], 0
    for streets in map(streets_of, sources):
        one, other = make(streets, np.random.default_rng(0))
        try:
            result = sd.compare({"a": one, "b": other}, attribute=attribute, jobs=1)
            rates.append(result.rates["rate"][0])
        except sd.InputError:
            refused += 1
    found = f"{np.mean(rates):.3f} ({min(rates):.3f} to {max(rates):.3f})" if rates else "no rate"
    print(f"{title}: {found}, {refused} refused", flush=True)


def hierarchy():
    def raised(streets, rng):
        higher = {"tertiary": "secondary", "secondary": "primary", "primary": "trunk"}
        return streets, streets.assign(highway=streets["highway"].replace(higher))

    report(
        "classes shuffled, no --attribute",
        lambda s, rng: (s, shuffled(s, rng)),
        None,
        SAMPLE_CITIES,
    )
    report("classes shuffled", lambda s, rng: (s, shuffled(s, rng)), "highway", SAMPLE_CITIES)
    report("larger roads a level higher", raised, "highway", SAMPLE_CITIES)
    report(
        "both shuffled",
        lambda s, rng: (shuffled(s, rng), shuffled(s, rng)),
        "highway",
        SAMPLE_CITIES,
    )


def values():
    for name, add, change in (
        ("traffic", with_traffic, 2),
        ("slope", with_slope, 4),
        ("surface", with_surface, (0.35, 0.3, 0.35)),
    ):
        report(f"{name}, two draws", lambda s, rng, f=add: (f(s, rng), f(s, rng)), name)
        report(f"{name}, {change}", lambda s, rng, f=add, c=change: (f(s, rng), f(s, rng, c)), name)


def missing():
    for name, share in (("traffic", 0.4), ("traffic", 0.04), ("highway", 0.4)):
        for how in ("at random", "in districts", "on minor roads"):

            def make(streets, rng, name=name, share=share, how=how):
                one, other = with_traffic(streets, rng), with_traffic(streets, rng)
                return one, other.assign(**{name: other[name].mask(gaps(other, rng, how, share))})

            report(f"{name}, {share:.0%} missing {how}", make, name)


def noise():
    rng = np.random.default_rng(0)
    noisy = {
        str(n): with_surface(with_slope(s, rng), rng)
        for n, s in enumerate(map(streets_of, THREE_SAMPLES))
    }
    for attribute in (None, "slope", "surface"):
        means = sd.compare(noisy, attribute=attribute, jobs=1).rates[["rate", "distance"]].mean()
        print(f"with {attribute}: rate {means['rate']:.3f}, distance {means['distance']:.3f}")


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    run_chosen(hierarchy, values, missing, noise)
