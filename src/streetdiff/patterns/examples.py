"""A typical tile of each pattern in each city."""

import pandas as pd

from streetdiff.cities.city import OUTLINE
from streetdiff.patterns.rules import FRINGE, PATTERNS
from streetdiff.tiles.grid import centres_of

_SHARES = ["dead_ends", "crossing", "right_angles", "on_one_grid", "curved"]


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
