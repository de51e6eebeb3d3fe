"""The public names: the one list that a new question joins."""

from streetdiff.cities.city import City
from streetdiff.errors import FitError, InputError, ServiceError, StreetdiffError
from streetdiff.models.interface import Fitted, Model
from streetdiff.network.container import Network
from streetdiff.progress import Cancelled, Progress
from streetdiff.results.contrast import Contrast
from streetdiff.results.result import IncompleteStudyError, Result, open_result
from streetdiff.studies.atlas import atlas, build_atlas
from streetdiff.studies.change.run import change
from streetdiff.studies.compare.run import compare
from streetdiff.studies.describe.run import access, describe, descriptors, load
from streetdiff.studies.experiment.run import experiment
from streetdiff.studies.fit.run import fit
from streetdiff.studies.relate.run import relate
from streetdiff.studies.resemble.run import resemble
from streetdiff.studies.similar.run import similar
from streetdiff.studies.within.run import within
from streetdiff.tiles.container import Tiles

__all__ = [
    "Cancelled",
    "City",
    "Contrast",
    "FitError",
    "Fitted",
    "IncompleteStudyError",
    "InputError",
    "Model",
    "Network",
    "Progress",
    "Result",
    "ServiceError",
    "StreetdiffError",
    "Tiles",
    "access",
    "atlas",
    "build_atlas",
    "change",
    "compare",
    "describe",
    "descriptors",
    "experiment",
    "fit",
    "load",
    "open_result",
    "relate",
    "resemble",
    "similar",
    "within",
]
