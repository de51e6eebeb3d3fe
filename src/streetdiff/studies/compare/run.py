"""The rate of every pair of cities."""

from collections.abc import Sequence
from typing import Unpack

import pandas as pd

from streetdiff.keywords import FilePath, StudyOptions
from streetdiff.models.catalogue import ModelChoice
from streetdiff.progress import SILENT, Progress
from streetdiff.results.result import Result
from streetdiff.studies.common.draft import all_pairs
from streetdiff.studies.common.entries import CitiesLike, as_items
from streetdiff.studies.common.from_atlas import each_entry_once, entries_in_regions
from streetdiff.studies.common.rating import train_and_rate
from streetdiff.studies.common.study import LEAST_TILES, Study
from streetdiff.studies.relate.run import relate


def compare(
    cities: CitiesLike = (),
    *,
    country: str | Sequence[str] | None = None,
    continent: str | Sequence[str] | None = None,
    indicators: FilePath | pd.DataFrame | None = None,
    group: str | Sequence[str] = (),
    control: str | Sequence[str] = (),
    cluster_by: str | None = None,
    pairs: FilePath | pd.DataFrame | None = None,
    model: ModelChoice = None,
    progress: Progress = SILENT,
    **options: Unpack[StudyOptions],
) -> Result:
    """The non-isomorphism rate of every pair of cities, for one model or several.

    A rate is how often a model tells the two cities' held-out tiles apart. At 0.5 it cannot, and
    at 1 it always can.

    Args:
        cities: Two or more: a list of whatever `load` takes, a dict of them by label, "gawc30",
            "atlas:gawc30", a table or its path, or a `Result` or its folder.
        country: Add the atlas's entries of these countries, such as "BR".
        continent: Add those of these continents, such as "South America".
        indicators: A table with a row per city, to test as `relate` does.
        group: Columns of groups to test, as in `relate`.
        control: Columns to allow for in those tests, or "geography".
        cluster_by: What counts as one witness in them. Default: "country".
        pairs: A table of values for pairs, to test against the distances.
        model: A model's name, your own `Model`, or a list of them. Default: "morphology".
        progress: Is told of each long step. By default nothing is shown.
        **options: The command line's options as keywords, such as `tile_size=500` or `seed=1`.

    Returns:
        A `Result` whose `rates` has a row per pair and model, with a 95% interval.

    Raises:
        InputError: A city or an option cannot be used.
        IncompleteStudyError: Some cities or fits failed. Its `result` holds the rest.

    Examples:
        >>> result = sd.compare(["sample:auckland", "sample:bucaramanga"])
        >>> result.rates[["city_a", "city_b", "model"]]
             city_a       city_b       model
        0  Auckland  Bucaramanga  morphology
    """
    chosen = entries_in_regions(country, continent, options.get("atlas"))
    arrange = each_entry_once if chosen else list
    study = Study(as_items(cities) + chosen, model, options, progress, arrange, uses_atlas=True)
    study.prepare(2, LEAST_TILES)
    result = train_and_rate(study, all_pairs(study.cities)).result("compare")
    if indicators is None and pairs is None and not (group or control or cluster_by):
        return result
    return relate(
        result, indicators, group=group, control=control, cluster_by=cluster_by, pairs=pairs
    )
