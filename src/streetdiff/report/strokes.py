"""Lines in metres from a map's origin, and how they and other data are packed for the page."""

import base64
import json
import zlib
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import shapely
from numpy.typing import ArrayLike

from streetdiff.arrays import Array, offsets_of, take_rows
from streetdiff.geometry.earth import offset_m
from streetdiff.geometry.paths import Paths
from streetdiff.geometry.straighten import marked_bends

_BAND_M = 200  # lines are stored band by band, so that each starts near the one before


@dataclass(frozen=True)
class Strokes:
    xy: Array  # (points, 2) metres east and north
    offsets: Array  # (lines + 1,)
    weight: Array  # (lines,) 0 for the heaviest
    name: Array  # (lines,) a position in a list of names, which starts with ""

    @classmethod
    def of_shapes(
        cls,
        shapes: ArrayLike,
        origin: Array,
        weights: Array | None = None,
        names: Array | None = None,
    ) -> Self:
        """Each part of a line, and each ring of a polygon."""
        # A copy, since Shapely 2.1 cannot take the read-only arrays of pandas.
        parts, owner = shapely.get_parts(
            shapely.orient_polygons(as_shapes(shapes).copy()), return_index=True
        )
        rings, part = shapely.get_rings(parts, return_index=True)
        is_line = shapely.get_dimensions(parts) == 1
        lines, owner = np.r_[parts[is_line], rings], np.r_[owner[is_line], owner[part]]
        counts = shapely.get_num_coordinates(lines)
        owner, zeros = owner[counts > 0], np.zeros((counts > 0).sum(), int)
        xy = offset_m(shapely.get_coordinates(lines), origin)
        weight, name = (zeros if given is None else given[owner] for given in (weights, names))
        return cls(xy, offsets_of(counts[counts > 0]), weight, name)

    def with_gaps(self, low: Array, high: Array, is_chosen: Array | bool = True) -> Array:
        """The chosen lines that meet a box, as one with gaps of NaN, which draws far faster."""
        least, most = (end.reduceat(self.xy, self.offsets[:-1]) for end in (np.minimum, np.maximum))
        is_seen = ((least <= high) & (most >= low)).all(axis=1) & is_chosen
        rows, offsets = take_rows(self.offsets, np.flatnonzero(is_seen))
        return np.insert(self.xy[rows], offsets[1:-1], np.nan, axis=0)

    def thinned(self, tolerance_m: float) -> "Strokes":
        """Without the bends that a drawing to this tolerance would not show."""
        drawn = Paths(self.xy, np.arange(len(self.xy)), self.offsets)
        kept = drawn.with_steps(marked_bends(drawn, tolerance_m))
        return replace(self, xy=self.xy[kept.point_index], offsets=kept.offsets)

    def packed(self, step_m: float) -> Array:
        """Integers, as `readStrokes` in data.js reads them.

        The number of lines and the step in centimetres; for each line its points, weight, name,
        and start in x and y from the start before; then each further point's move in x, and in y.
        """
        first = self.xy[self.offsets[:-1]]
        order = np.lexsort((first[:, 0], first[:, 1] // _BAND_M, self.weight))
        rows, offsets = take_rows(self.offsets, order)
        steps = np.rint(self.xy[rows] / step_m).astype(np.int32)
        starts = np.diff(steps[offsets[:-1]], axis=0, prepend=0)
        moves = np.delete(np.diff(steps, axis=0, prepend=0), offsets[:-1], axis=0)
        head = [len(order), round(step_m * 100)]
        by_line = [np.diff(offsets), self.weight[order], self.name[order], *starts.T]
        return np.concatenate([head, *by_line, *moves.T])


def as_shapes(shapes: ArrayLike) -> Array:
    given = np.asarray(shapes, object)
    is_wkb = any(isinstance(shape, bytes) for shape in given)
    return np.asarray(shapely.from_wkb(given) if is_wkb else given)


class Parcels:
    """Each method gives the name under which the script finds the parcel."""

    def __init__(self) -> None:
        self.names: dict[str, str] = {}  # by content, so that equal parcels are stored once

    def of_bytes(self, content: bytes, strategy: int = zlib.Z_DEFAULT_STRATEGY) -> str:
        packer = zlib.compressobj(strategy=strategy)
        text = base64.b64encode(packer.compress(content) + packer.flush()).decode()
        return self.names.setdefault(text, f"parcel-{len(self.names)}")

    def of_json(self, value: Any) -> str:
        text = json.dumps(value, separators=(",", ":"), allow_nan=False)
        return self.of_bytes(text.encode())

    def of_integers(self, numbers: Array) -> str:
        """Mostly small ones. With the sign in the lowest bit, their higher bytes are runs of 0."""
        signed = numbers.astype("<i4")
        planes = ((signed << 1) ^ (signed >> 31)).view(np.uint8).reshape(-1, 4).T
        return self.of_bytes(planes.tobytes(), zlib.Z_RLE)


def rounded(values: Any, decimals: int) -> list[float | None]:
    """For JSON. Python's own rounding, so that the page shows the digits that the tables do."""
    numbers = np.asarray(values, float).tolist()
    return [None if number != number else round(number, decimals) + 0.0 for number in numbers]
