"""An entry's described windows as small integers, for an atlas that has no streets."""

from collections.abc import Mapping

import numpy as np

from streetdiff.arrays import Array

# A column's standard deviation is cut into so many steps for an entry of so many tiles. A small
# entry needs finer ones: each of its windows counts for more in a rate.
_STEPS, _AT_TILES = 44, 300
_LEAST_STEP = 1e-6


def window_arrays(windows: Array) -> dict[str, Array]:
    """From (tiles, grids, columns), with NaN for a window that is not used."""
    is_used = ~np.isnan(windows[:, :, 0])
    used = windows[is_used]
    least = used.min(axis=0)  # comes back exactly, so that no 0 turns negative
    steps = _STEPS * max(_AT_TILES / len(windows), 1) ** 1.5
    step = np.maximum(used.std(axis=0) / steps, _LEAST_STEP).astype(np.float32)
    values = np.rint((used - least) / step).astype(np.int64)
    middle = np.rint(values.mean(axis=0)).astype(np.int64)  # small numbers pack best
    arrays = {"is_used": is_used, "least": least, "step": step, "middle": middle}
    return arrays | {"values": values - middle}


def windows_from(arrays: Mapping[str, Array]) -> Array:
    """The windows that `window_arrays` took apart, each to within half a step."""
    is_used, values = arrays["is_used"].astype(bool), arrays["values"].astype(np.float32)
    windows = np.full((*is_used.shape, values.shape[1]), np.nan, np.float32)
    values += arrays["middle"].astype(np.float32)
    windows[is_used] = arrays["least"] + arrays["step"] * values
    return windows
