"""Load a city, and describe cities without a classifier."""

from typing import Any

from streetdiff.cities.city import City
from streetdiff.progress import SILENT, Progress
from streetdiff.results.result import Result
from streetdiff.studies.assembly.cities import Draft
from streetdiff.studies.setup.study import NO_MODEL, Study


def load(city: Any, *, label: str | None = None, **options: Any) -> City:
    """One city, cut into tiles: a name, "lat,lon", a path, "sample:NAME", a graph or lines."""
    study = Study([city if label is None else {label: city}], NO_MODEL, options)
    study.prepare(1)
    return study.cities[0]


def describe(cities: Any, *, progress: Progress = SILENT, **options: Any) -> Result:
    """Classic indicators for each city and each tile. No classifier is trained."""
    study = Study(cities, NO_MODEL, options, progress)
    study.prepare(1)
    return Draft(study).result("describe")
