import numpy as np
import pytest
from scipy import sparse
from sklearn.svm import LinearSVC

from streetdiff.models import svm


def problem(seed, rows, columns):
    rng = np.random.default_rng(seed)
    table = sparse.random_array((rows, columns), density=0.15, rng=rng).toarray()
    table[:, 0] += 1  # as in a kernel's table, where all tiles share the commonest labels
    table[1] = table[0]
    target = np.sign(table[:, 1:6].sum(axis=1) - rng.uniform(0, 0.8, rows))
    weight = rng.choice([0, 0.5, 2], rows, p=[0.2, 0.4, 0.4])
    return sparse.csr_array(table / np.linalg.norm(table, axis=1, keepdims=True)), target, weight


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("shape", [(120, 10), (60, 200)], ids=["by columns", "by rows"])
def test_each_machine_of_a_path_is_scikit_learns(seed, shape):
    table, target, weight = problem(seed, *shape)
    solver, machine, rows = svm.Solver(table, target), None, np.flatnonzero(weight)
    for cost in (0.01, 1, 100):
        machine = solver.fit(cost * weight, machine)
        reference = LinearSVC(C=cost, dual=False, tol=1e-10, max_iter=10_000)
        reference.fit(table[rows], target[rows], weight[rows])
        weights, intercept = solver.line(machine)
        assert weights == pytest.approx(reference.coef_[0], abs=1e-3)
        assert intercept == pytest.approx(reference.intercept_[0], abs=1e-3)
        assert machine.scores == pytest.approx(reference.decision_function(table), abs=1e-3)


@pytest.mark.parametrize("seed", range(10))
def test_the_gradient_vanishes_from_any_start(seed):
    table, target, weight = problem(seed, 80, 30 + 10 * seed)
    solver, cost = svm.Solver(table, target), 1000 * weight
    far = solver.fit(np.random.default_rng(seed).exponential(10, 80))
    for machine in (solver.fit(cost), solver.fit(cost, far)):
        weights, intercept = solver.line(machine)
        pull = 2 * cost * target * np.maximum(1 - target * (table @ weights + intercept), 0)
        assert [*weights, intercept] == pytest.approx([*pull @ table, pull.sum()], abs=1e-5)


def test_a_large_table_gets_the_same_machine(monkeypatch):
    table, target, weight = problem(0, 60, 200)
    exact = svm.Solver(table, target).fit(weight)
    monkeypatch.setattr(svm, "_MOST_DENSE", 10)
    assert svm.Solver(table, target).fit(weight).scores == pytest.approx(exact.scores, abs=1e-3)
