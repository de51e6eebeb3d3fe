"""From held-out verdicts to a rate and its 95% interval.

In a city with G blocks, N tiles and recall r, where a block has h hits among n tiles:

    v  = max(G / (G - 1) · Σ(h - r·n)² / N², 1 / N²)
    SE = √(v_a + v_b) / 2
    the interval holds each true rate p with |rate - p| ≤ t · factor(p) · SE

t is Student's, with Satterthwaite's degrees of freedom. The floor is the variance of a single miss,
which keeps an interval at a rate of 1. A held-out block also trains the fits that score the others,
which ties the verdicts together. The factor allows for that, and runs straight between these:

| Model | Factor at a true rate |
|---|---|
| `morphology`, `pretrained` | 1.55 at 0.5, 1.3 at 0.7, 0.93 from 0.85 |
| Any other | 1.3 at 0.5, 1.1 from 0.75 |

They were set by dealing the blocks of real cities into halves, on the cities that set the scale and
seven others. The first row was set for `morphology` and the second for `wl`. They are assumed for
the rest, neural models included. benchmarks/intervals.py judges them on other cities.

If one side holds a copy of the other's streets that lies elsewhere, each held-out tile's twin
trains the other side, and the rate falls far under 0.5. Such a pair gets no rate by any model, and
no rank. It needs an interval wholly under 0.5, and one of two confirmations:

- The one-sided p-value is under 0.0001.
- A quarter of the smaller side's junctions recur in the other, by the lengths of their three
  shortest streets.

A copy of only a part lowers the rate, and may go unnoticed. So does any copy under
`--distance-only`.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from streetdiff.arrays import Array, block_sums, ratio
from streetdiff.descriptions.shape import Shape
from streetdiff.inference.estimates import Estimates, Terms, pairs_by_city, satterthwaite
from streetdiff.inference.trials import PairScores
from streetdiff.settings import Evaluation
from streetdiff.tiles.container import Tiles
from streetdiff.tiles.grid import CEDED

# True rates, and the factor at each. It runs straight between them, and level beyond.
_BY_MODEL = dict.fromkeys(("morphology", "pretrained"), ((0.5, 0.7, 0.85), (1.55, 1.3, 0.93)))
_OTHER_MODELS = (0.5, 0.75), (1.3, 1.1)

SHARED_STREETS = "the two share streets, so there is no rate"
_SURELY_BELOW = 1e-4  # a p-value: parts of one city fall below 0.5 by luck, and must keep a rate
_ONE_SIDED = 0.9  # a gap between the two recalls
_Z = float(ndtri(0.975))
_UNKNOWN = ("recall_a", "recall_b", "balanced_accuracy", "majority_baseline", "p_value")

_NEARER = 4  # times than the next junction: by chance, about one in 65 is
_LEAST_SHARE = 0.25


def error_factor(model: str, rate: Array | float) -> Array:
    """The factor at a true rate."""
    return np.asarray(np.interp(rate, *_BY_MODEL.get(model, _OTHER_MODELS)))


def calibrated_interval(model: str, rate: float, half_width: float) -> tuple[float, float]:
    """Each end is the true rate from which this one lies at the edge of what is likely.

    `half_width` is that before any factor.
    """
    true_rates = np.array([0, *_BY_MODEL.get(model, _OTHER_MODELS)[0], 1])
    reach = half_width * error_factor(model, true_rates)
    # A very wide reach can shrink faster than the true rate grows, and interp needs a rise.
    highest, lowest = np.maximum.accumulate(true_rates + reach), true_rates - reach
    return float(np.interp(rate, highest, true_rates)), float(np.interp(rate, lowest, true_rates))


def rate_of(scores: PairScores, evaluation: Evaluation) -> dict[str, Any]:
    """The columns of rates.csv. A failed fit has a note and no rate.

    So has a pair whose rate is surely under 0.5, and `shares_streets` marks it: only a copy of a
    held-out tile on the other side can teach a model the wrong answer.

    `p_value` is the one-sided p-value of the rate for cities that do not differ.
    """
    tested = [~np.isnan(side.hit) for side in scores.sides]
    row: dict[str, Any] = dict.fromkeys(("rate", "low", "high"), np.nan)
    tiles = [int((side.split.fold != CEDED).sum()) for side in scores.sides]
    row |= {"tiles_a": tiles[0], "tiles_b": tiles[1]} | dict.fromkeys(_UNKNOWN, np.nan)
    row |= {"common_ground": scores.common_ground, "shares_streets": False}
    row |= {"training": scores.training, "failure": ""}
    counts = np.array([rows.sum() for rows in tested])
    if scores.failure or not counts.all():
        return row | failure_columns(scores.failure or "a city has no test tiles")
    hits = [side.hit[rows].astype(float) for side, rows in zip(scores.sides, tested, strict=True)]
    recalls = np.array([of_side.mean() for of_side in hits])
    weights = _weights(counts, evaluation)
    rate, baseline = float(weights @ recalls), float(weights.max())
    if evaluation.split == "blocks":
        blocks = [side.split.block[rows] for side, rows in zip(scores.sides, tested, strict=True)]
        variances, degrees_by_part = np.transpose(list(map(_recall_variance, hits, blocks)))
        variances *= weights**2
        error, degrees_of_freedom = (
            np.sqrt(variances.sum()),
            satterthwaite(variances, degrees_by_part),
        )
        low, high = calibrated_interval(
            scores.model, rate, error * stdtrit(degrees_of_freedom, 0.975)
        )
        p_value = stdtr(
            degrees_of_freedom, (baseline - rate) / (error_factor(scores.model, baseline) * error)
        )
    else:
        effective_tiles = 1 / (weights**2 / counts).sum()
        low, high = _wilson_interval(rate, effective_tiles)
        p_value = ndtr((baseline - rate) / np.sqrt(baseline * (1 - baseline) / effective_tiles))
    if max(high, recalls.mean()) < 0.5 and 1 - p_value < _SURELY_BELOW:
        return row | {"shares_streets": True, "note": SHARED_STREETS}
    known = (*recalls, recalls.mean(), counts.max() / counts.sum(), p_value)
    row |= {"rate": rate, "low": low, "high": high} | dict(zip(_UNKNOWN, known, strict=True))
    return row | {"note": "one verdict for nearly every tile" * bool(np.ptp(recalls) > _ONE_SIDED)}


def failure_columns(cause: str) -> dict[str, str]:
    """Why a pair has no rate: as `failure`, which is not saved, and in the `note`."""
    return {"failure": cause, "note": cause and f"failed: {cause}"}


def without_shared_streets(rates: pd.DataFrame) -> pd.DataFrame:
    """Rows of `rate_of`, with no rate by any model for a pair that one found to share streets."""
    is_shared = rates.groupby(["city_a", "city_b"])["shares_streets"].transform("any")
    figures = {name: rates[name].mask(is_shared) for name in ("rate", "low", "high", *_UNKNOWN)}
    note = rates["note"].mask(is_shared, SHARED_STREETS)
    return rates.assign(
        **figures, shares_streets=is_shared, note=note, failure=rates["failure"].mask(is_shared, "")
    )


def _weights(counts: Array, evaluation: Evaluation) -> Array:
    return np.full(2, 0.5) if evaluation.balanced else counts / counts.sum()


def _recall_variance(hits: Array, block: Array) -> tuple[float, int]:
    """Clustered by block, with its degrees of freedom."""
    residuals = np.bincount(np.unique(block, return_inverse=True)[1], hits - hits.mean())
    groups, tiles = len(residuals), len(hits)
    if groups < 2:
        return 0.25, 1  # the most that a share can vary
    clustered = groups / (groups - 1) * (residuals @ residuals) / tiles**2
    # Never less than one miss would give, so that a rate of 1 keeps an interval.
    return max(float(clustered), 1 / tiles**2), groups - 1


def _wilson_interval(rate: float, tiles: float) -> tuple[float, float]:
    pull = _Z**2 / tiles
    centre = (rate + pull / 2) / (1 + pull)
    half = np.sqrt(pull * rate * (1 - rate) + pull**2 / 4) / (1 + pull)
    return min(centre - half, rate), max(centre + half, rate)


def rate_estimates(
    rates: pd.DataFrame,
    labels: Sequence[str],
    hits_by_city: Iterable[tuple[pd.DataFrame, Array]],
    balanced: bool,
) -> Estimates:
    """One model's rates, with the terms that differences and means need.

    Args:
        rates: Rows of rates.csv.
        labels: The cities.
        hits_by_city: For each city, its hits with a row per tile and a column per opponent's
            label, NaN where untested, and each tile's block.
        balanced: Whether both cities of a pair weigh the same.
    """
    index = pd.Index(labels)
    pairs = np.column_stack([index.get_indexer(rates[end]) for end in ("city_a", "city_b")])
    sums, tested, degrees_by_part = [], np.zeros((2, len(pairs))), np.ones((2, len(pairs)))
    for city, ((rows, opponents), (table, block)) in enumerate(
        zip(pairs_by_city(pairs, len(labels)), hits_by_city, strict=True)
    ):
        hits = table.reindex(columns=index[opponents]).astype(float)
        side, counts = (pairs[rows, 1] == city).astype(int), hits.count().to_numpy()
        by_block = block_sums(block, (hits - hits.mean()).fillna(0).to_numpy())
        degrees_of_freedom = max(len(by_block) - 1, 1)
        tested[side, rows], degrees_by_part[side, rows] = counts, degrees_of_freedom
        sums.append(
            (rows, side, by_block * np.sqrt(1 + 1 / degrees_of_freedom) / np.maximum(counts, 1))
        )
    weights = np.full_like(tested, 0.5) if balanced else ratio(tested, tested.sum(axis=0), 0)
    variances, terms = ratio(weights, tested, 0) ** 2, []  # at least that of one miss
    value = rates["rate"].to_numpy(float)
    factor = np.nan_to_num(error_factor(rates["model"].iloc[0], value))
    for rows, side, by_block in sums:
        by_block *= weights[side, rows]
        variances[side, rows] = np.maximum(variances[side, rows], (by_block**2).sum(axis=0))
        # What a factor over 1 adds is the noise of that pair's own fits, which no other shares.
        terms.append(Terms(rows, np.minimum(factor[rows], 1) * by_block))
    error = factor * np.sqrt(variances.sum(axis=0))
    return Estimates(value, error, satterthwaite(variances, degrees_by_part), pairs, terms)


def epoch_rates(scores: PairScores, evaluation: Evaluation) -> Array | None:
    """The held-out rate after each epoch, for a model that has epochs."""
    hits = [side.epoch_hits for side in scores.sides if side.epoch_hits is not None]
    if len(hits) < 2 or scores.failure:
        return None
    counts = np.array([np.isfinite(side.margin).sum() for side in scores.sides])
    rates: Array = _weights(counts, evaluation) / np.maximum(counts, 1) @ np.array(hits)
    return rates if counts.all() else None


def holds_copies(one: Tiles, other: Tiles) -> bool:
    """Whether many junctions of the smaller recur in the larger, by their streets' lengths."""
    fewer, more = sorted(map(_shortest_streets_m, (one, other)), key=len)
    if len(fewer) < 2:
        return False
    tree = KDTree(more)
    gap_m, match = tree.query(fewer)
    spacing_m = tree.query(more[match], k=2)[0][:, 1]
    return bool(np.mean(_NEARER * gap_m < spacing_m) >= _LEAST_SHARE)


def _shortest_streets_m(tiles: Tiles) -> Array:
    """(junctions, 3) for each junction that has three or four streets, all within its tile."""
    shape = Shape.of_tiles(tiles)
    lengths_m = (shape.length_m[shape.arm_street[shape.arms_of(degree)]] for degree in (3, 4))
    return np.vstack([np.sort(of_degree)[:, :3] for of_degree in lengths_m])
