"""The errors that streetdiff raises on purpose. Each names a cause and a remedy."""

import errno
import numbers
from collections.abc import Collection
from importlib.util import find_spec
from typing import Any, Self, TypeVar

from streetdiff.notes import Note, Option, as_note

T = TypeVar("T")


class StreetdiffError(Exception):
    """Base of every error that is meant for the user to read.

    Attributes:
        note: The message as data: its `code`, its `values` and the `options` that it names.

    Examples:
        >>> try:
        ...     sd.load("absent.gpkg")
        ... except sd.StreetdiffError as error:
        ...     print(type(error).__name__)
        InputError
    """

    def __init__(self, message: object = "") -> None:
        self.note = as_note(message if isinstance(message, str) else str(message))
        super().__init__(self.note.worded("python"))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.note,), vars(self)

    @classmethod
    def of(cls, code: str, statement: str, remedy: str = "", /, **values: Any) -> Self:
        """An error whose message is data. One that names an option must be made so.

        Args:
            code: Names the matter, whatever its wording.
            statement: What is wrong, with `{name}` for a value and `{--flag}` for an option.
            remedy: What to do about it, written likewise.
            **values: For both.

        Returns:
            The error.

        Examples:
            >>> print(sd.InputError.of("small", "{city} is small.", "Use {--size:30}.", city="Ans"))
            Ans is small. Use size=30.
        """
        return cls(Note(code, statement, remedy, **values))


class InputError(StreetdiffError, ValueError):
    """A file, a name or an option cannot be used as it was given. Also a `ValueError`.

    Examples:
        >>> try:
        ...     sd.load("sample:auckland", tile_size="500")
        ... except sd.InputError as error:
        ...     print(error)
        `tile_size` must be a number, not '500'.
    """


class ServiceError(StreetdiffError):
    """A server, a cluster or a worker did not give a usable answer. Trying again may help.

    Examples:
        >>> try:  # doctest: +SKIP
        ...     city = sd.load("Porto")
        ... except sd.ServiceError:
        ...     city = sd.load("Porto", osm="portugal.osm.pbf")
    """


class FitError(StreetdiffError):
    """A model learned nothing, so its scores must not become a rate.

    Examples:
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
    """Refuse a value that is not one of the choices."""
    if not isinstance(value, str) or value not in choices:
        raise InputError.of(
            "unknown_choice",
            "Unknown {what} {value!r}.",
            "Choose from: {choices}.",
            what=what,
            value=value,
            choices=", ".join(choices),
        )


def check_range(name: str, value: float, low: float, high: float, unit: str = "") -> None:
    """Refuse a value of the option of this name that is out of range."""
    if not low <= value <= high:
        raise InputError.of(
            "out_of_range",
            "{option} must be between {low:,} and {high:,}{unit}, not {value:,}.",
            option=Option(name),
            low=low,
            high=high,
            unit=unit and f" {unit}",
            value=value,
        )


def wrong_type(what: str | Option, wanted: str, value: object) -> InputError:
    """The refusal of a value that is not what is `wanted`, such as "a path"."""
    statement = "{what} must be {wanted}, not {value}."
    return InputError.of("wrong_type", statement, what=what, wanted=wanted, value=f"{value!r:.80}")


_KIND_NAMES = {bool: "True or False", int: "a whole number", float: "a number", str: "text"}


def checked(what: str | Option, value: Any, kind: type[T]) -> T:
    """The value, if it is of that kind, with a NumPy scalar turned into Python's own."""
    plain = value.item() if getattr(value, "shape", None) == () else value
    if kind in (int, float):
        is_number = isinstance(plain, numbers.Real) and not isinstance(plain, bool)
        fits = is_number and abs(plain) < float("inf") and (kind is float or plain % 1 == 0)
    else:
        fits = isinstance(plain, kind)
    if not fits:
        raise wrong_type(what, _KIND_NAMES.get(kind, f"a {kind.__name__}"), value)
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


def check_options(**given: tuple[Any, type]) -> None:
    """Refuse an option of the wrong type. Each is its value, which may be None, and its type."""
    for name, (value, kind) in given.items():
        if value is not None:
            checked(Option(name), value, kind)


def explained(error: StreetdiffError | OSError | MemoryError) -> str:
    """The cause and a remedy, also of an error that the system raised."""
    if isinstance(error, MemoryError):
        return "Memory ran out. Use a lower --jobs, a smaller area or fewer cities."
    if isinstance(error, StreetdiffError):
        return error.note
    where = f" ({error.filename})" if error.filename else ""
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return (
            f"The disk is full{where}. Free some space, perhaps with `streetdiff cache clear`, "
            "or move -o or STREETDIFF_CACHE. Earlier results are unharmed."
        )
    return f"{error.strerror or error}{where}. Check the path and its permissions."
