"""What is left of an angle or a ratio once the precision of a map is allowed for.

Sources place a junction a few metres apart, and a plan places it exactly. That turns a short street
further than a long one, so each angle is forgiven what its own streets' lengths could explain.
"""

import numpy as np

from streetdiff.arrays import Array

DRAWN_WITHIN_M = 7.0  # a street's end may lie so far to the side of where its other end points
_MOST_SLACK_DEG = 15.0


def slack_deg(*lengths_m: Array) -> Array:
    """How far drawing alone may turn one street of such a length, or two against each other."""
    radians = DRAWN_WITHIN_M * np.sqrt(sum(length_m**-2.0 for length_m in lengths_m))
    slack: Array = np.minimum(np.degrees(radians), _MOST_SLACK_DEG)
    return slack


def beyond(departure: Array, slack: Array) -> Array:
    """The part of each departure that its slack does not explain."""
    rest: Array = np.maximum(departure - slack, 0)
    return rest


def squared_up(angle_deg: Array, slack: Array) -> Array:
    """Angles moved towards the nearest multiple of 90 degrees, by at most their slack."""
    departure = angle_deg - 90 * np.rint(angle_deg / 90)
    squared: Array = angle_deg - departure.clip(-slack, slack)
    return squared


def length_ratio(one_m: Array, other_m: Array) -> Array:
    """The longer of two streets over the shorter, and 1 where drawing could explain the rest."""
    slack = np.radians(slack_deg(one_m, other_m))
    longer: Array = np.exp(beyond(np.abs(np.log(one_m / other_m)), slack))
    return longer
