"""The named numbers of each tile, for users' own models."""

from typing import Unpack

import pandas as pd

from streetdiff.cities.described import windows_of
from streetdiff.descriptions.description import mean_of_windows
from streetdiff.descriptions.numbers import column_names
from streetdiff.errors import naming_keywords
from streetdiff.keywords import CityOptions
from streetdiff.studies.common.inputs import CityLike
from streetdiff.studies.common.study import NO_MODEL, Study


@naming_keywords
def descriptors(city: CityLike, **options: Unpack[CityOptions]) -> pd.DataFrame:
    """The numbers by which the default model and the distance know each tile's streets.

    They are the mean of the tile's four windows, before any scaling. Tiles that came cut have no
    windows, and are described by their own streets.

    Args:
        city: A `City`, or whatever `load` takes.
        **options: Which streets to take and how to cut them, such as `tile_size=500`.

    Returns:
        A row per tile, in the order of `City.table` and with its name as the index, and a column
        per number. None is missing. docs/python-api.md explains the names.

    Raises:
        InputError: The city or an option cannot be used.
        ServiceError: A download failed.

    Example:
        >>> numbers = sd.descriptors("sample:auckland")
        >>> numbers.index.name, numbers.columns[:3].tolist()
        ('tile', ['junctions', 'streets', 'length'])
    """
    study = Study([city], NO_MODEL, options)
    study.prepare(1)
    (loaded,) = study.cities
    (windows,) = windows_of([loaded], study.settings.evaluation.grids)
    names = column_names()
    numbers = mean_of_windows(windows)[:, : len(names)].astype(float)
    return pd.DataFrame(numbers, pd.Index(loaded.table["tile"]), names)
