"""A module for each kind of result. None imports Matplotlib, so a run without a report is quick."""

from streetdiff.errors import InputError
from streetdiff.report.kinds import change, compare, describe, experiment, similar, within
from streetdiff.report.kinds.kind import Kind
from streetdiff.results.result import Result

KINDS = {
    "compare": compare.KIND,
    "describe": describe.KIND,
    "within": within.KIND,
    "similar": similar.KIND,
    "change": change.KIND,
    "experiment": experiment.KIND,
}


def kind_of(result: Result) -> Kind:
    record = result.record
    if record.command not in KINDS:
        raise InputError(
            f"This is a result of {record.command!r}, made by streetdiff "
            f"{record.streetdiff_version}, and this version has no report for it. "
            "Upgrade streetdiff."
        )
    return KINDS[record.command]
