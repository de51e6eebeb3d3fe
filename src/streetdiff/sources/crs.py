"""Bring coordinates to degrees, and refuse a coordinate system that cannot be right."""

import ast
from typing import Any

import numpy as np
from pyproj import CRS, Transformer
from pyproj.exceptions import ProjError

from streetdiff.arrays import Array
from streetdiff.earth import Box, middle
from streetdiff.errors import InputError

_ASK = "Give the right one with --crs, such as --crs EPSG:32610."
_AREA_OF_USE_MARGIN_M = 1_500_000


def parse_crs(stated: Any) -> CRS:
    try:
        if isinstance(stated, str) and stated.startswith("{'"):  # as OSMnx 0.x wrote it
            stated = ast.literal_eval(stated)
        if isinstance(stated, dict):
            stated = stated.get("init", stated)
        return CRS(stated.removeprefix("+init=") if isinstance(stated, str) else stated)
    except (ProjError, ValueError, SyntaxError, TypeError):
        raise InputError(f"Unknown coordinate system {str(stated)[:80]!r}. {_ASK}") from None


def to_degrees(points: Array, stated: Any) -> Array:
    """Without a stated system, coordinates are degrees if they can be."""
    if not np.isfinite(points).all():
        raise InputError("Some coordinates are missing or infinite. Repair or remove them.")
    if not len(points):
        return points
    crs = parse_crs("EPSG:4326" if stated is None else stated)
    could_be_degrees = bool((np.abs(points) <= (360, 90)).all())
    sample = f"x={points[0, 0]:.2f}, y={points[0, 1]:.2f}"
    if crs.is_geographic and not could_be_degrees:
        if (np.abs(points) <= (90, 180)).all():
            raise InputError(
                f"Latitudes pass 90 ({sample}). Are latitude and longitude swapped? "
                "Write longitude as x and latitude as y."
            )
        claim = "have no coordinate system" if stated is None else "are labelled as degrees"
        raise InputError(f"The coordinates {claim}, but {sample} cannot be degrees. {_ASK}")
    if stated is None and Box.of(points).sides_km.max() > 1000:
        raise InputError(f"The coordinates have no coordinate system. {_ASK}")
    if not crs.is_geographic and could_be_degrees and np.ptp(points, axis=0).max() < 5:
        raise InputError(f"{sample} looks like degrees, but is labelled {crs.name}. {_ASK}")
    try:
        transformer = Transformer.from_crs(crs, "EPSG:4326", always_xy=True)
        degrees = np.column_stack(transformer.transform(points[:, 0], points[:, 1], errcheck=True))
    except ProjError:
        raise InputError(f"{sample} cannot be in {crs.name}. {_ASK}") from None
    if crs.area_of_use is not None:
        west, south, east, north = crs.area_of_use.bounds
        home = Box(west, south, east + 360 * (east < west), north).grown(_AREA_OF_USE_MARGIN_M)
        if not home.holds(middle(degrees)[None])[0]:
            raise InputError(f"{sample} lies far outside the area of {crs.name}. {_ASK}")
    return degrees
