"""Write sources/places/town_points.parquet: names, points and countries of GeoNames' towns.

    python scripts/town_points.py

The list itself takes seconds and 400 MB to load, which is too much for naming a few tiles.
"""

import pandas as pd

from streetdiff.sources.places import towns
from streetdiff.sources.places.nearest import POINTS_FILE, STEPS_PER_DEGREE

if __name__ == "__main__":
    table = pd.DataFrame(towns.records(towns.TOWN)).sort_values(["countrycode", "name"])
    steps = (table[["longitude", "latitude"]] * STEPS_PER_DEGREE).round().astype("int32")
    steps.set_axis(["lon", "lat"], axis=1).assign(
        name=table["name"], country=table["countrycode"]
    ).to_parquet(
        POINTS_FILE,
        index=False,
        compression="zstd",
        compression_level=19,
        use_dictionary=False,
        column_encoding={"name": "DELTA_BYTE_ARRAY"}
        | dict.fromkeys(("lon", "lat"), "BYTE_STREAM_SPLIT"),
    )
