"""From held-out verdicts to a rate and its 95% interval."""

from typing import Any

import numpy as np
from scipy.special import ndtri, stdtrit

from streetdiff.arrays import Array
from streetdiff.evaluation.fitting import hits_of
from streetdiff.evaluation.pairs import PairScores
from streetdiff.settings import Evaluation
from streetdiff.tiles.blocks import CEDED

_ONE_SIDED = 0.9  # a gap between the two recalls
_Z = float(ndtri(0.975))


def rate_of(scores: PairScores, evaluation: Evaluation) -> dict[str, Any]:
    """The columns of rates.csv. A failed fit has a note and no rate."""
    tested = [~np.isnan(side.margin) for side in scores.sides]
    row = dict.fromkeys(("rate", "low", "high"), np.nan)
    tiles = [int((side.split.fold != CEDED).sum()) for side in scores.sides]
    row |= {"tiles_a": tiles[0], "tiles_b": tiles[1]}
    context = {"common_ground": scores.common_ground, "training": scores.training}
    row |= dict.fromkeys(("recall_a", "recall_b", "balanced_accuracy", "majority_baseline"), np.nan)
    counts = np.array([rows.sum() for rows in tested])
    if scores.failure or not counts.all():
        note = f"failed: {scores.failure or 'a city has no test tiles'}"
        return row | context | {"note": note}
    hits = [
        hits_of(side.margin[rows].astype(float))
        for side, rows in zip(scores.sides, tested, strict=True)
    ]
    recalls = np.array([of_side.mean() for of_side in hits])
    weights = _weights(counts, evaluation)
    rate = float(weights @ recalls)
    if evaluation.split == "blocks":
        blocks = [side.split.block[rows] for side, rows in zip(scores.sides, tested, strict=True)]
        low, high = _block_interval(rate, weights, hits, blocks)
    else:
        low, high = _wilson_interval(rate, 1 / (weights**2 / counts).sum())
    values = (
        rate,
        low,
        high,
        *tiles,
        *recalls,
        recalls.mean(),
        counts.max() / counts.sum(),
    )
    note = "one verdict for nearly every tile" if np.ptp(recalls) > _ONE_SIDED else ""
    return dict(zip(row, values, strict=True)) | context | {"note": note}


def _weights(counts: Array, evaluation: Evaluation) -> Array:
    return np.full(2, 0.5) if evaluation.balanced else counts / counts.sum()


def _block_interval(
    rate: float, weights: Array, hits: list[Array], blocks: list[Array]
) -> tuple[float, float]:
    """rate ± t · √2 · SE, with the SE clustered by block. docs/method.md gives the reasons."""
    variances, groups = zip(*map(_recall_variance, hits, blocks), strict=True)
    half = stdtrit(max(min(groups) - 1, 1), 0.975) * np.sqrt(2 * weights**2 @ variances)
    return max(rate - half, 0.0), min(rate + half, 1.0)


def _recall_variance(hits: Array, block: Array) -> tuple[float, int]:
    residuals = np.bincount(np.unique(block, return_inverse=True)[1], hits - hits.mean())
    groups, tiles = len(residuals), len(hits)
    if groups < 2:
        return np.inf, groups
    clustered = groups / (groups - 1) * (residuals @ residuals) / tiles**2
    # Never less than one miss would give, so that a rate of 1 keeps an interval.
    return max(float(clustered), 1 / tiles**2), groups


def _wilson_interval(rate: float, tiles: float) -> tuple[float, float]:
    pull = _Z**2 / tiles
    centre = (rate + pull / 2) / (1 + pull)
    half = np.sqrt(pull * rate * (1 - rate) + pull**2 / 4) / (1 + pull)
    return min(centre - half, rate), max(centre + half, rate)


def epoch_rates(scores: PairScores, evaluation: Evaluation) -> Array | None:
    """The held-out rate after each epoch, for a model that has epochs."""
    hits = [side.epoch_hits for side in scores.sides if side.epoch_hits is not None]
    counts = np.array([np.isfinite(side.margin).sum() for side in scores.sides])
    if len(hits) < 2 or scores.failure or not counts.all():
        return None
    rates: Array = _weights(counts, evaluation) / counts @ np.array(hits)
    return rates
