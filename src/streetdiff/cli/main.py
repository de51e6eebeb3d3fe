"""The entry point: choose the command, run it, and turn errors into messages and exit codes."""

import gc
import io
import os
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any, NoReturn

import streetdiff as sd
from streetdiff.cli.commands import COMMANDS
from streetdiff.cli.parsing import (
    HELP_FLAGS,
    Command,
    asks_for_help,
    command_help,
    did_you_mean,
    overview,
    parse,
)
from streetdiff.errors import InputError, StreetdiffError, explained

_SUMMARY = "How different cities' street networks are, how sure that is, and where and why."
_DONE, _FAILED, _USERS_MISTAKE, _INTERRUPTED = 0, 1, 2, 130
_OBJECTS_PER_COLLECTION = 50_000


def main() -> NoReturn:
    """The program `streetdiff`, in a process that runs one command and then ends."""
    # The workers fill the cores, and BLAS's idle threads would spin on them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Importing makes no garbage, and by default a fifth of its time goes on looking for some.
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    try:
        run(may_fork=True)
    finally:
        gc.freeze()  # or Python goes through the libraries' objects as it exits


def run(may_fork: bool = False) -> NoReturn:
    """Run the command in `sys.argv`, and exit. Only a process that has done nothing `may_fork`."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a label must not stop an old console
    try:
        code = _answer(sys.argv[1:], may_fork)
        print(end="", flush=True)  # so that a closed pipe is met here
    except KeyboardInterrupt:
        code = _INTERRUPTED
    except BrokenPipeError:  # the reader has enough, as `head` does. The last flush must not fail
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = _FAILED
    except (StreetdiffError, OSError, MemoryError) as error:
        from streetdiff.cli.terminal import print_error

        print_error(explained(error))
        mistakes = InputError | PermissionError | NotADirectoryError | FileNotFoundError
        code = _USERS_MISTAKE if isinstance(error, mistakes) else _FAILED
    sys.exit(code)


def _answer(words: Sequence[str], may_fork: bool) -> int:
    if not words or words[0] in HELP_FLAGS:
        print(overview(_SUMMARY, COMMANDS.values()), end="")
        return _DONE if words else _USERS_MISTAKE
    if words[0] == "--version":
        print(f"streetdiff {sd.__version__}")
        return _DONE
    command, arguments = _command_in(words)
    if asks_for_help(arguments):
        print(command_help(command), end="")
    else:
        _run_command(command, parse(command, arguments), may_fork)
    return _DONE


def _command_in(words: Sequence[str]) -> tuple[Command, Sequence[str]]:
    """The command that the first two words or the first one name, and the words after those."""
    for length in (2, 1):
        if command := COMMANDS.get(" ".join(words[:length])):
            return command, words[length:]
    what = "option" if words[0].startswith("-") else "command"
    hint = did_you_mean(words[0], [*COMMANDS, "--help", "--version"])
    raise InputError(f"Unknown {what} {words[0]}.{hint}\nSee: streetdiff --help")


def _run_command(command: Command, values: dict[str, Any], may_fork: bool) -> None:
    from streetdiff.cli.terminal import Terminal

    terminal = Terminal(quiet=bool(values.pop("quiet", False)))
    with terminal.attached(), ExitStack() as workers:
        if may_fork and (jobs := command.jobs(values)) != 1:
            from streetdiff.cli.running import forked_workers

            workers.enter_context(forked_workers(jobs))
        command.run(terminal, **values)
