"""The public names. `streetdiff` imports this on first use, so that `--help` answers at once."""

from streetdiff.analysis import relations
from streetdiff.cities.city import City
from streetdiff.models.interface import Fitted, Model
from streetdiff.network.container import Network
from streetdiff.report.result import Result, reportable
from streetdiff.results.result import IncompleteStudyError, read_result
from streetdiff.studies import change as _change
from streetdiff.studies import compare as _compare
from streetdiff.studies import experiments
from streetdiff.studies import similar as _similar
from streetdiff.studies import within as _within
from streetdiff.studies.compare import load
from streetdiff.tiles.container import Tiles

compare = reportable(_compare.compare)
describe = reportable(_compare.describe)
within = reportable(_within.within)
similar = reportable(_similar.similar)
change = reportable(_change.change)
experiment = reportable(experiments.experiment)
relate = reportable(relations.relate)
open_result = reportable(read_result)

__all__ = [
    "City",
    "Fitted",
    "IncompleteStudyError",
    "Model",
    "Network",
    "Result",
    "Tiles",
    "change",
    "compare",
    "describe",
    "experiment",
    "load",
    "open_result",
    "relate",
    "similar",
    "within",
]
