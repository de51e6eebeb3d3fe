"""The street patterns of a study's cities: those of each tile, each city's mix, and examples."""

import numpy as np
import pandas as pd

from streetdiff.cities.city import City
from streetdiff.cities.described import has_windows
from streetdiff.cities.patterns import tile_measures, tile_places
from streetdiff.patterns.examples import typical_tiles
from streetdiff.patterns.mixes import SHAPES, STRAIGHT, TILES, grain_mix, pattern_mix
from streetdiff.studies.common.study import Study


def pattern_tables(study: Study, tiles: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The table of all `tiles` with `pattern`, `grain` and `place`, and the tables of patterns."""
    by_city = tile_measures(study.cities, study.settings.execution.jobs)
    bases = {city.label: _basis(city, own) for city, own in zip(study.cities, by_city, strict=True)}
    measures = pd.concat(by_city, ignore_index=True)
    tiles = tiles.assign(
        pattern=measures["pattern"].astype("str"),
        grain=measures["grain"].astype("str"),
        place=pd.array(np.concatenate([tile_places(city) for city in study.cities]), "str"),
    )
    return {
        "tiles": tiles,
        "patterns": pattern_mix(tiles, bases),
        "grains": grain_mix(tiles),
        "pattern_examples": typical_tiles(tiles, measures),
    }


def _basis(city: City, measures: pd.DataFrame) -> str:
    if not has_windows(city):
        return TILES
    return STRAIGHT if measures["curved"].isna().all() else SHAPES
