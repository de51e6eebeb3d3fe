"""Write report.html with the figure files, and the brief."""

import hashlib
from operator import call
from pathlib import Path
from typing import Any

from streetdiff.errors import InputError
from streetdiff.notes import Note, warn
from streetdiff.progress import Progress
from streetdiff.report.blocks import Exhibit, Report
from streetdiff.report.page import brief_html, report_html, with_pictures
from streetdiff.report.pairs import MOST_CITIES
from streetdiff.results.result import Result
from streetdiff.workers import Workers, dismiss_ready_workers

_SECONDS = 1  # that workers save: enough to repay those that are ready, and no new one
_MOST_WORKERS = 4  # each loads Matplotlib, and gets a copy of the result


def write_report(result: Result, report: Report, folder: Path, progress: Progress) -> None:
    """The page and the figures are drawn side by side, and put together last."""
    exhibits = list(report.exhibits(result))
    (folder / "figures").mkdir()
    tasks: list[tuple[Exhibit | None, tuple[Any, ...]]] = [(None, (report_html, result, report))]
    tasks += [(one, (_write_figure, result, one, folder / "figures")) for one in exhibits]
    most = min(len(tasks), _MOST_WORKERS)
    if len(result.labels) > MOST_CITIES:  # it is drawn here, and needs the workers' memory
        dismiss_ready_workers()
        most = 1
    workers = Workers(Workers().count(most), progress)
    page, lacks_letters = "", False
    for exhibit, outcome in workers.run("Drawing", call, tasks, len(tasks), seconds=_SECONDS):
        if exhibit is None:
            page = outcome
        else:
            lacks_letters |= outcome
    if lacks_letters:
        warn(
            Note(
                "letters_missing",
                "No installed font has some letters of the labels, so PNG figures lack them.",
            )
        )
    (folder / "report.html").write_text(with_pictures(page, exhibits, folder / "figures"), "utf-8")


def _write_figure(result: Result, exhibit: Exhibit, folder: Path) -> bool:
    """Gives whether the fonts lack some of its letters."""
    from streetdiff.report.figures.style import save  # Matplotlib is slow to import

    return save(exhibit.draw(result), folder / exhibit.name)


def write_brief(result: Result, report: Report, path: Path) -> None:
    """It ends in a hash of itself, by which a later one knows that it may take its place."""
    try:
        if path.exists() and (earlier := path.read_bytes()) != _signed(
            earlier[: -len(_signed(b""))]
        ):
            raise InputError(
                f"{path} is not a brief as streetdiff wrote it, and would be lost. "
                "Move it, or choose another place."
            )
        content = _signed(brief_html(result, report).encode())
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        raise InputError(f"Cannot write {path} ({error.strerror}). Choose another place.") from None


def _signed(content: bytes) -> bytes:
    return content + f"\n<!-- {hashlib.sha256(content).hexdigest()} -->\n".encode()
