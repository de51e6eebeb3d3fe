"""Kernel ridge regression, with the scores of held-out blocks in closed form.

With A the inverse of the regularised kernel and α = A·y, the rows I of a block score
y_I - (A_II)⁻¹·α_I in a fit without that block. The same step gives α and the diagonal of A
without the block, and so every other row's leave-one-out score, which sets the block's threshold.

Throughout, `points` are (rows, columns) in float32, `target` is -1 or 1, and `weight` is a row's
weight in the loss. With a `rank`, time and memory are linear in the rows.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, lapack

from streetdiff.arrays import Array, block_sums
from streetdiff.errors import FitError

RIDGE = 0.6
_ANCHOR_RIDGE = 1e-3


@dataclass(frozen=True)
class Fit:
    """A threshold lies midway between the classes' mean leave-one-out scores.

    That way a small city is not outvoted by a large one.
    """

    anchors: Array
    dual: Array
    threshold: float

    def predict(self, points: Array) -> Array:
        scores: Array = _kernel(points, self.anchors) @ self.dual
        return scores


def fit(points: Array, target: Array, weight: Array, rank: int | None = None) -> Fit:
    """A fit on all the rows."""
    if rank is None:
        root = _inverse_root(_kernel(points, points), RIDGE / weight)
        dual, diagonal = root.T @ (root @ target), np.einsum("ij,ij->j", root, root)
        anchors, anchor_dual = points, dual
    else:
        inverse = _LowRankInverse(points, weight, rank)
        dual, diagonal = inverse.times(target[:, None])[:, 0], inverse.diagonal
        anchors, whiten = inverse.anchors, inverse.whiten
        anchor_dual = whiten.T @ (whiten @ (_kernel(anchors, points) @ dual))
    in_class = _in_class(target)
    threshold = _midway((dual / diagonal) @ in_class, in_class.sum(axis=0))
    return Fit(anchors, anchor_dual, float(threshold))


def held_out(
    points: Array,
    target: Array,
    weight: Array,
    block: Array,
    rank: int | None = None,
    beside: Array | None = None,
) -> Array:
    """Each row's score from a fit without its block, and that fit's threshold, as (2, rows).

    `beside`, (n, rows), names other blocks whose fits must do without a row too, or is -1.
    """
    groups = _withheld(target, block, beside)
    if rank is not None:
        return _held_out_at_rank(_LowRankInverse(points, weight, rank), target, groups)
    root = _inverse_root(_kernel(points, points), RIDGE / weight)
    triangle = lapack.slauum(root, lower=True, overwrite_c=True)[0]
    diagonal = triangle.diagonal().copy()
    inverse = np.add(triangle, triangle.T, order="C")
    np.fill_diagonal(inverse, diagonal)
    dual, in_class = inverse @ target, _in_class(target)
    counts = in_class.sum(axis=0)
    found = np.empty((2, len(target)), np.float32)
    for rows, is_own in groups:
        block_inverse = np.linalg.inv(inverse[rows[:, :, None], rows[:, None]])
        scores = target[rows] - (block_inverse @ dual[rows][..., None])[..., 0]
        columns = inverse[rows]  # (blocks, size, all rows)
        pull = block_inverse @ columns
        dual_without = dual - (dual[rows][:, None] @ pull)[:, 0]
        diagonal_without = diagonal - np.einsum("bij,bij->bj", columns, pull)
        inside = np.arange(len(rows))[:, None], rows
        dual_without[inside], diagonal_without[inside] = 0, 1
        counts_without = counts - in_class[rows].sum(axis=1)
        thresholds = _midway((dual_without / diagonal_without) @ in_class, counts_without)
        found[:, rows[is_own]] = scores[is_own], thresholds[is_own.nonzero()[0]]
    return found


def _held_out_at_rank(
    inverse: "_LowRankInverse", target: Array, groups: Iterable[tuple[Array, Array]]
) -> Array:
    """Thresholds are free of the block's labels, but take the whole fit's diagonal of A.

    Among so many rows, one block is too little to move that.
    """
    dual = inverse.times(target[:, None])[:, 0]
    in_class = _in_class(target)
    per_dual = in_class / inverse.diagonal[:, None]
    residual_sums, pull = dual @ per_dual, inverse.times(per_dual)
    found = np.empty((2, len(target)), np.float32)
    for rows, is_own in groups:
        residual = np.linalg.solve(inverse.within(rows), dual[rows][..., None])
        scores = target[rows] - residual[..., 0]
        sums_without = residual_sums - (residual * pull[rows]).sum(axis=1)
        counts_without = in_class.sum(axis=0) - in_class[rows].sum(axis=1)
        thresholds = _midway(sums_without, counts_without)
        found[:, rows[is_own]] = scores[is_own], thresholds[is_own.nonzero()[0]]
    return found


class _LowRankInverse:
    """A = diag(precision) - factor · factor', for Nyström's kernel with its exact diagonal."""

    def __init__(self, points: Array, weight: Array, rank: int) -> None:
        # Evenly through the rows by weight, so that no seed is needed.
        marks = (np.arange(rank) + 0.5) / rank * weight.sum(dtype=float)
        self.anchors = points[np.unique(np.searchsorted(np.cumsum(weight, dtype=float), marks))]
        self.whiten = _inverse_root(_kernel(self.anchors, self.anchors), _ANCHOR_RIDGE)
        features = _times_transposed(_kernel(points, self.anchors), self.whiten)
        unexplained = np.maximum(1 - np.einsum("ij,ij->i", features, features), 0)
        self._precision = 1 / (RIDGE / weight + unexplained)
        features *= np.sqrt(self._precision)[:, None]
        self._factor = _times_transposed(features, _inverse_root(features.T @ features, 1.0))
        self._factor *= np.sqrt(self._precision)[:, None]
        self.diagonal = self._precision - np.einsum("ij,ij->i", self._factor, self._factor)

    def times(self, columns: Array) -> Array:
        product: Array = self._precision[:, None] * columns
        product -= self._factor @ (self._factor.T @ columns)
        return product

    def within(self, rows: Array) -> Array:
        """A_II for each block, (blocks, size, size)."""
        factor = self._factor[rows]
        blocks: Array = self._precision[rows][..., None] * np.eye(rows.shape[1], dtype=np.float32)
        blocks -= factor @ factor.transpose(0, 2, 1)
        return blocks


def _kernel(points: Array, others: Array) -> Array:
    """exp(-distance²) between each of the points and each of the others, by one product."""
    left = np.column_stack([2 * points, -(points**2).sum(axis=1), np.ones_like(points[:, 0])])
    right = np.column_stack([others, np.ones_like(others[:, 0]), -(others**2).sum(axis=1)])
    exponent = left @ right.T
    kernel: Array = np.exp(exponent, out=exponent)
    return kernel


def _inverse_root(matrix: Array, ridge: Array | float) -> Array:
    """The lower triangular R with R'R = inverse(matrix + diag(ridge)). It overwrites the matrix."""
    matrix.flat[:: len(matrix) + 1] += ridge
    lower, failure = lapack.spotrf(matrix.T, lower=True, overwrite_a=True)
    if failure:
        raise FitError("the kernel could not be factored")
    root: Array = lapack.strtri(lower, lower=True, overwrite_c=True)[0]
    return root


def _times_transposed(matrix: Array, lower: Array) -> Array:
    """matrix · lower', in place."""
    product: Array = blas.strmm(1.0, lower, matrix.T, lower=True, overwrite_b=True).T
    return product


def _withheld(target: Array, block: Array, beside: Array | None) -> Iterator[tuple[Array, Array]]:
    """For each size in turn: the rows that fits do without, (fits, size), and which they score.

    The rows beside a block stay in its fit if a class would be left under half of its own.
    """
    names, fit = np.unique(block, return_inverse=True)
    row = np.arange(len(block))
    if beside is not None and len(beside):
        is_named = np.isin(beside, names) & (beside != block)
        pairs = [np.searchsorted(names, beside[is_named]), is_named.nonzero()[1]]
        more_fits, more_rows = np.unique(pairs, axis=1)
        fit, row = np.append(fit, more_fits), np.append(row, more_rows)
        in_class = _in_class(target)
        withheld = block_sums(fit, in_class[row])
        is_kept = (2 * withheld <= in_class.sum(axis=0)).all(axis=1)[fit]
        is_kept[: len(block)] = True
        fit, row = fit[is_kept], row[is_kept]
    order, sizes = np.argsort(fit, kind="stable"), np.bincount(fit)
    for size in np.unique(sizes):
        chosen = order[sizes[fit[order]] == size].reshape(-1, size)
        yield row[chosen], chosen < len(block)


def _in_class(target: Array) -> Array:
    return np.column_stack([target < 0, target > 0]).astype(np.float32)


def _midway(residual_sums: Array, counts: Array) -> Array:
    """Between the classes' mean leave-one-out scores, which are their targets less the residuals.

    Both arrays are (..., 2), by class.
    """
    midway: Array = (residual_sums / counts).sum(axis=-1) / -2
    return midway
