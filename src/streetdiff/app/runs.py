"""The studies that were asked for: waiting, running, finished or stopped."""

import asyncio
import datetime
import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from streetdiff.app.calls import Call, call_of
from streetdiff.app.problems import Json, ProblemError
from streetdiff.app.processes import Worker
from streetdiff.app.workspace import Workspace, free_name, write_json
from streetdiff.errors import InputError
from streetdiff.results.folder import discard_first_save, saved_run

_MOST_NAME_LETTERS = 50


@dataclass
class _Run:
    task: asyncio.Task[None]
    progress: Json = field(default_factory=lambda: {"state": "waiting"})


class Runs:
    """One study runs at a time, since it takes every core, and each in a process of its own.

    A question is saved before its study starts, so that it can be asked again whatever happens.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._active: dict[str, _Run] = {}
        self._turn = asyncio.Lock()
        self.worker = Worker()

    def folder(self, name: object) -> Path:
        """That of a finished result."""
        if not saved_run(folder := self._workspace.path("results", name)):
            raise InputError(f"There is no result called {name} in the app's folder.")
        return folder

    def _question_file(self, name: str) -> Path:
        return self._workspace.path("questions", f"{name}.json")

    def start(self, form: Json) -> str:
        """Gives the name of the result that is to come."""
        call = call_of(self._workspace, form)
        words = re.findall(r"[^\W_]+", " ".join([call.function, *call.labels[:3]]).lower())
        name = free_name("-".join(words)[:_MOST_NAME_LETTERS].strip("-"), self._is_taken)
        for path, content in call.files.items():
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(content)
        asked = datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")
        question = {"form": form, "command": call.command, "asked": asked}
        write_json(self._question_file(name), question)
        self._active[name] = _Run(asyncio.create_task(self._run(name, call, question)))
        self._active[name].task.add_done_callback(lambda _: self._active.pop(name))
        return name

    def _is_taken(self, name: str) -> bool:
        return self._question_file(name).exists() or self._workspace.path("results", name).exists()

    async def _run(self, name: str, call: Call, question: Json) -> None:
        progress, folder = self._active[name].progress, self._workspace.path("results", name)
        async with self._turn:
            progress["state"] = "running"
            study: Json = {"function": call.function, "arguments": call.arguments}
            study |= {"options": call.options, "folder": str(folder)}
            try:
                outcome = await self.worker.ask("study", study, progress.update)
            except ProblemError as error:
                outcome = {"problem": error.problem}
            finally:
                await self.worker.stop()
                discard_first_save(folder)
            write_json(self._question_file(name), question | outcome)
            await self.worker.start()

    async def forget(self, name: str) -> None:
        """Cancel a study, and forget its question unless it has a result."""
        if run := self._active.get(name):
            run.task.cancel()
            await asyncio.wait([run.task])
            await self.worker.start()
        if not (folder := self._workspace.path("results", name)).exists():
            self._question_file(name).unlink(missing_ok=True)
            discard_first_save(folder)

    async def close(self) -> None:
        """Stop every study. Their questions stay."""
        tasks = [run.task for run in self._active.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self.worker.stop()

    def status(self, name: str) -> Json:
        """Its `state`, its question and, as far as it has them, its progress, title or problem."""
        question: Json = {}
        with suppress(OSError, ValueError, TypeError):  # a result may have been copied in
            question = dict(json.loads(self._question_file(name).read_bytes()))
        folder = self._workspace.path("results", name)
        if name in self._active:
            state = self._active[name].progress
        elif run := saved_run(folder):
            question = {"asked": run.get("created", ""), "title": name} | question
            state = {"state": "finished", "folder": str(folder)}
        elif question and "title" not in question:
            state = {"state": "stopped"}
        else:
            raise InputError(f"There is no result called {name} in the app's folder.")
        status: Json = self._workspace.without_folders(question | state | {"name": name})
        return status | {"command": question.get("command")}

    def listed(self) -> list[Json]:
        """The status of each, the latest first."""
        root = self._workspace.root
        names = {path.stem for path in root.glob("questions/[!.]*.json")}
        names |= {path.name for path in root.glob("results/[!.]*")}
        found = []
        for name in sorted(names, key=lambda name: (len(name), name)):
            with suppress(InputError):
                found.append(self.status(name))
        return sorted(found, key=lambda status: str(status.get("asked")))[::-1]
