"""What a command prints of its result: the answer, one table that fits, and two cautions."""

from pathlib import Path
from shutil import get_terminal_size
from textwrap import fill

from streetdiff.cli.tables import table_lines
from streetdiff.cli.terminal import Terminal
from streetdiff.notes import log
from streetdiff.report.cautions import cautions_among
from streetdiff.report.wording import counted
from streetdiff.results.result import Result
from streetdiff.studies.questions import findings, summary_tables

_MOST_COLUMNS = 120


def print_summary(result: Result, folder: Path, terminal: Terminal, has_report: bool) -> None:
    """The table goes to standard output, and the rest to standard error."""
    width = min(get_terminal_size((_MOST_COLUMNS, 24)).columns, _MOST_COLUMNS)
    log.info("\n".join(["", *(_wrapped(text, width) for text in findings(result)), ""]))
    for table in summary_tables(result)[:1]:
        print(*table_lines(table, width), "", sep="\n", flush=True)
    cautions, others = cautions_among(terminal.held_notes)
    terminal.held_notes.clear()
    for note in cautions:
        terminal.print_note(note)
    file = folder / ("report.html" if has_report else "run.json")
    rest = counted(len(others), "further note")
    if has_report:
        ending = f" Open {file}, whose method has {rest}." if others else f" Open {file}."
    else:
        ending = f" {file} has {rest}." if others else ""
    log.info(f"Saved in {folder}.{ending}")


def _wrapped(text: str, width: int) -> str:
    return fill(text, width, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False)
