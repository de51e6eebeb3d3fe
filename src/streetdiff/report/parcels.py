"""The page's data, deflated in parcels that its script unpacks only when it needs one."""

import base64
import json
import zlib
from typing import Any

import numpy as np

from streetdiff.arrays import Array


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
