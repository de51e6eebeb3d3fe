"""The columns that streets' own values add to a window's description.

They come ready scaled, and no constant depends on the cities of a study. Shares are of the streets
that have a value, and are not smoothed, since smoothing would show how many do. A window without
any value has zeros. docs/attributes.md has the method.
"""

import hashlib
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from streetdiff.arrays import Array, group_sum, ratio
from streetdiff.descriptions.attributes import (
    LOCAL,
    PRIMARY,
    SECONDARY,
    TERTIARY,
    UNKNOWN,
    AttributeUse,
)
from streetdiff.descriptions.cover import Cover
from streetdiff.sources.attributes import Attributes

# Two windows of the world are about 1 apart by their shape alone.
_LEVEL_WEIGHT = 1.0
_MEETING_WEIGHT = 0.7
_SHARE_WEIGHT = 1.0
_MAGNITUDE_WEIGHT = 0.7
_RARE_SHARE = 0.02  # a plain root would make much of a single outlier
_OCTAVES = 24  # bins run round a ring, so values 17 million times apart share one
_CATEGORY_COLUMNS = 64


def attribute_columns(cover: Cover, attributes: Attributes, uses: Sequence[AttributeUse]) -> Array:
    """Those of each use in turn, (windows, columns). `attributes` are of the cover's streets."""
    parts = []
    for use in uses:
        values = use.values(attributes)
        if use.kind == "hierarchy":
            parts.append(hierarchy_columns(cover, values))
        elif use.kind == "number":
            parts.append(number_columns(cover, values))
        else:
            code, categories = pd.factorize(values)
            parts.append(category_columns(cover, np.where(values == "", -1, code), categories))
    return np.hstack(parts).astype(np.float32)


def hierarchy_columns(cover: Cover, level: Array) -> Array:
    """How much length lies at or above each level, and how those roads meet at junctions."""
    shape, is_known = cover.shape, level != UNKNOWN
    at_or_above = level[:, None] <= np.arange(LOCAL + 1)
    lengths = _shares(cover.streets, at_or_above, shape.length_m * is_known)

    def arms(is_counted: Array) -> Array:
        return group_sum(shape.arm_junction, is_counted[shape.arm_street], len(shape.degree))

    # With one such arm a road stops at a junction, with two it carries on, and with more it forks.
    kinds = [
        np.minimum(arms(level <= least), 3)[:, None] == (1, 2, 3)
        for least in (PRIMARY, SECONDARY, TERTIARY)
    ]
    meetings = _shares(cover.junctions, np.hstack(kinds), arms(~is_known) == 0)
    angles = np.arcsin(np.sqrt(lengths.clip(0, 1)))  # as steady near 1 as near 0
    return np.hstack([_LEVEL_WEIGHT * angles, _MEETING_WEIGHT * np.sqrt(meetings)])


def number_columns(cover: Cover, numbers: Array) -> Array:
    """The shares of length by sign and by power of two, and the typical magnitude."""
    length_m = cover.shape.length_m * np.isfinite(numbers)
    sign = np.sign(np.nan_to_num(numbers, posinf=0, neginf=0))
    octave = np.log2(np.abs(np.where(sign, numbers, 1)))
    bins = _on_ring(octave, _OCTAVES)
    signed = np.column_stack([bins * (sign > 0)[:, None], bins * (sign < 0)[:, None], sign == 0])
    shares = _shares(cover.streets, signed, length_m)
    # Round the ring, where a wild value pulls no harder than one that is 64 times the rest.
    turn = np.exp(2j * np.pi * octave / _OCTAVES) * length_m * (sign != 0)
    mean_octave = np.angle(cover.streets @ turn) * _OCTAVES / (2 * np.pi)
    share_not_zero = shares[:, :-1].sum(axis=1, keepdims=True)
    magnitude = _on_ring(mean_octave / 2, _OCTAVES // 2) * share_not_zero
    roots = np.sqrt(shares + _RARE_SHARE) - np.sqrt(_RARE_SHARE)
    return np.hstack([_SHARE_WEIGHT * roots, _MAGNITUDE_WEIGHT * magnitude])


def category_columns(cover: Cover, code: Array, categories: Array) -> Array:
    """The roots of the categories' shares of length, each along a direction of its own.

    `code` is each street's position in `categories`, or -1. A direction comes from the category's
    text, so a city's columns do not depend on which categories other cities have.
    """
    street = np.flatnonzero(code >= 0)
    by_street = sparse.csr_array(
        (cover.shape.length_m[street], (street, code[street])), (len(code), len(categories))
    )
    length_m = cover.streets @ by_street
    digests = b"".join(
        hashlib.shake_128(text.encode()).digest(_CATEGORY_COLUMNS // 8) for text in categories
    )
    bits = np.unpackbits(np.frombuffer(digests, np.uint8)).reshape(-1, _CATEGORY_COLUMNS)
    directions = (2.0 * bits - 1) / np.sqrt(_CATEGORY_COLUMNS)
    roots = ratio(length_m.sqrt() @ directions, np.sqrt(length_m.sum(axis=1))[:, None])
    columns: Array = _SHARE_WEIGHT * np.nan_to_num(roots)
    return columns


def _shares(members: sparse.csr_array, values: Array, weights: Array) -> Array:
    """The weighted mean of (members, columns) in each window, and 0 where nothing weighs."""
    weights = weights.astype(float)[:, None]
    return np.nan_to_num(ratio(members @ (values * weights), members @ weights))


def _on_ring(position: Array, size: int) -> Array:
    """(positions, size). Each is shared between the two nearest whole numbers, modulo `size`."""
    lower, rows = np.floor(position).astype(np.int64), np.arange(len(position))
    bins = np.zeros((len(position), size))
    bins[rows, lower % size] = 1 - (position - lower)
    bins[rows, (lower + 1) % size] = position - lower
    return bins
