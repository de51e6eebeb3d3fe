"""Run a study and save it, as its command would."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

from streetdiff import api
from streetdiff.app.problems import Json, problem_of
from streetdiff.notes import as_note, log
from streetdiff.studies.questions import report_of
from streetdiff.workers import ready_workers


class _Reporter(api.Progress, logging.Handler):
    """Passes on a study's step, and the last thing that it said."""

    def __init__(self, send: Callable[[Json], None]) -> None:
        logging.Handler.__init__(self, logging.INFO)
        self._send = send

    def show(self, step: str, done: int, total: int) -> None:
        self._send({"step": step, "done": done, "total": total})

    def emit(self, record: logging.LogRecord) -> None:
        note = as_note(getattr(record, "note", None) or record.getMessage())
        self._send({"said": note.worded("page")})


def study(
    send: Callable[[Json], None], function: str, arguments: list[Any], options: Json, folder: str
) -> Json:
    """The result's `title` and, if some cities failed, the `problem`. Only for a new process."""
    reporter, outcome = _Reporter(send), {}
    log.setLevel(reporter.level)
    log.addHandler(reporter)
    with ready_workers(None):
        try:
            result = getattr(api, function)(*arguments, progress=reporter, **options)
        except api.IncompleteStudyError as error:
            result, outcome = error.result, {"problem": problem_of(error)}
        result.save(folder, progress=reporter)
    return {"title": report_of(result).title(result), **outcome}


def draw_report(folder: str) -> None:
    """For a result that was saved without one."""
    api.open_result(folder).save(folder)


def draw_brief(folder: str) -> None:
    """Write brief.html in the result's folder."""
    api.open_result(folder).save_brief(Path(folder, "brief.html"))
