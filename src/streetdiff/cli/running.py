"""Run one of the library's jobs for a command: check the folder first, then save and print."""

from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd

from streetdiff import api
from streetdiff.cli.terminal import Terminal, print_tables
from streetdiff.errors import InputError
from streetdiff.progress import log
from streetdiff.report.findings import findings
from streetdiff.report.summary import summary_tables
from streetdiff.study.entries import Listed
from streetdiff.study.folder import check_writable, holds_result
from streetdiff.study.indicator_table import read_indicators


def cities_of(named: list[str] | None, options: dict[str, Any]) -> list[Any]:
    table = options.pop("cities")
    return [*(named or []), *([] if table is None else [Listed(table)])]


def _unused(folder: Path) -> Path:
    names = (folder.with_name(f"{folder.name}-{n}") if n > 1 else folder for n in count(1))
    return next(name for name in names if not name.exists())


def run_job(name: str, job: Callable[..., api.Result], options: dict[str, Any]) -> None:
    terminal = Terminal(bool(options.pop("quiet")))
    output, report = options.pop("output"), not options.pop("no_report")
    indicators, groups = options.pop("indicators", None), options.pop("group", None) or ()
    if output is not None:
        output = output.expanduser()
        check_writable(output)
    table: pd.DataFrame | None = None if indicators is None else read_indicators(indicators)
    failure: Exception | None = None
    try:
        result = job(progress=terminal, **options)
    except api.IncompleteStudyError as error:
        assert isinstance(error.result, api.Result)
        result, failure = error.result, error
    if table is not None or groups:
        try:
            result = api.relate(result, table, group=groups)
        except InputError as error:  # the rates are still worth saving
            failure = error if failure is None else InputError(f"{failure}\n{error}")
    folder = output or _unused(Path(f"streetdiff-{name}"))
    if failure and holds_result(folder):
        folder = _unused(folder.resolve().with_name(f"{folder.resolve().name}-partial"))
    save_and_print(result, folder, terminal, report)
    if failure:
        raise InputError(f"{failure}\nThe rest of the study is saved in {folder}.")


def save_and_print(result: api.Result, folder: Path, terminal: Terminal, report: bool) -> None:
    result.save(folder, report=report, progress=terminal)
    print_tables(summary_tables(result))
    log.info("\n".join(["", *findings(result), ""]))
    log.info(f"Saved in {folder}." + (f" Open {folder / 'report.html'}." if report else ""))
