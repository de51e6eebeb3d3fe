"""The app's folder, and the only way from a name that the page gives to a path in it."""

import json
import re
import secrets
from collections.abc import AsyncIterable, Callable
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from streetdiff import limits
from streetdiff.cache import is_writable
from streetdiff.errors import InputError, checked

# No step may lead out of the folder, or be read as a drive, a layer or a hidden file.
_STEP = re.compile(r"[^./\\:|\x00-\x1f\ud800-\udfff][^/\\:|\x00-\x1f\ud800-\udfff]{0,199}")
_MOST_STEPS = 5
_DROP = re.compile(r"[0-9a-f]{8}")


@dataclass(frozen=True)
class Workspace:
    """Holds `results`, the `questions` that gave them, `plans`, and the dropped `files`.

    Files that were dropped together share a folder, so that a Shapefile keeps its companions.
    """

    root: Path

    @classmethod
    def at(cls, folder: Path) -> "Workspace":
        """Make the folder if it is absent, and refuse one that cannot be written."""
        root = folder.expanduser().resolve()
        for name in ("results", "questions", "plans", "files"):
            if not is_writable(root / name):
                statement, remedy = "Cannot write in {root}.", "Give another with {--folder}."
                raise InputError.of("folder_closed", statement, remedy, root=root)
        return cls(root)

    def path(self, section: str, name: object, most_steps: int = 1) -> Path:
        """Where `name` lies in one of the four folders, whether it exists or not."""
        steps = checked("A name", name, str).split("/")
        if len(steps) <= most_steps and all(map(_STEP.fullmatch, steps)):
            path = self.root.joinpath(section, *steps)
            if path.resolve().is_relative_to((self.root / section).resolve()):
                return path
        raise InputError(
            f"The app cannot take the name {name!r:.80}. It reads only files that were dropped on "
            "it. If this is one, rename it without : | or \\, and drop it again."
        )

    def dropped(self, name: object) -> Path:
        """A file or a folder that was dropped, or the folder of a whole drop."""
        if not (path := self.path("files", name, _MOST_STEPS)).exists():
            raise InputError(f"{path.name} is no longer in the app's folder. Drop it again.")
        return path

    async def receive(self, name: str, stated_bytes: int, content: AsyncIterable[bytes]) -> None:
        """Keep a dropped file. It gets its name only once it is whole, and replaces no other."""
        path = self.path("files", name, _MOST_STEPS)
        drop, _, rest = name.partition("/")
        if not (_DROP.fullmatch(drop) and rest) or path.exists():
            raise InputError(f"{path.name} was dropped twice at once. Drop each file once.")
        _check_size(path.name, stated_bytes)
        partial = self.root / "files" / f".{secrets.token_hex(8)}"
        try:
            with partial.open("wb") as file:
                async for block in content:
                    _check_size(path.name, file.tell() + len(block))
                    file.write(block)
            path.parent.mkdir(parents=True, exist_ok=True)
            partial.rename(path)
        finally:
            partial.unlink(missing_ok=True)

    def new_drop(self) -> Path:
        """A folder for files that the app writes for one study, such as copies of its plans."""
        return self.root / "files" / secrets.token_hex(4)

    def without_folders(self, message: Any) -> Any:
        """A message for the page, where a dropped file has only the name that the user knows."""
        if isinstance(message, dict):
            return {key: self.without_folders(value) for key, value in message.items()}
        if isinstance(message, list):
            return list(map(self.without_folders, message))
        folder = re.escape(str(self.root / "files")) + rf"[/\\]{_DROP.pattern}[/\\]"
        return re.sub(folder, "", message) if isinstance(message, str) else message


def _check_size(name: str, size_bytes: int) -> None:
    if size_bytes > limits.UPLOAD_BYTES:
        raise InputError.of(
            "upload_too_large",
            "{name} is larger than the limit of {most_gb:g} GB for a dropped file.",
            "Export only the part that you need.",
            name=name,
            most_gb=limits.UPLOAD_BYTES / 1e9,
        )


def free_name(stem: str, is_taken: Callable[[str], bool]) -> str:
    """The stem or, if that is taken, the stem with the lowest free number."""
    names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return next(name for name in names if not is_taken(name))


def write_json(path: Path, content: object) -> None:
    """All at once, so that a stop midway leaves the file as it was."""
    partial = path.with_name(f".{path.name}")
    partial.write_text(json.dumps(content, allow_nan=False), "utf-8")
    partial.replace(path)
