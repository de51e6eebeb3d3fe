"""Learn the weights of the pretrained encoder, and the fixed scale of its outputs.

    python scripts/learn_encoder.py TOWNS.csv GREAT_CITIES.csv neatnet-0.1.6.tar.gz

The arguments are those of learn_scale.py. It needs the gnn extra, and about 20 minutes of one core.
No city within 40 km of one of the paper's 30 is used, nor a quarter of the others.
"""

import numpy as np
import pandas as pd
from learn_scale import PAPER, halves

from streetdiff.geometry.earth import great_circle_m
from streetdiff.sources.city_table import GAWC30

APART_M = 40_000


def cities_in_quarters(*table_paths):
    """The tables' rows, with the `quarter` of each, and without any near the paper's cities.

    Quarters 0 and 1 set the scale of `morphology`. Where a city has two files, the later is taken.
    """
    parts = []
    for number, half in enumerate(halves(*table_paths)):
        places, papers = (t[["lon", "lat"]].to_numpy(float) for t in (half, pd.read_csv(GAWC30)))
        is_apart = (great_circle_m(places[:, None], papers) > APART_M).all(axis=1)
        half = half[is_apart & ~half["city"].isin(PAPER)].drop_duplicates("city", keep="last")
        parts.append(half.assign(quarter=2 * number + np.arange(len(half)) % 2))
    return pd.concat(parts)
