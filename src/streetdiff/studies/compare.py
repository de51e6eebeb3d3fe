"""The rate of every pair of cities."""

from typing import Any

from streetdiff.models.catalogue import ModelChoice
from streetdiff.progress import SILENT, Progress
from streetdiff.results.result import Result
from streetdiff.studies.assembly.cities import all_pairs
from streetdiff.studies.assembly.rates import rated
from streetdiff.studies.setup.study import LEAST_TILES, Study


def compare(
    cities: Any, *, model: ModelChoice = None, progress: Progress = SILENT, **options: Any
) -> Result:
    """The non-isomorphism rate of every pair of cities, for one model or several."""
    study = Study(cities, model, options, progress)
    study.prepare(2, LEAST_TILES)
    return rated(study, all_pairs(study.cities)).result("compare")
