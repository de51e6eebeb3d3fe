"""The questions that streetdiff answers, and the tables and the report of a result of each."""

from collections.abc import Collection, Sequence
from importlib import import_module
from itertools import chain
from pathlib import Path
from pkgutil import iter_modules

from streetdiff.errors import InputError
from streetdiff.progress import Progress
from streetdiff.report import page, writing
from streetdiff.report.blocks import Report
from streetdiff.report.tables import Table
from streetdiff.results.exports import exports_of
from streetdiff.results.folder import check_writable
from streetdiff.results.keeping import check_nothing_lost
from streetdiff.results.result import Result
from streetdiff.results.schema import AGREEMENT, CURVES, OF_EVERY_RESULT, Schema
from streetdiff.studies.relate.page import with_tests

QUESTIONS = [
    folder.name
    for folder in iter_modules([str(Path(__file__).parent)])
    if folder.ispkg and folder.name != "common"
]


def tables_of(question: str) -> Sequence[Schema]:
    """The tables that a question may add to those of every result."""
    return import_module(f"streetdiff.studies.{question}").TABLES if question in QUESTIONS else ()


SCHEMAS = {
    schema.name: schema
    for schema in (*OF_EVERY_RESULT, *chain.from_iterable(map(tables_of, QUESTIONS)))
}


def maker_of(table: str) -> str | None:
    """A question whose results have the table of this name."""
    makers = [name for name in QUESTIONS if table in (one.name for one in tables_of(name))]
    return min(makers, key=lambda name: len(tables_of(name)), default=None)


def check_room(folder: Path, question: str, options: Collection[str], is_source: bool) -> None:
    """Refuse, before any work, a folder that could not take a question's result.

    Args:
        folder: Where it is to be saved.
        question: One of `QUESTIONS`.
        options: The names of those that were given.
        is_source: Whether the study takes its cities from the result in that folder.
    """
    schemas = (*OF_EVERY_RESULT, *tables_of(question), *tables_of("relate"))
    # Few studies have several models or a neural one, so those tables' names stay free.
    certain = [schema for schema in schemas if schema not in (CURVES, AGREEMENT)]
    tables = [
        schema.name
        for schema in certain
        if not schema.option or {*schema.option.split()} & {*options}
    ]
    check_writable(folder, exports_of(tables, SCHEMAS))
    if is_source:
        check_nothing_lost(folder, tables, SCHEMAS)


def report_of(result: Result) -> Report:
    """That of the result's question, with any tests against the user's data."""
    record = result.record
    if record.command not in QUESTIONS:
        raise InputError(
            f"This is a result of {record.command!r}, made by streetdiff "
            f"{record.streetdiff_version}, and this version has no report for it. "
            "Upgrade streetdiff."
        )
    question = record.experiment if record.experiment in QUESTIONS else record.command
    return with_tests(result, import_module(f"streetdiff.studies.{question}.page").REPORT)


def findings(result: Result) -> list[str]:
    """What a result says, in plain words. The answer is first."""
    return report_of(result).said_of(result)


def summary_tables(result: Result) -> list[Table]:
    """The tables that answer its question. The first answers it best."""
    return [table for table in report_of(result).summary(result) if len(table.rows)]


def notebook_view(result: Result) -> str:
    """The findings and the head of each table, as HTML."""
    return page.notebook_html(result, findings(result), summary_tables(result))


def draw_report(result: Result, progress: Progress, folder: Path) -> None:
    """Write report.html and the figure files."""
    writing.write_report(result, report_of(result), folder, progress)


def draw_brief(result: Result, path: Path) -> None:
    """Write the brief for print."""
    writing.write_brief(result, report_of(result), path)
