"""What a command is, how its arguments are read, and how its help is written.

An option that is given twice takes both values if it is repeatable, as `--layer` is. Any other is
refused.

Options may stand anywhere after the command, as `--size 6` or `--size=6`, and cannot be
abbreviated. `--among` and `--to` take every word up to the next option. A southern point such as
`-33.9,18.4` needs no escaping. Write a value that starts with two dashes as `--layer=--x`, and put
`--` before a file whose name starts with a dash.
"""

import argparse
import re
import shutil
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import takewhile
from typing import Any, Literal

from streetdiff.errors import InputError, wrong_type
from streetdiff.notes import Option

HELP_FLAGS = ("-h", "--help")
_NEGATIVE = re.compile(r"-\.?\d")  # starts a number, or a southern point such as -33.9,18.4
_WIDEST_HELP = 100


@dataclass(frozen=True)
class Parameter:
    """An option of a command, or a positional argument.

    Attributes:
        name: The keyword under which the command gets its value. An option's flag is made from it.
        metavar: What stands for its values in the help, a word for each. A switch has none.
        kind: Turns each typed word into a value.
        nargs: How many words it takes, as in argparse. By default one.
        bare: The value of an option that is given with none, where `nargs` is "?".
        section: Its heading in the help.
    """

    name: str
    metavar: str
    help: str
    kind: Callable[[str], Any] = str
    nargs: int | Literal["?", "+"] | None = None
    bare: str | None = None
    short_flag: str | None = None
    is_repeatable: bool = False
    is_required: bool = False
    section: str = "Options"

    @property
    def flag(self) -> str:
        """Its long name as an option."""
        return Option(self.name).flag

    @property
    def flags(self) -> list[str]:
        """Every name that it has as an option."""
        return [self.short_flag, self.flag] if self.short_flag else [self.flag]


@dataclass(frozen=True)
class Command:
    """A command, as it is typed and as it is run.

    Attributes:
        section: Its heading in the list of commands.
        arguments: The positional ones, in order. Only the last may take several words.
        run: Is called with the terminal, and with each parameter's value as a keyword.
        jobs: How many workers it can use, from those values. None for one per core.
    """

    name: str
    summary: str
    section: str
    arguments: Sequence[Parameter]
    options: Sequence[Parameter]
    run: Callable[..., None]
    jobs: Callable[[Mapping[str, Any]], int | None]

    @property
    def usage(self) -> str:
        """The command with its arguments, and with the options that it cannot do without."""
        words = ["streetdiff", self.name]
        for argument in self.arguments:
            word = argument.metavar + ("..." if argument.nargs == "+" else "")
            words.append(word if argument.is_required else f"[{word}]")
        words += [f"{one.flags[0]} {one.metavar}" for one in self.options if one.is_required]
        return " ".join([*words, "[options]"] if self.options else words)


def asks_for_help(words: Sequence[str]) -> bool:
    """Whether -h or --help is among a command's words, whatever is wrong with the others."""
    return any(word in HELP_FLAGS for word in _before_separator(words))


def parse(command: Command, words: Sequence[str]) -> dict[str, Any]:
    """The value of each of the command's parameters, or None for one that is not given.

    argparse reads the options, and the words that it leaves are the positional arguments. So these
    may stand anywhere, under the same rules in every release of Python.
    """
    parser = _Parser(command.usage)
    for option in command.options:
        _add_option(parser, option)
    # A word with one dash that is no option is a value. argparse has no public setting for that.
    parser._negative_number_matcher = re.compile("-[^-]")
    try:
        namespace, loose = parser.parse_known_args(words)
    except argparse.ArgumentError as error:
        raise usage_error(command, f"{error.argument_name}: {error.message}.") from None
    given = vars(namespace)

    _refuse_unknown_options(command, _before_separator(loose))
    if "--" in loose:
        loose.remove("--")
    for option in command.options:
        if option.nargs == "+":
            _refuse_unknown_options(command, given[option.name] or ())
        elif option.bare and given[option.name] and _NEGATIVE.match(given[option.name][-1]):
            loose.append(given[option.name][-1])  # a point, which is no value of this option
            given[option.name][-1] = option.bare

    values = {option.name: _value_of(option, given[option.name]) for option in command.options}
    values |= _arguments_of(command, loose)
    for parameter in (*command.arguments, *command.options):
        if parameter.is_required and values[parameter.name] is None:
            missing = parameter.flag if parameter in command.options else parameter.metavar
            raise usage_error(command, f"{missing} is missing.")
    return values


def usage_error(command: Command, mistake: str) -> InputError:
    """The refusal of a command line, with the form that it should have."""
    return InputError(f"{mistake}\nUsage: {command.usage}\nSee: streetdiff {command.name} --help")


def did_you_mean(word: str, known: Collection[str]) -> str:
    """A question that offers the closest of the known words, or nothing if none is close."""
    longer = [name for name in known if name.startswith(word)]
    close = longer or get_close_matches(word, known, n=2, cutoff=0.7)
    return f" Did you mean {' or '.join(close)}?" if close else ""


def command_help(command: Command) -> str:
    """What `streetdiff COMMAND --help` prints."""
    parser = _Parser(command.usage, command.summary)
    for argument in command.arguments:
        parser.section("Arguments").add_argument(argument.metavar, help=argument.help)
    for option in command.options:
        _add_option(parser.section(option.section), option)
    return parser.format_help()


def overview(summary: str, commands: Iterable[Command]) -> str:
    """What `streetdiff --help` prints."""
    parser = _Parser("streetdiff COMMAND ...", summary)
    for command in commands:
        parser.section(command.section).add_argument(command.name, help=command.summary)
    options = parser.section("Options")
    options.add_argument(*HELP_FLAGS, action="help", help="Show this, or a command's options.")
    options.add_argument("--version", action="store_true", help="Show the version.")
    return parser.format_help()


class _Parser(argparse.ArgumentParser):
    def __init__(self, usage: str, description: str | None = None) -> None:
        width = min(shutil.get_terminal_size().columns, _WIDEST_HELP) - 1
        super().__init__(
            usage=usage,
            description=description,
            formatter_class=lambda prog: argparse.HelpFormatter(prog, 2, 27, width),
            add_help=False,
            allow_abbrev=False,
            exit_on_error=False,
        )
        self._sections: dict[str, Any] = {}

    def section(self, title: str) -> Any:
        if title not in self._sections:
            self._sections[title] = self.add_argument_group(title)
        return self._sections[title]


def _add_option(parser: Any, option: Parameter) -> None:
    """Every value is collected, where argparse would keep only the last of two."""
    if not option.metavar:
        parser.add_argument(
            *option.flags, dest=option.name, action="store_true", default=None, help=option.help
        )
        return
    parser.add_argument(
        *option.flags,
        dest=option.name,
        action="extend" if option.is_repeatable and option.nargs else "append",
        nargs=option.nargs,
        const=option.bare,
        metavar=tuple(option.metavar.split()) if " " in option.metavar else option.metavar,
        help=option.help + (" Repeatable." if option.is_repeatable and not option.nargs else ""),
    )


def _before_separator(words: Iterable[str]) -> Iterable[str]:
    """After --, every word is a positional argument."""
    return takewhile(lambda word: word != "--", words)


def _refuse_unknown_options(command: Command, words: Iterable[str]) -> None:
    for word in words:
        if word.startswith("-") and word != "-" and not _NEGATIVE.match(word):
            flag = word.partition("=")[0]
            known = [*(option.flag for option in command.options), "--help"]
            raise usage_error(command, f"Unknown option {flag}.{did_you_mean(flag, known)}")


def _value_of(option: Parameter, given: Any) -> Any:
    """An option's value, from what was collected each time that it was given."""
    if given is None or not option.metavar:
        return given
    if option.is_repeatable:
        return _converted(option, given)
    if len(given) > 1:
        remedy = "Join the conditions with AND." if option.metavar == "SQL" else "Keep one."
        raise InputError(f"{option.flag} is given more than once, and takes one value. {remedy}")
    return _converted(option, given[0])


def _arguments_of(command: Command, words: Sequence[str]) -> dict[str, Any]:
    values = {}
    for argument in command.arguments:
        count = len(words) if argument.nargs == "+" else 1
        taken, words = list(words[:count]), words[count:]
        values[argument.name] = (
            _converted(argument, taken if argument.nargs else taken[0]) if taken else None
        )
    if words:
        raise usage_error(command, f"Unexpected argument {words[0]!r}.")
    return values


def _converted(parameter: Parameter, typed: str | list[str]) -> Any:
    if isinstance(typed, list):
        return [_converted(parameter, word) for word in typed]
    try:
        return parameter.kind(typed)
    except ValueError:
        wanted = "a whole number" if parameter.kind is int else "a number"
        raise wrong_type(parameter.flag, wanted, typed) from None
