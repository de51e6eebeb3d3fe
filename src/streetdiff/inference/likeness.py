"""What a matrix of pairs says: an order, a flat map, and the classic measures beside it."""

from collections.abc import Iterable
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from streetdiff.arrays import Array
from streetdiff.inference.sides import MOST_COMMON_GROUND
from streetdiff.network.indicators import NINE

LINK_RATE = 0.78  # the paper links two cities up to this rate
NO_MODEL_NAME = "none"  # in the rates of a study that gives only distances


def on_common_ground(rates: pd.DataFrame) -> pd.Series:
    """Which rows are of two sides with partly the same ground or streets: they show no likeness."""
    return (rates["common_ground"] > MOST_COMMON_GROUND) | rates["shares_streets"]


def main_model_of(rates: pd.DataFrame) -> str:
    """The first model that has rates."""
    return str(rates["model"].iloc[rates["rate"].notna().argmax()])


def rate_matrix(rates: pd.DataFrame, labels: Iterable[str], measure: str = "rate") -> pd.DataFrame:
    """One model's rates, or the distances, as a square table with NaN for a missing pair."""
    index = pd.Index(labels, name="city")
    a, b = index.get_indexer(rates["city_a"]), index.get_indexer(rates["city_b"])
    square = np.where(np.eye(len(index)), 0.5 if measure == "rate" else 0.0, np.nan)
    square[a, b] = square[b, a] = rates[measure]
    return pd.DataFrame(square, index, index.rename(None))


def mean_rates(matrix: pd.DataFrame) -> pd.Series:
    """Each city's mean over its pairs, from a `rate_matrix`."""
    return matrix.mask(np.eye(len(matrix), dtype=bool)).mean()


def lengths_of(rates: pd.DataFrame, labels: Iterable[str], model: str | None = None) -> Array:
    """How far apart to draw each two cities: the root of their distance, (cities, cities).

    Without distances it is 2 · rate - 1 of `model`. A pair that is missing, or lies on common
    ground, counts as average.
    """
    rates = rates[(rates["model"] == (model or main_model_of(rates))) & ~on_common_ground(rates)]
    if rates["distance"].isna().all():
        rates = rates.assign(distance=(2 * rates["rate"] - 1).clip(0) ** 2)
    squares = rate_matrix(rates, labels, "distance").fillna(rates["distance"].mean()).fillna(0)
    return np.asarray(np.sqrt(squares.to_numpy().clip(0)))


def tree_of(distance: Array) -> Array:
    condensed = squareform(distance, checks=False)
    tree: Array = hierarchy.linkage(condensed, "average", optimal_ordering=len(distance) <= 300)
    return tree


def order_of(distance: Array) -> Array:
    order: Array = hierarchy.leaves_list(tree_of(distance))
    return order


def flat_map(distance: Array) -> tuple[Array, float]:
    """Classical scaling to two dimensions, and the share of the variance that they show."""
    centring = np.eye(len(distance)) - 1 / len(distance)
    values, vectors = np.linalg.eigh(-centring @ distance**2 @ centring / 2)
    values, vectors = values[::-1].clip(0), vectors[:, ::-1]
    shown = values[:2].sum() / values.sum() if values.sum() else 1.0
    return vectors[:, :2] * np.sqrt(values[:2]), float(shown)


def scaled_indicators(cities: pd.DataFrame) -> pd.DataFrame:
    """Those of the nine that every city has, each from 0 at its lowest city to 1 at its highest."""
    nine = cities.set_index("city")[list(NINE)].dropna(axis=1)
    nine = nine.round(4)  # or scaling would blow up rounding noise, as in straight lines' circuity
    return ((nine - nine.min()) / (nine.max() - nine.min())).fillna(0.5)


def classic_similarities(cities: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Cosine and Spearman between cities' scaled indicators. Scaling needs three cities."""
    scaled = scaled_indicators(cities)
    if len(scaled) < 3 or scaled.shape[1] < 3:
        return {}
    unit = scaled.div(np.sqrt((scaled**2).sum(axis=1)), axis=0)
    return {"cosine": unit @ unit.T, "spearman": scaled.T.corr("spearman")}


def rank_agreement(rates: pd.DataFrame) -> pd.DataFrame:
    """Spearman's correlation between each two models' rates, over the pairs of cities."""
    by_model = rates.pivot(index=["city_a", "city_b"], columns="model", values="rate")
    agreement = by_model.corr("spearman")
    rows = [(a, b, agreement.loc[a, b]) for a, b in combinations(rates["model"].unique(), 2)]
    return pd.DataFrame(rows, columns=["model_a", "model_b", "spearman"])
