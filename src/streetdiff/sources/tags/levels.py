"""Read the level of each line, from whichever columns say that it leaves the ground.

Lines that cross on different levels make no junction, with a shared vertex or without. A line that
only ends there, as a bridge or a ramp does, joins. Sources with nodes of their own keep those.

These columns give the level, the first that a file has:

- One for each end: `f_zlev` and `t_zlev`, `f_elev` and `t_elev`, `frm_lvl_co` and `to_lvl_co`, and
  the like. They hold numbers or letters. The commonest is the ground.
- `layer`, `level` or `pos_sol`: -9 to 9. Not used if under half the lines are on 0, or if it is a
  CAD layer.
- `bridge`, `tunnel`: 1 and -1.

Heights in the coordinates are not used.
"""

import numpy as np
import pandas as pd

from streetdiff.arrays import Array
from streetdiff.sources.tags.cell_text import by_word
from streetdiff.sources.tags.table import END_LEVEL_KEYS, Tags

_UNTRUE = ("", "no", "n", "f", "false", "0", "0.0", "none", "nein", "non", "unknown", "n/a")
_HIGHEST_LAYER = 9
_LEAST_ON_THE_GROUND = 0.5  # of the lines. With fewer at 0, the column does not hold levels


def end_levels(tags: Tags) -> Array:
    """(rows, 2) each line's level at its start and at its end, with 0 for the ground.

    The levels of a line's two ends come first, then its `layer`, then `bridge` and `tunnel`.
    """
    ends = _above_the_commonest(pd.concat([tags(key) for key in END_LEVEL_KEYS]))
    ends = ends.reshape(2, -1).T
    layer = by_word(tags("layer"), _as_numbers).fillna(0).to_numpy(float)
    bridge, tunnel = (~tags(key).str.lower().isin(_UNTRUE) for key in ("bridge", "tunnel"))
    structure = bridge.to_numpy(int) - tunnel.to_numpy(int)
    if _has_ground(ends) and ends.any():
        return ends
    if _has_ground(layer) and (np.abs(layer) <= _HIGHEST_LAYER).all():
        structure = np.where(layer != 0, layer, structure).astype(np.int64)
    return np.column_stack([structure, structure])


def _as_numbers(text: pd.Series) -> pd.Series:
    return pd.to_numeric(text, errors="coerce")


def _has_ground(levels: Array) -> bool:
    return bool((levels == 0).mean() >= _LEAST_ON_THE_GROUND)


def _above_the_commonest(codes: pd.Series) -> Array:
    """Sources count in numbers or in letters, and the ground may be 0, 13 or M."""
    if (codes == "").all():
        return np.zeros(len(codes), np.int64)
    stated = codes.where(codes.str.contains(r"\w"))
    numbers = by_word(stated, _as_numbers)
    rank, _ = pd.factorize(numbers if numbers.count() == stated.count() else stated, sort=True)
    if (rank < 0).all():
        return np.zeros(len(rank), np.int64)
    # Where most cells are empty, those are the ground, and the others are counted from it.
    if (rank < 0).mean() > _LEAST_ON_THE_GROUND:
        return np.asarray(numbers.fillna(0), np.int64)
    return np.where(rank < 0, 0, rank - np.bincount(rank[rank >= 0]).argmax())
