"""The mix of street patterns of each entry of an atlas."""

import numpy as np
import pandas as pd

from streetdiff import cache
from streetdiff.arrays import Array, digest
from streetdiff.atlases.reader import Atlas
from streetdiff.cities.described import tile_measures
from streetdiff.patterns.rules import PATTERNS, pattern_of
from streetdiff.workers import Workers

_AT_ONCE = 32  # entries whose streets are in memory


def entry_patterns(atlas: Atlas, workers: Workers) -> pd.DataFrame:
    """A row per entry, with the share of its tiles that each pattern has."""

    def patterns_of(rows: range) -> list[Array]:
        if not atlas.has_streets:
            return [pattern_of(atlas.stored_measures(row)) for row in rows]
        measured = tile_measures(list(map(atlas.city, rows)), workers)
        return [tiles["pattern"].to_numpy(str) for tiles in measured]

    def shares() -> dict[str, Array]:
        rows, names = range(len(atlas)), np.array(list(PATTERNS))
        batches = (patterns_of(rows[start : start + _AT_ONCE]) for start in rows[::_AT_ONCE])
        found = [(tiles[:, None] == names).mean(axis=0) for batch in batches for tiles in batch]
        return {"shares": np.array(found)}

    key = cache.key_for("entry patterns", digest(atlas.vectors))
    return pd.DataFrame(
        cache.fetch_or_compute("features", key, shares)["shares"], columns=list(PATTERNS)
    )
