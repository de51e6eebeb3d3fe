"""The arms of junctions as a graph, with what the pretrained encoder is told of each."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from streetdiff.arrays import Array
from streetdiff.descriptions.cover import off_square
from streetdiff.descriptions.numbers import slack_deg, squared_up
from streetdiff.descriptions.shape import Shape

_USUAL_M, _SHORT_M = 110.0, 20.0  # lengths are on a log scale, which levels off when short
_LARGEST_BLOCK_M = 400.0  # a larger one counts as open ground, so that far streets change nothing


@dataclass(frozen=True)
class Arms:
    """An arm is a street as seen from one end. Nothing here depends on position or rotation.

    Attributes:
        along: (arms, 8) its length, and the number of streets at either end.
        left: (arms, 6) the angle to the next arm anticlockwise, and the city block on that side.
        right: (arms, 6) the same, clockwise.
        neighbours: (arms, 4) itself, the arms to its left and right, and its far end's arm.
    """

    along: Array
    left: Array
    right: Array
    neighbours: Array

    @classmethod
    def of(cls, shape: Shape) -> Self:
        """The arms of a shape, in its order."""
        arm = np.arange(len(shape.next_arm))
        previous = np.empty_like(arm)
        previous[shape.next_arm] = arm
        length_m = shape.length_m[shape.arm_street].astype(np.float32)
        count = shape.street_count[shape.arm_junction]
        kind = np.column_stack([count == 1, count == 3, count >= 4])
        log_length = _log_scale(length_m)
        along = np.column_stack([log_length, np.abs(log_length), kind, kind[shape.far_arm]])
        corner, block = _corners(shape, length_m), _blocks(shape)
        return cls(
            along,
            np.hstack([corner, block[shape.far_arm]]),
            np.hstack([corner[previous], block]),
            np.column_stack([arm, shape.next_arm, previous, shape.far_arm]),
        )

    @property
    def inputs(self) -> Array:
        """(arms, 20)"""
        return np.hstack([self.along, self.left, self.right])

    def mirrored(self) -> "Arms":
        """The same streets as a mirror shows them."""
        return Arms(self.along, self.right, self.left, self.neighbours[:, [0, 2, 1, 3]])


def _log_scale(length_m: Array) -> Array:
    scaled: Array = 2 * np.log((length_m + _SHORT_M) / (_USUAL_M + _SHORT_M))
    return scaled


def _corners(shape: Shape, length_m: Array) -> Array:
    """(arms, 3) for the angle to the next arm, which is forgiven what drawing could explain."""
    angle_deg = shape.angle_deg.astype(np.float32)
    angle_deg = squared_up(angle_deg, slack_deg(length_m, length_m[shape.next_arm]))
    angle = np.radians(angle_deg)
    return np.column_stack([np.cos(angle), np.sin(angle), 2 * np.tanh(off_square(angle_deg) / 15)])


def _blocks(shape: Shape) -> Array:
    """(arms, 3) for the city block on the right: its size, compactness and elongation."""
    faces = shape.faces
    side_m = np.append(np.sqrt(faces.area_m2), np.inf).clip(max=_LARGEST_BLOCK_M)
    fading = (2 - 2 * side_m / _LARGEST_BLOCK_M).clip(max=1)
    forms = (3 * np.append(form, 0) * fading for form in (faces.compactness, faces.elongation))
    blocks: Array = np.column_stack([_log_scale(side_m), *forms]).astype(np.float32)
    return blocks[faces.right_of_arm]
