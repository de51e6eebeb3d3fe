"""The errors that streetdiff raises on purpose. Each message names a cause and a remedy.

Messages are written with flags, as in "Use --tile-size 500", and stay so while they are nested,
cached or sent between processes. `naming_keywords` rewords them as they reach a Python caller.
"""

import logging
import numbers
import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from importlib.util import find_spec
from typing import Any, ParamSpec, TypeVar, get_args

from streetdiff import keywords
from streetdiff.progress import log

P = ParamSpec("P")
T = TypeVar("T")


class StreetdiffError(Exception):
    """Base of every error that is meant for the user to read.

    Example:
        >>> try:
        ...     sd.load("absent.gpkg")
        ... except sd.StreetdiffError as error:
        ...     print(type(error).__name__)
        InputError
    """


class InputError(StreetdiffError, ValueError):
    """A file, a name or an option cannot be used as it was given. Also a `ValueError`.

    Example:
        >>> try:
        ...     sd.load("sample:auckland", tile_size="500")
        ... except sd.InputError as error:
        ...     print(error)
        `tile_size` must be a number, not '500'.
    """


class ServiceError(StreetdiffError):
    """A server, a cluster or a worker did not give a usable answer. Trying again may help.

    Example:
        >>> try:  # doctest: +SKIP
        ...     city = sd.load("Porto")
        ... except sd.ServiceError:
        ...     city = sd.load("Porto", osm="portugal.osm.pbf")
    """


class FitError(StreetdiffError):
    """A model learned nothing, so its scores must not become a rate.

    Example:
        >>> try:  # doctest: +SKIP
        ...     result = sd.compare(["Porto", "Madrid"], model="gcn")
        ... except sd.FitError:
        ...     result = sd.compare(["Porto", "Madrid"], model="morphology")
    """


def some_of(names: list[str], most: int, separator: str = "; ") -> str:
    """The first names for a message, and how many more there are."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return separator.join(names[:most]) + rest


def check_choice(what: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"Unknown {what} {value!r}. Choose from: {', '.join(choices)}.")


def check_range(what: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise InputError(f"{what} must be between {low:,} and {high:,}, not {value:,}.")


_KIND_NAMES = {bool: "True or False", int: "a whole number", float: "a number", str: "text"}


def checked(what: str, value: Any, kind: type[T]) -> T:
    """The value, if it is of that kind, with a NumPy scalar turned into Python's own."""
    plain = value.item() if getattr(value, "shape", None) == () else value
    if kind in (int, float):
        is_number = isinstance(plain, numbers.Real) and not isinstance(plain, bool)
        fits = is_number and abs(plain) < float("inf") and (kind is float or plain % 1 == 0)
    else:
        fits = isinstance(plain, kind)
    if not fits:
        name = _KIND_NAMES.get(kind, f"a {kind.__name__}")
        raise InputError(f"{what} must be {name}, not {value!r:.80}.")
    accepted: Any = int(plain) if kind is int else plain
    return accepted  # type: ignore[no-any-return]


def require_extra(extra: str, *modules: str) -> None:
    """Name the packages themselves: an install from a wheel or a URL has no folder to go to."""
    missing = [module.replace("_", "-") for module in modules if find_spec(module) is None]
    if missing:
        raise InputError(
            f"This needs the extra {extra}, which is not installed. "
            f"Run: pip install {' '.join(missing)}"
        )


def flag_of(keyword: str) -> str:
    """An option as messages name it."""
    return "--try" if keyword == "search" else f"--{keyword.replace('_', '-')}"


_OF_SINGLE_FUNCTIONS = (
    *("plan_crs", "plan_where"),
    *("among", "cities", "country", "dates", "district_column", "districts", "group"),
    *("indicators", "min_population", "model", "own_ground", "search", "to", "continent"),
    *("streets", "figures_only"),
)
_KEYWORD_OF = {
    flag_of(name): name for name in (*keywords.StudyOptions.__annotations__, *_OF_SINGLE_FUNCTIONS)
}
# The words that are a value when they follow an option, and not the rest of the sentence.
_WORDS = {
    name: get_args(choices)
    for name, hint in keywords.StudyOptions.__annotations__.items()
    for choices in get_args(hint)[:1]
} | {"model": ("edgecnn",), "crs": ("lat,lon", "lon,lat")}
_QUOTED = r"""(?<!\w)(?:'[^'\n]*'|"[^"\n]*")(?!\w)"""
_END = r"(?=[.,:;?)]*(?:\s|$))"
_OPTION = (
    rf"(?<!\S)(?P<flag>--[a-z-]+){_END}"
    rf"(?: (?P<value>FIRST SECOND|{_QUOTED}|[\w:,.-]*\w){_END})?"
)
# In a call from Python, the caller's own texts that look like options. None outside any.
_verbatim: ContextVar[set[str] | None] = ContextVar("verbatim", default=None)
_is_command_line = ContextVar("is_command_line", default=False)


def with_keywords(message: str, verbatim: Collection[str] = ()) -> str:
    """The message with `tile_size=500` for `--tile-size 500`.

    Quoted text, flags inside a longer name, and the texts in `verbatim` stay as they are.
    """
    kept = [*map(re.escape, sorted(verbatim, key=len, reverse=True)), _QUOTED]
    return re.sub("|".join([*kept, _OPTION]), _as_keyword, message)


def _as_keyword(match: re.Match[str]) -> str:
    name, value = _KEYWORD_OF.get(match["flag"]), match["value"]
    if name is None:
        return match[0]
    if value is None:
        return f"`{name}`"
    if value == "FIRST SECOND":
        return f"{name}=(FIRST, SECOND)"
    if value in _WORDS.get(name, ()) or value.startswith("EPSG:"):
        return f'{name}="{value}"'
    if re.fullmatch(rf"[\d.]+|[A-Z]{{2,}}|{_QUOTED}", value):
        return f"{name}={value}"
    return f"`{name}` {value}"


def keep_verbatim(given: object) -> None:
    """Mark the texts and paths in `given` as the user's, which no message may reword."""
    texts = _verbatim.get()
    if texts is None:
        return
    if isinstance(given, Mapping):
        given = list(given.items())
    if isinstance(given, list | tuple):
        for item in given:
            keep_verbatim(item)
    elif isinstance(given, str | os.PathLike) and "--" in (text := str(given)):
        # Messages also name a file without its folder or ending, and a label without its file.
        parts = re.split(r"[/\\=:]", text)
        parts += [text, *(part.rpartition(".")[0] for part in parts)]
        texts.update(part for part in parts if "--" in part)


def naming_keywords(function: Callable[P, T]) -> Callable[P, T]:
    """Make a public function's errors and logged notes name keywords instead of flags."""

    @wraps(function)
    def call(*arguments: P.args, **options: P.kwargs) -> T:
        if _is_command_line.get() or _verbatim.get() is not None:
            return function(*arguments, **options)
        texts: set[str] = set()
        outside = _verbatim.set(texts)
        try:
            keep_verbatim([arguments, options])
            return function(*arguments, **options)
        except StreetdiffError as error:
            error.args = (with_keywords(str(error), texts),)
            raise
        finally:
            _verbatim.reset(outside)

    return call


@contextmanager
def naming_flags() -> Iterator[None]:
    """Leave messages as they are written, for the command line."""
    outside = _is_command_line.set(True)
    try:
        yield
    finally:
        _is_command_line.reset(outside)


def _reword_note(record: logging.LogRecord) -> bool:
    if (texts := _verbatim.get()) is not None:
        record.msg, record.args = with_keywords(record.getMessage(), texts), ()
    return True


log.addFilter(_reword_note)
