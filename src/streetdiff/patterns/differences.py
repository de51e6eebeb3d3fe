"""The patterns that one city has more of than another, where a test supports that."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from streetdiff.arrays import Array
from streetdiff.patterns.mixes import BARE_TILES, SHAPES, shares_by_block
from streetdiff.patterns.rules import CURVILINEAR, FRINGE, PATTERNS

# How much fringe a city has says more about the ground that was taken than about its streets.
_TESTED = np.array([name for name in PATTERNS if name != FRINGE])
_TAIL = 0.025 / len(_TESTED)  # Bonferroni's correction
_IS_NO_GRID = ~np.isin(_TESTED, ["gridiron", "staggered grid"])


@dataclass(frozen=True)
class Mix:
    """One city's shares. Each array is (3, patterns): the shares, and their low and high bounds."""

    label: str
    basis: str
    shares: Array
    with_curves: Array  # the most that each could be, if curvilinear streets were drawn straight

    @classmethod
    def of(cls, label: str, basis: str, tiles: pd.DataFrame) -> Self:
        """From at least one tile, with its `pattern` and `block`."""
        pattern = tiles["pattern"].to_numpy(str)[:, None]
        is_named = pattern == _TESTED
        kinds = np.hstack([is_named, is_named | ((pattern == CURVILINEAR) & _IS_NO_GRID)])
        block = tiles["block"].to_numpy(np.int64)
        bounded = np.vstack(shares_by_block(kinds, np.zeros_like(block), block, _TAIL))
        return cls(label, basis, *np.hsplit(bounded, 2))


def difference_in_words(one: Mix, other: Mix) -> str:
    """As "Chicago is 76% gridiron, and Porto 64% web, against …". Empty if no test supports one."""
    if (one.basis == BARE_TILES) != (other.basis == BARE_TILES):
        return ""  # a tile by itself reads otherwise than its windows
    found = [
        (city.label, f"{city.shares[0, most]:.0%} {_TESTED[most]}", f"{rival.shares[0, most]:.0%}")
        for city, rival in ((one, other), (other, one))
        if (most := _greatest_excess(city, rival)) is not None
    ]
    if not found:
        return ""
    labels, has, lacks = zip(*found, strict=True)
    if len(found) == 1:
        rival_label = other.label if labels[0] == one.label else one.label
        return f"{labels[0]} is {has[0]}, against {lacks[0]} in {rival_label}"
    return (
        f"{one.label} is {has[0]}, and {other.label} {has[1]}, "
        f"against {lacks[0]} and {lacks[1]} in the other"
    )


def _greatest_excess(city: Mix, rival: Mix) -> int | None:
    """Of the patterns whose excess has a lower bound above 0, by Newcombe's (1998) method."""
    share, low, _ = city.shares
    rival_share, _, rival_high = rival.shares if city.basis == SHAPES else rival.with_curves
    excess = share - rival_share
    is_shown = excess > np.hypot(share - low, rival_high - rival_share)
    if rival.basis != SHAPES:
        is_shown &= _TESTED != CURVILINEAR
    return int(np.where(is_shown, excess, 0).argmax()) if is_shown.any() else None
