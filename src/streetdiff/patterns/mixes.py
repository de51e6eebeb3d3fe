"""The shares of a city's tiles by pattern and by grain, and how two cities' shares differ.

A share is of the city's tiles, which hold no fringe unless the countryside is kept. Its 95%
interval is Clopper and Pearson's, for as many independent tiles as would vary like the city's
blocks do.

A pair's reasons begin with the pattern that each city has most in excess of the other, as in
"Chicago is 73% gridiron, against 0% in Porto". The excess must be above 0 by Newcombe's interval,
with Bonferroni's correction for seven patterns. Otherwise nothing is said, which is common for a
city of few blocks. Fringe is never tested, since it says more about the ground that was taken.

`basis` in `patterns.csv` says what a city's patterns were read from.

- `shapes`: streets with their curves. All rules apply.
- `straight`: straight lines from junction to junction. The share of `curvilinear` is empty, and
  such streets count as other patterns. A difference is stated only if that could not explain it.
- `tiles`: tiles that came cut, or a rerun from a result of format 1. It is as `straight`, and each
  tile is read by itself, so its name is rough. The mix is tested only against others of this basis.
  In a tile that came cut, dead ends and crossing are counted in the middle half, since its rim has
  lost streets.

A result of format 1 has no patterns until it is run again.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import betaincinv, ndtri, stdtrit

from streetdiff.arrays import Array, group_sum, ratio
from streetdiff.patterns.rules import CURVILINEAR, FRINGE, GRAINS, NO_GRAIN, PATTERNS
from streetdiff.tiles.grid import OUTLINE, centres_of

# What a city's patterns were read from: windows with their streets' shapes, windows of streets
# that are drawn straight, or single tiles with no network round them.
SHAPES, STRAIGHT, BARE_TILES = "shapes", "straight", "tiles"

_SHARES = ["dead_ends", "crossing", "right_angles", "on_one_grid", "curved"]

# How much fringe a city has says more about the ground that was taken than about its streets.
_TESTED = np.array([name for name in PATTERNS if name != FRINGE])
_TAIL = 0.025 / len(_TESTED)  # Bonferroni's correction
_IS_NO_GRID = ~np.isin(_TESTED, ["gridiron", "staggered grid"])


def pattern_mix(tiles: pd.DataFrame, bases: Mapping[str, str]) -> pd.DataFrame:
    """A row per city and pattern. `curvilinear` is NaN where the `basis` could not show it."""
    mix = mix_of(tiles, "pattern", list(PATTERNS))
    mix["basis"] = mix["city"].map(bases).astype("str")
    is_unknown = (mix["pattern"] == CURVILINEAR) & (mix["basis"] != SHAPES)
    mix.loc[is_unknown, ["share", "low", "high"]] = np.nan
    return mix


def grain_mix(tiles: pd.DataFrame) -> pd.DataFrame:
    """A row per city and grain."""
    return mix_of(tiles, "grain", [*GRAINS, NO_GRAIN])


def mix_of(tiles: pd.DataFrame, column: str, names: Sequence[str]) -> pd.DataFrame:
    """For each `city` of some tiles and each name, its `share`, from `low` to `high` at 95%."""
    city, labels = pd.factorize(tiles["city"])
    is_named = tiles[column].to_numpy(object)[:, None] == np.array(names, object)
    share, low, high = shares_by_block(is_named, city, tiles["block"].to_numpy(np.int64), 0.025)
    return pd.DataFrame(
        {
            "city": pd.Series(labels.repeat(len(names)), dtype="str"),
            column: pd.Series(np.tile(names, len(labels)), dtype="str"),
            "share": share.ravel(),
            "low": low.ravel(),
            "high": high.ravel(),
        }
    )


def shares_by_block(
    is_kind: Array, city: Array, block: Array, tail: float
) -> tuple[Array, Array, Array]:
    """Shares, (cities, kinds), and the bounds that each misses with the chance `tail`.

    `is_kind` is (tiles, kinds). The bounds are Clopper and Pearson's, for as many independent
    tiles as would vary like the city's blocks do (Korn and Graubard 1998).
    """
    cities = city.max(initial=-1) + 1
    _, first, block = np.unique(block * cities + city, return_index=True, return_inverse=True)
    owner, sizes = city[first], np.bincount(block)[:, None]
    counts = _sums(block, is_kind, len(first))
    tiles, blocks = (_sums(owner, values, cities) for values in (sizes, np.ones_like(sizes)))
    share = _sums(owner, counts, cities) / tiles
    scatter = _sums(owner, (counts - sizes * share[owner]) ** 2, cities)
    variance = scatter / tiles**2 * ratio(blocks, blocks - 1, 0)
    # A rare kind shows little scatter, so none is taken to cluster less than all do together.
    # Where one kind is universal, each block counts as one tile.
    spread = share * (1 - share)
    pooled = ratio(spread.sum(axis=1), variance.sum(axis=1), np.inf)[:, None]
    pooled = np.where(
        spread.any(axis=1, keepdims=True), pooled, tiles**2 / _sums(owner, sizes**2, cities)
    )
    effective = np.minimum(ratio(spread, variance, np.inf), np.minimum(pooled, tiles))
    effective = effective * (ndtri(tail) / stdtrit(np.maximum(blocks - 1, 1), tail)) ** 2
    some, others = effective * share, effective * (1 - share)
    low = np.where((share > 0) & (blocks > 1), betaincinv(some, others + 1, tail), 0)
    high = np.where((share < 1) & (blocks > 1), betaincinv(some + 1, others, 1 - tail), 1)
    return share, low, high


def _sums(group: Array, columns: Array, size: int) -> Array:
    return np.column_stack([group_sum(group, column, size) for column in columns.T])


def typical_tiles(tiles: pd.DataFrame, measures: pd.DataFrame) -> pd.DataFrame:
    """A row per city and pattern that it has. Both tables have the same tiles, in order.

    The example lies nearest the median measures of the city's tiles of that pattern, and is well
    filled with streets.
    """
    kinds = [pd.factorize(tiles["city"])[0], pd.Index(list(PATTERNS)).get_indexer(tiles["pattern"])]
    shares = measures[_SHARES]
    oddness = ((shares - shares.groupby(kinds).transform("median")) ** 2).sum(axis=1) ** 0.5
    emptiness = (1 - measures["served"]).where(tiles["pattern"] != FRINGE, 0)
    chosen = tiles.loc[(oddness + emptiness).groupby(kinds).idxmin()].reset_index(drop=True)
    lon, lat = centres_of(chosen[OUTLINE].to_numpy(float)).T
    return chosen[["city", "pattern", "tile", "grain", "place"]].assign(lat=lat, lon=lon)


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
    """As "Chicago is 76% gridiron, against 2% in Porto". Empty if no test supports one."""
    if (one.basis == BARE_TILES) != (other.basis == BARE_TILES):
        return ""  # a tile by itself reads otherwise than its windows
    return ". ".join(
        f"{city.label} is {city.shares[0, most]:.0%} {_TESTED[most]}, against "
        f"{rival.shares[0, most]:.0%} in {rival.label}"
        for city, rival in ((one, other), (other, one))
        if (most := _greatest_excess(city, rival)) is not None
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
