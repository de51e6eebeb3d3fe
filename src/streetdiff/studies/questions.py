"""A module for each kind of result. None imports Matplotlib, so a run without a report is quick."""

from importlib import import_module

from streetdiff.errors import InputError
from streetdiff.report.outline import Kind
from streetdiff.results.result import Result
from streetdiff.results.schema import KINDS

_MODULE = dict.fromkeys(("similar", "experiment"), "findings")


def kind_of(result: Result) -> Kind:
    record = result.record
    if record.command not in KINDS:
        raise InputError(
            f"This is a result of {record.command!r}, made by streetdiff "
            f"{record.streetdiff_version}, and this version has no report for it. "
            "Upgrade streetdiff."
        )
    name = record.experiment if record.experiment in KINDS else record.command
    kind: Kind = import_module(f"streetdiff.studies.{name}.{_MODULE.get(name, 'page')}").KIND
    return kind
