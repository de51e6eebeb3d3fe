"""The entry point: tidy the arguments, and turn errors into messages and exit codes."""

import errno
import io
import re
import sys
from collections.abc import Iterator, Sequence

from streetdiff.cli.atlas import BUILD
from streetdiff.cli.commands import app
from streetdiff.cli.process import take_over
from streetdiff.errors import InputError, StreetdiffError

_SOUTHERN_POINT = re.compile(r"-[\d.]+\s*,.*")
_DAY = re.compile(r"\d{8}|\d+([-./ ])\w+\1\d+")


def tidied(arguments: Sequence[str]) -> Iterator[str]:
    """Allow what the parser does not.

    That is atlas build, --among or --to A B C, --dates with several days, a repeated --pair A B,
    a bare --districts, and -33.9,18.4.
    """
    if list(arguments[:2]) == BUILD.split():
        arguments = [BUILD, *arguments[2:]]
    option = ""
    padded = ["", "", *arguments, "-"]
    for at, argument in enumerate(arguments):
        second_before, before, _, after = padded[at : at + 4]
        if second_before == "--pair" and arguments[0] == "contrast" and argument[:2] != "--":
            yield "--pair"
        if _SOUTHERN_POINT.fullmatch(argument) and before != "--pair":
            argument = f" {argument}"
        is_day = second_before == "--dates" or _DAY.fullmatch(argument)  # the place may follow
        if argument.startswith("-"):
            option = argument
        elif option in ("--among", "--to") and option != before:
            yield option
        elif option.startswith("--dates") and before != "--dates" and is_day:
            yield "--dates"
        yield argument
        if argument == "--districts" and after.startswith("-") and arguments[0] == "similar":
            yield "sectors"


def main() -> None:
    """The program `streetdiff`."""
    take_over()
    run()


def run() -> None:
    """Run the command in `sys.argv`, and exit."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a label must not stop an old console
    try:
        app(list(tidied(sys.argv[1:])), prog_name="streetdiff")
    except (StreetdiffError, OSError, MemoryError) as error:
        from streetdiff.cli.terminal import Terminal

        Terminal().error(_explained(error))
        is_users = isinstance(
            error, InputError | PermissionError | NotADirectoryError | FileNotFoundError
        )
        sys.exit(2 if is_users else 1)


def _explained(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "Memory ran out. Use a lower --jobs, a smaller area or fewer cities."
    if not isinstance(error, OSError):
        return error.note if isinstance(error, StreetdiffError) else str(error)
    where = f" ({error.filename})" if error.filename else ""
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return (
            f"The disk is full{where}. Free some space, perhaps with `streetdiff cache clear`, "
            "or move -o or STREETDIFF_CACHE. Earlier results are unharmed."
        )
    return f"{error.strerror or error}{where}. Check the path and its permissions."
