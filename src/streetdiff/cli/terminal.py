"""Tables to standard output; progress, notes and errors to standard error."""

import logging
import signal
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from itertools import zip_longest
from textwrap import wrap
from typing import Any, NoReturn

from rich import progress as bars
from rich.cells import cell_len, set_cell_size
from rich.console import Console

from streetdiff.notes import log
from streetdiff.progress import Cancelled, Progress, stop_if_cancelled

_HEADING_WIDTH = 14


class Terminal(Progress, logging.Handler):
    """Shows a study's steps as bars and its notes as lines, and cancels it on Ctrl-C."""

    def __init__(self, quiet: bool = False) -> None:
        logging.Handler.__init__(self, logging.WARNING if quiet else logging.INFO)
        self._console = _standard_error()
        self._has_bars = self._console.is_interactive and not quiet
        self._bars: bars.Progress | None = None
        self._bar_of: dict[str, bars.TaskID] = {}

    @contextmanager
    def attached(self) -> Iterator[None]:
        """Receive the library's notes and Ctrl-C inside, and leave no bar behind."""
        with ExitStack() as undo:
            # A library may have swallowed `Cancelled`, or turned it into another error.
            undo.callback(stop_if_cancelled, self)
            undo.callback(self.clear_bars)
            undo.callback(log.setLevel, log.level)
            undo.callback(log.removeHandler, self)
            log.setLevel(self.level)
            log.addHandler(self)
            # A shell starts a background job with the signal ignored, and it must stay so.
            is_default = signal.getsignal(signal.SIGINT) is signal.default_int_handler
            if is_default and threading.current_thread() is threading.main_thread():
                undo.callback(signal.signal, signal.SIGINT, signal.default_int_handler)
                signal.signal(signal.SIGINT, self._interrupt)
            yield

    def _interrupt(self, *_: object) -> NoReturn:
        self.cancel()
        raise Cancelled  # without waiting for the end of a download or a fit in this process

    def emit(self, record: logging.LogRecord) -> None:
        text = getattr(record, "note", None) or record.getMessage()
        if record.levelno < logging.WARNING:
            self._console.print(text)
        else:
            self._console.print(f"Note: {text}", style="yellow")

    def show(self, step: str, done: int, total: int) -> None:
        if not self._has_bars:
            return
        if self._bars is None:
            self._bars = bars.Progress(
                bars.TextColumn("{task.description}", markup=False),
                bars.BarColumn(),
                bars.MofNCompleteColumn(),
                bars.TimeRemainingColumn(),
                console=self._console,
                transient=True,
                redirect_stdout=False,
            )
            self._bars.start()
        if step not in self._bar_of:
            self._bar_of[step] = self._bars.add_task(step, total=total)
        self._bars.update(self._bar_of[step], completed=done, total=total)
        if done >= total and len(self._bar_of) > 1:
            self._bars.remove_task(self._bar_of.pop(step))
        elif done >= total:
            self.clear_bars()

    def clear_bars(self) -> None:
        """Erase the bars of steps that are finished or given up, and show the cursor again."""
        if self._bars is not None:
            self._bars.stop()
        self._bars, self._bar_of = None, {}


def _standard_error() -> Console:
    return Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


def print_error(message: str) -> None:
    """The message, marked as an error."""
    _standard_error().print(f"Error: {message}", style="red")


def print_tables(tables: Mapping[str, Any]) -> None:
    """Tables of text in aligned columns, never cut to the window: a cut number would mislead."""
    for title, table in tables.items():
        rows = [*_heading_rows(table), *table.to_numpy().tolist()]
        widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(set_cell_size, row, widths)).rstrip() for row in rows]
        print("", title, *lines, sep="\n", flush=True)


def _heading_rows(table: Any) -> list[tuple[str, ...]]:
    """A heading that is much longer than its cells takes several lines."""
    wrapped = [
        wrap(heading, max(_HEADING_WIDTH, *map(cell_len, cells)), break_long_words=False)
        for heading, cells in table.items()
    ]
    return list(zip_longest(*map(reversed, wrapped), fillvalue=""))[::-1]
