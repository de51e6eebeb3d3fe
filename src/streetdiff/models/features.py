"""An `Encoder`, and the features that it gives, cached where they cost something."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from streetdiff import cache
from streetdiff.arrays import Array, group_sum
from streetdiff.errors import InputError
from streetdiff.tiles.container import Tiles

Features: TypeAlias = Any  # a row per tile: a NumPy array, a SciPy CSR array, or `Tiles`
_CSR = ("data", "indices", "indptr")


@dataclass(frozen=True)
class Encoder:
    """Describes each tile by itself. Its `name` stands for it in cache keys."""

    name: str
    encode: Callable[[Tiles], Features] = field(repr=False)
    is_cached: bool = True


def features_for(key: str, encoder: Encoder, tiles: Tiles) -> Features:
    """The encoder's features. `key` must change with the encoder and with the tiles."""
    if not encoder.is_cached:
        return _encoded(encoder, tiles)

    def packed() -> dict[str, Array]:
        features = _encoded(encoder, tiles)
        if not sparse.issparse(features):
            return {"dense": features}
        return {part: np.asarray(getattr(features, part)) for part in (*_CSR, "shape")}

    stored = cache.fetch_or_compute("features", cache.key_for(key), packed)
    if "dense" in stored:
        return stored["dense"]
    return sparse.csr_array(tuple(stored[part] for part in _CSR), tuple(stored["shape"]))


def _encoded(encoder: Encoder, tiles: Tiles) -> Features:
    features = encoder.encode(tiles)
    if isinstance(features, Tiles):
        rows = len(features)
    else:
        features = features.tocsr() if sparse.issparse(features) else np.atleast_1d(features)
        rows = features.shape[0]
    if rows != len(tiles):
        raise InputError(
            f"{encoder.name}.encode gave {rows} rows for {len(tiles)} tiles. Give one each."
        )
    return features


def _as_they_are(tiles: Tiles) -> Tiles:
    return tiles


def _turned(tiles: Tiles) -> Tiles:
    """Each tile by an arbitrary angle that follows from its own coordinates."""
    tile = tiles.junction_tile
    angle = group_sum(tile, np.abs(tiles.xy).sum(axis=1), len(tiles)) % (2 * np.pi)
    turned = (tiles.xy[:, 0] + 1j * tiles.xy[:, 1]) * np.exp(1j * angle[tile])
    return replace(tiles, xy=np.column_stack([turned.real, turned.imag]).astype(np.float32))


GRAPHS = Encoder("graphs", _as_they_are, is_cached=False)
TURNED_GRAPHS = Encoder("turned graphs", _turned, is_cached=False)
