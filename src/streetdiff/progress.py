"""How the library tells its caller what it is doing."""

import logging
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

log = logging.getLogger("streetdiff")


class Progress:
    """Shows nothing. The command line passes a subclass that draws bars."""

    def track(self, steps: Iterable[T], total: int, what: str) -> Iterator[T]:
        yield from steps


SILENT = Progress()
