"""A model's features for some tiles, cached where they cost something."""

import numpy as np
from scipy import sparse

from streetdiff import cache
from streetdiff.errors import InputError
from streetdiff.models.interface import Features, Model
from streetdiff.models.kernels import Kernel
from streetdiff.models.morphology import Morphology
from streetdiff.tiles.container import Tiles

_CSR = ("data", "indices", "indptr")


def features_for(key: str, model: Model, tiles: Tiles) -> Features:
    if type(model) not in (Morphology, Kernel):
        return _encoded(model, tiles)
    key = cache.key_of(cache.code_version(), key)
    if stored := cache.fetch("features", key):
        if "dense" in stored:
            return stored["dense"]
        return sparse.csr_array(tuple(stored[part] for part in _CSR), tuple(stored["shape"]))
    features = _encoded(model, tiles)
    if sparse.issparse(features):
        parts = {part: np.asarray(getattr(features, part)) for part in (*_CSR, "shape")}
    cache.store("features", key, parts if sparse.issparse(features) else {"dense": features})
    return features


def _encoded(model: Model, tiles: Tiles) -> Features:
    features = model.encode(tiles)
    if isinstance(features, Tiles):
        rows = len(features)
    else:
        features = features.tocsr() if sparse.issparse(features) else np.atleast_1d(features)
        rows = features.shape[0]
    if rows != len(tiles):
        raise InputError(
            f"{model.name}.encode gave {rows} rows for {len(tiles)} tiles. Give one each."
        )
    return features
