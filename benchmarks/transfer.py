"""Does the distance say which city a model will transfer from? Uses ../shared/data.

A model learns a fact about streets from their geometry in one city, and is tried in each of the
others. Ways to choose that source are set against pooling all the sources.
"""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from common import SHARED, run_chosen
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from scipy.stats import spearmanr
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import mean_absolute_error, roc_auc_score

import streetdiff as sd
from streetdiff.cities.city import cleaned_network
from streetdiff.geometry.earth import bearing_deg, on_sphere_m
from streetdiff.network.indicators import NINE

STREETS = 3000  # of each city, to learn from and to try on
LEAST_STREETS = 200
FOLDS = 11  # a pool leaves out one fold of the cities, so with eleven cities only the target
CLASSIC = [*NINE[2:], "orientation_order"]  # the first two need the directions of traffic
CLASSES = ["motorway", "trunk", "primary", "secondary", "tertiary"]


def geometry_of(network):
    """For each street, what straight lines between junctions show of it and round it."""
    ends, points = network.ends, on_sphere_m(network.junctions)
    bearing = bearing_deg(*network.junctions[ends.T])
    arms = pd.DataFrame(
        {
            "junction": ends.T.ravel(),
            "street": np.tile(np.arange(len(ends)), 2),
            "bearing": np.r_[bearing, bearing + 180],
            "length": np.tile(network.straight_m, 2),
        }
    ).reset_index()
    met = arms.merge(arms, on="junction").query("street_x != street_y")
    met["turn"] = np.abs((met["bearing_x"] - met["bearing_y"]) % 360 - 180)
    by_arm = met.groupby("index_x").agg({"turn": ["min", "max"], "length_y": "mean"})
    at_ends = by_arm.reindex(arms.index).fillna(-1).to_numpy().reshape(2, len(ends), -1)
    tree, middles = KDTree(points), points[ends].mean(axis=1)
    near = [tree.query_ball_point(middles, radius, return_length=True) for radius in (150, 500)]
    counts = np.sort(network.street_count[ends], axis=1)
    return np.column_stack([network.straight_m, counts, *np.sort(at_ends, axis=0), *near])


def class_of(network):
    roads = pd.Series(network.attributes["highway"]).str.removesuffix("_link")
    return roads.map({name: rank for rank, name in enumerate(CLASSES)}).fillna(len(CLASSES))


def sampled(features, truth):
    known = np.flatnonzero(~np.isnan(truth))
    rows = np.random.default_rng(0).permutation(known)[:STREETS]
    return features[rows], truth[rows]


def errors_of(data, is_class):
    """(sources, targets), and for each target that of all the pool, and of as many as one city."""
    rng = np.random.default_rng(0)

    def trained(features, truth):
        if is_class:
            model = HistGradientBoostingClassifier(max_iter=60, early_stopping=False)
        else:
            model = HistGradientBoostingRegressor("absolute_error", early_stopping=False)
        return model.fit(features, truth)

    def error(model, features, truth):
        if is_class:
            return 1 - roc_auc_score(truth, model.decision_function(features))
        return mean_absolute_error(truth, model.predict(features))

    models = [trained(*city) for city in data]
    errors = np.array([[error(model, *city) for city in data] for model in models])
    pools, fold = np.zeros((2, len(data))), np.arange(len(data)) % FOLDS
    for held_out in np.unique(fold):
        others = [city for city, its in zip(data, fold, strict=True) if its != held_out]
        features, truth = map(np.concatenate, zip(*others, strict=True))
        few = rng.permutation(len(truth))[:STREETS]
        for row, model in enumerate([trained(features, truth), trained(features[few], truth[few])]):
            for target in np.flatnonzero(fold == held_out):
                pools[row, target] = error(model, *data[target])
    return errors, pools


def with_interval(by_target):
    """The mean over targets, and its 95% interval by resampling them."""
    means = np.random.default_rng(0).choice(by_target, (2000, len(by_target))).mean(axis=1)
    return "{:.3f} ({:.3f} to {:.3f})".format(by_target.mean(), *np.percentile(means, [2.5, 97.5]))


def judge(task, result, data, is_class):
    data = {
        label: (features, truth)
        for label, (features, truth) in data.items()
        if len(truth) >= LEAST_STREETS and (not is_class or 0.02 < truth.mean() < 0.98)
    }
    labels, cities = list(data), result.cities.set_index("city")
    classic = cities.loc[labels, CLASSIC].transform(lambda one: (one - one.mean()) / one.std())
    places = on_sphere_m(cities.loc[labels, ["lon", "lat"]].to_numpy())
    gaps = {
        "the distance": result.distances.loc[labels, labels].to_numpy(),
        "eight classic indicators": cdist(classic, classic),
        "kilometres": cdist(places, places),
    }
    errors, (pooled, small_pool) = errors_of(list(data.values()), is_class)
    is_other = ~np.eye(len(labels), dtype=bool)

    def by_target(square):
        return square.T[is_other].reshape(len(labels), -1)

    of_sources, rows, chosen = by_target(errors), {}, {}
    for name, gap in gaps.items():
        pairs = zip(by_target(gap), of_sources, strict=True)
        chosen[name] = of_sources[np.arange(len(labels)), by_target(gap).argmin(axis=1)]
        rows[name] = {
            "rank correlation": with_interval(np.array([spearmanr(*p)[0] for p in pairs]))
        }
    chosen |= {"chance": of_sources.mean(axis=1), "pooling": pooled, "a pool of 3,000": small_pool}
    for name, error in chosen.items():
        rows[name] = rows.get(name, {}) | {
            "error": f"{error.mean():.3f}",
            "less the distance's": with_interval(error - chosen["the distance"]),
            "beats it in": f"{(error < chosen['the distance']).mean():.0%}",
        }
    unit = "1 - AUC" if is_class else "mean absolute error in km/h"
    print(
        f"{task}: {len(labels)} cities, {unit}. The best source in hindsight has "
        f"{of_sources.min(axis=1).mean():.3f}."
    )
    print(pd.DataFrame(rows).T.fillna("").to_string(), flush=True)


def great_cities():
    result = sd.compare(SHARED / "data/great-cities/SOURCES.csv", distance_only=True)
    main, curved = {}, {}
    for label in result.labels:
        network = cleaned_network(result.city(label))
        features = geometry_of(network)
        if "highway" in network.attributes.texts:
            main[label] = sampled(features, (class_of(network) < len(CLASSES)).to_numpy(float))
        curved[label] = sampled(features, 1.0 * (network.length_m > 1.05 * network.straight_m))
    judge("Is it a main road?", result, main, is_class=True)
    judge("Does it curve?", result, curved, is_class=True)


def speed_limits():
    paths = sorted((SHARED / "data/tags").glob("*.parquet"))
    result, data = sd.compare(paths, distance_only=True), {}
    for label, path in zip(result.labels, paths, strict=True):
        network, tagged = cleaned_network(result.city(label)), gpd.read_parquet(path)
        middles = shapely.line_interpolate_point(network.paths.lines(), 0.5, normalized=True)
        limits = tagged["maxspeed_kmh"].to_numpy(float)[
            shapely.STRtree(tagged.geometry).nearest(middles)
        ]
        data[label] = sampled(np.column_stack([geometry_of(network), class_of(network)]), limits)
    judge("What is its speed limit, by its class too?", result, data, is_class=False)


if __name__ == "__main__":
    run_chosen(great_cities, speed_limits)
