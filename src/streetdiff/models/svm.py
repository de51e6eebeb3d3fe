"""Linear support vector machines with the squared hinge loss, along a path of costs.

The problem is that of scikit-learn's `LinearSVC`: the least of

    (|w|² + b²) / 2 + sum of cost · max(0, 1 - target · (w·x + b))²

Among the rows inside the margin, that is a ridge regression. So Newton's method solves one for the
rows that are inside now, until they stay the same (Keerthi and DeCoste 2005). A machine starts from
the one before it, and most then need one or two steps.

Throughout, `target` is -1 or 1 for each row, and `cost` is 0 for a row that is only scored.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from streetdiff.arrays import Array
from streetdiff.errors import FitError

_MOST_DENSE = 2500  # rows or columns; beyond that, liblinear's conjugate gradients are quicker
_MOST_STEPS = 100
_HALVINGS = 0.5 ** np.arange(30)
_COMMON_SHARE = 0.04  # a column that more of the rows have is quicker to multiply densely


@dataclass(frozen=True)
class Machine:
    """A solution, as a sum of the table's rows or as a weight for each column."""

    coefficients: Array
    scores: Array  # (rows,)


class Solver:
    """Fits machines on one table, in the terms of its rows or of its columns: the fewer."""

    def __init__(self, table: sparse.csr_array, target: Array) -> None:
        self._target = target
        self._table = sparse.hstack([table, np.ones((len(target), 1))], "csr")  # for the intercept
        rows, columns = self._table.shape
        self._is_large = min(rows, columns) > _MOST_DENSE
        self._is_dual = rows < 2 * columns and not self._is_large
        if self._is_dual:
            self._basis = _gram(self._table)
        else:
            self._basis = self._table if self._is_large else self._table.toarray()

    def fit(self, cost: Array, start: Machine | None = None) -> Machine:
        """The best machine for each row's cost. One for a nearby cost is a good `start`."""
        if self._is_large:
            return self._machine(_liblinear(self._table, self._target, cost))
        machine = start or self._machine(np.zeros(self._basis.shape[1]))
        for _ in range(_MOST_STEPS):
            inside = self._inside(machine, cost)
            solved = self._machine(self._ridge(inside, cost[inside]))
            if np.array_equal(self._inside(solved, cost), inside):
                return solved
            lower = _towards(machine, solved, partial(self._objective, cost))
            if lower is None:  # a row lies on the margin, to within rounding
                break
            machine = lower
        return machine

    def line(self, machine: Machine) -> tuple[Array, float]:
        """The weight of each column, and the intercept."""
        weights = machine.coefficients @ self._table if self._is_dual else machine.coefficients
        return weights[:-1], float(weights[-1])

    def _machine(self, coefficients: Array) -> Machine:
        return Machine(coefficients, self._basis @ coefficients)

    def _inside(self, machine: Machine, cost: Array) -> Array:
        return np.flatnonzero((self._target * machine.scores < 1) & (cost > 0))

    def _objective(self, cost: Array, machine: Machine) -> float:
        size = machine.coefficients @ (machine.scores if self._is_dual else machine.coefficients)
        return float(size / 2 + cost @ np.maximum(1 - self._target * machine.scores, 0) ** 2)

    def _ridge(self, rows: Array, cost: Array) -> Array:
        """The coefficients that are best if just these rows lie inside the margin."""
        coefficients, chosen = np.zeros(self._basis.shape[1]), self._basis.take(rows, axis=0)
        if not len(rows):
            return coefficients
        if self._is_dual:
            coefficients[rows] = _solve(chosen.take(rows, axis=1), 0.5 / cost, self._target[rows])
            return coefficients
        chosen *= np.sqrt(cost)[:, None]
        return _solve(chosen.T @ chosen, 0.5, (np.sqrt(cost) * self._target[rows]) @ chosen)


def _towards(start: Machine, end: Machine, objective: Callable[[Machine], float]) -> Machine | None:
    """The furthest of the whole step, its half and so on that lowers the objective, if any does."""
    before = objective(start)
    for share in _HALVINGS:
        between = Machine(
            start.coefficients + share * (end.coefficients - start.coefficients),
            start.scores + share * (end.scores - start.scores),
        )
        if objective(between) < before:
            return between
    return None


def _solve(matrix: Array, ridge: Array | float, right: Array) -> Array:
    """inverse(matrix + diag(ridge)) · right, for a symmetric matrix, which it overwrites."""
    matrix.flat[:: len(matrix) + 1] += ridge
    solution: Array
    _, solution, failure = lapack.dposv(matrix.T, right, lower=True, overwrite_a=True)
    if failure:
        raise FitError("the kernel could not be factored")
    return solution


def _gram(table: sparse.csr_array) -> Array:
    rows, columns = table.shape
    is_common = np.bincount(table.indices, minlength=columns) > _COMMON_SHARE * rows
    common, rare = table[:, is_common].toarray(), table[:, ~is_common]
    gram: Array = common @ common.T + (rare @ rare.T).toarray()
    return gram


def _liblinear(table: sparse.csr_array, target: Array, cost: Array) -> Array:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    # The primal solver draws no random numbers. At its default tolerance, another processor's
    # rounding can choose another cost.
    machine, rows = LinearSVC(dual=False, tol=1e-5, fit_intercept=False), np.flatnonzero(cost)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # validation judges such a fit
        weights: Array = machine.fit(table[rows], target[rows], cost[rows]).coef_[0]
    return weights
