"""How a study tells its caller what it is doing, and how the caller stops it."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


class Cancelled(KeyboardInterrupt):
    """A study was stopped by `Progress.cancel`. As after Ctrl-C, finished work stays in the cache.

    Examples:
        >>> progress = sd.Progress()
        >>> progress.cancel()
        >>> try:
        ...     sd.describe("sample:auckland", progress=progress)
        ... except sd.Cancelled:
        ...     print("Stopped")
        Stopped
    """


class Progress:
    """Give one to a study as `progress=`. Override `show` to follow it, and `cancel` to stop it.

    Examples:
        >>> class Printed(sd.Progress):
        ...     def show(self, step, done, total):
        ...         print(f"{step}: {done} of {total}")
    """

    is_cancelled = False

    def show(self, step: str, done: int, total: int) -> None:
        """Is called as a step starts, and after each of its parts. By default it does nothing.

        Args:
            step: What the study is doing, such as "Training".
            done: How many of its parts are finished.
            total: How many it has.

        Examples:
            >>> Printed().show("Training", 3, 8)
            Training: 3 of 8
        """

    def cancel(self) -> None:
        """Make the study raise `Cancelled`. Any thread may call this.

        Worker processes are ended at once. Work in the study's own process, such as a download or
        a fit with `jobs=1`, first comes to the end of its part.

        Examples:
            >>> sd.Progress().cancel()
        """
        self.is_cancelled = True


SILENT = Progress()


def stop_if_cancelled(progress: Progress) -> None:
    """Raise `Cancelled` if the caller has asked for that."""
    if progress.is_cancelled:
        raise Cancelled


def tracked(parts: Iterable[T], total: int, step: str, progress: Progress) -> Iterator[T]:
    """The parts of a step, with each one shown as it is finished."""
    stop_if_cancelled(progress)
    if total:
        progress.show(step, 0, total)
    done = 0
    for done, part in enumerate(parts, 1):
        yield part
        progress.show(step, done, total)
        stop_if_cancelled(progress)
    if done < total:  # the rest failed, or were in the cache after all
        progress.show(step, total, total)
