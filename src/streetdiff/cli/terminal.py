"""Tables to standard output; progress and notes to standard error."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeVar

from rich import progress as bars
from rich.cells import cell_len
from rich.console import Console

from streetdiff.notes import log
from streetdiff.progress import Progress

T = TypeVar("T")


class Terminal(Progress, logging.Handler):
    def __init__(self, quiet: bool = False) -> None:
        logging.Handler.__init__(self)
        self._quiet = quiet
        self._console = Console(
            stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True
        )
        log.handlers = [self]
        log.setLevel(logging.WARNING if quiet else logging.INFO)

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno < logging.WARNING:
            self._console.print(getattr(record, "note", record.getMessage()))
        else:
            self._console.print(
                "Note: " + getattr(record, "note", record.getMessage()), style="yellow"
            )

    def error(self, message: object) -> None:
        self._console.print(f"Error: {message}", style="red")

    def track(self, steps: Iterable[T], total: int, what: str) -> Iterator[T]:
        if self._quiet or not total or not self._console.is_terminal:
            yield from steps
            return
        columns = (what, bars.BarColumn(), bars.MofNCompleteColumn(), bars.TimeRemainingColumn())
        with bars.Progress(*columns, console=self._console, transient=True) as bar:
            task = bar.add_task(what, total=total)
            for step in steps:
                yield step
                bar.advance(task)


def print_tables(tables: Mapping[str, Any]) -> None:
    """Tables of text in aligned columns, never cut to the window: a cut number would mislead."""
    for title, table in tables.items():
        rows = [list(table.columns), *table.to_numpy().tolist()]
        widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
        lines = [
            "  ".join(
                cell + " " * (width - cell_len(cell))
                for cell, width in zip(row, widths, strict=True)
            ).rstrip()
            for row in rows
        ]
        print("", title, *lines, sep="\n", flush=True)
