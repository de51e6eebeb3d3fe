"""What the tests of several questions share."""

import numpy as np
import pandas as pd
import pytest
import shapely
from atlas_towns import towns
from known_parts import sample
from made_up import placed

import streetdiff as sd


@pytest.fixture(scope="session")
def transplant():
    """Central Douala before and after its middle square gets Salt Lake City's streets."""
    host, donor = sample("Douala"), sample("Salt Lake City")
    x, y = np.median(host.centres, axis=0)
    squares = [
        shapely.box(x + i - 0.0225, y + j - 0.0225, x + i + 0.0225, y + j + 0.0225)
        for i in (0, 0.045, -0.045)
        for j in (0, 0.045)
    ]
    before = host.network.to_geopandas().cx[x - 0.07 : x + 0.07, y - 0.03 : y + 0.07]
    foreign = donor.network.to_geopandas()
    foreign.geometry = foreign.translate(*(np.array([x, y]) - np.median(donor.centres, axis=0)))
    after = pd.concat([before[~before.within(squares[0])], foreign[foreign.within(squares[0])]])
    districts = placed([shapely.Point(0, 0)] * 6, name=["planted", *"ABCDE"]).set_geometry(
        squares, crs=4326
    )
    return before, after, districts


@pytest.fixture(scope="session")
def small_atlas(tmp_path_factory):
    path = tmp_path_factory.mktemp("parts") / "small.atlas"
    sd.build_atlas({name: towns()[name] for name in ("Éden", "Twin", "Comb")}, path)
    return path
