"""The worker processes, as the server sees them. It writes a line of JSON, and reads lines back."""

import asyncio
import json
import os
import shutil
import sys
import tempfile
from asyncio.subprocess import PIPE, Process
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import psutil

from streetdiff.app.problems import Json, ProblemError, for_page

_LONGEST_LINE_BYTES = 1 << 30  # a large city's streets are one line
_KILLED = (
    "The work was stopped from outside, most likely for lack of memory. "
    "Try again, perhaps with less ground or fewer cities."
)


class Worker:
    """A process that does one task at a time. It is started again when it is needed."""

    def __init__(self) -> None:
        self._process: Process | None = None
        self._scratch = ""
        self._turn = asyncio.Lock()

    async def start(self) -> None:
        """Have it load its libraries now, unless it is at work."""
        if not self._turn.locked():
            async with self._turn:
                await self._running()

    async def _running(self) -> Process:
        if self._process is None or self._process.returncode is not None:
            await self.stop()
            # Its own folder for scratch files, since it cannot tidy up once it is killed.
            self._scratch = tempfile.mkdtemp(prefix="streetdiff-app-")
            self._process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", "streetdiff.app.worker"),
                stdin=PIPE,
                stdout=PIPE,
                env=os.environ | {"TMPDIR": self._scratch},
                limit=_LONGEST_LINE_BYTES,
            )
        return self._process

    async def ask(
        self, task: str, arguments: Json, on_event: Callable[[Json], None] = lambda event: None
    ) -> Any:
        """The answer of a function of `worker`. Cancelling this kills the process.

        Raises:
            ProblemError: The task failed, or the process was killed.
        """
        async with self._turn:
            try:
                reply = await _exchange(await self._running(), [task, arguments], on_event)
            except BaseException:
                await self.stop()
                raise
        if "problem" in reply:
            raise ProblemError(reply["problem"])
        return reply["answer"]

    async def stop(self) -> None:
        """Kill it, with the processes that it started. Finished work stays in the cache."""
        process, scratch, self._process = self._process, self._scratch, None
        if process is None:
            return
        family: list[psutil.Process] = []
        with suppress(psutil.Error):
            if process.returncode is None:
                family = psutil.Process(process.pid).children(recursive=True)
        with suppress(ProcessLookupError):
            process.kill()
        for child in family:
            with suppress(psutil.Error):
                child.kill()
        try:
            await process.communicate()
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


async def _exchange(process: Process, message: object, on_event: Callable[[Json], None]) -> Json:
    assert process.stdin and process.stdout
    process.stdin.write(json.dumps(message).encode() + b"\n")
    while (line := await process.stdout.readline()).endswith(b"\n"):
        reply: Json = json.loads(line)
        if "answer" in reply or "problem" in reply:
            return reply
        on_event(reply)
    raise ProblemError(for_page(_KILLED), 500)
