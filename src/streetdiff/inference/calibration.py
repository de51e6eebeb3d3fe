"""What a rate's standard error between blocks must be multiplied by.

A held-out block also trains the fits that score the others, which ties the verdicts together,
most of all where there is little to learn. The factors were set by simulation on real cities.
benchmarks/intervals.py judges them on others.
"""

import numpy as np

from streetdiff.arrays import Array

# True rates, and the factor at each. It runs straight between them, and level beyond.
_BY_MODEL = {"morphology": ((0.5, 0.7, 0.85), (1.55, 1.3, 0.93))}
_OTHER_MODELS = (0.5, 0.75), (1.3, 1.1)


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
