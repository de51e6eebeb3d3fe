"""Progress, notes and errors, on standard error."""

import logging
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import NoReturn

from rich import progress as bars
from rich.console import Console

from streetdiff.notes import log
from streetdiff.progress import Cancelled, Progress, stop_if_cancelled


class Terminal(Progress, logging.Handler):
    """Shows a study's steps as bars and its notes as lines, and cancels it on Ctrl-C."""

    def __init__(self, quiet: bool = False) -> None:
        logging.Handler.__init__(self, logging.WARNING if quiet else logging.INFO)
        self._console = _standard_error()
        self._has_bars = self._console.is_interactive and not quiet
        self._bars: bars.Progress | None = None
        self._bar_of: dict[str, bars.TaskID] = {}
        self.held_notes: list[str] = []  # a result's own, until it is known which matter most

    @contextmanager
    def attached(self) -> Iterator[None]:
        """Receive the library's notes and Ctrl-C inside, and leave no bar behind."""
        with ExitStack() as undo:
            # A library may have swallowed `Cancelled`, or turned it into another error.
            undo.callback(stop_if_cancelled, self)
            undo.callback(self._print_held_notes)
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
        elif getattr(record, "can_wait", False):
            self.held_notes.append(text)
        else:
            self.print_note(text)

    def print_note(self, text: str) -> None:
        """Something that needs attention."""
        self._console.print(f"Note: {text}", style="yellow")

    def _print_held_notes(self) -> None:
        """Where no result came of them, they may say why."""
        for text in self.held_notes:
            self.print_note(text)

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
