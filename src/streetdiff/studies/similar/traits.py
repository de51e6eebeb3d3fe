"""Where a city, its matches and their neighbourhoods stand among the atlas's cities."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from streetdiff.atlases.patterns import entry_patterns
from streetdiff.descriptions.properties import PROPERTIES
from streetdiff.inference.estimates import percentiles_of
from streetdiff.patterns.rules import FRINGE, PATTERNS
from streetdiff.sources.atlas_names import PREFIX
from streetdiff.studies.common.study import Study

_PATTERNS = [name for name in PATTERNS if name != FRINGE]


def traits_table(
    study: Study, places: Iterable[tuple[str | None, str, pd.DataFrame]]
) -> pd.DataFrame:
    """A row per place and trait: a property of its median tile, or a pattern's share of its tiles.

    Args:
        study: Whose atlas the places are set against, without the entry of its first city.
        places: For each, any district that it is or matches, its city, and its tiles.
    """
    entries = study.atlas.entries
    among = entries[list(PROPERTIES)].join(entry_patterns(study.atlas, study.workers)[_PATTERNS])
    among = among[PREFIX + entries["key"] != study.cities[0].facts.source].astype(float)
    districts, cities, tiles = zip(*places, strict=True)
    values = pd.DataFrame(list(map(_traits_of, tiles)))[among.columns]
    percentiles = [
        percentiles_of(values[name].to_numpy(), among[name].to_numpy()) for name in among
    ]
    count = among.shape[1]
    return pd.DataFrame(
        {
            "district": pd.array(districts, "str").repeat(count),
            "city": pd.array(cities, "str").repeat(count),
            "trait": pd.array(list(among) * len(values), "str"),
            "value": values.to_numpy(float).ravel(),
            "percentile": np.transpose(percentiles).ravel(),
            "atlas_median": np.tile(among.median(), len(values)),
        }
    )


def _traits_of(tiles: pd.DataFrame) -> dict[str, float]:
    shares = {name: (tiles["pattern"] == name).mean() for name in _PATTERNS}
    return {**tiles[list(PROPERTIES)].median(), **shares}
