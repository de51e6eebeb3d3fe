"""The errors that streetdiff raises on purpose. Each message names a cause and a remedy."""

from collections.abc import Collection
from importlib.util import find_spec


class StreetdiffError(Exception):
    """Base of every error that is meant for the user to read."""


class InputError(StreetdiffError, ValueError):
    """A file, a name or an option cannot be used as it was given."""


class ServiceError(StreetdiffError):
    """A server or a cluster did not give a usable answer."""


class FitError(StreetdiffError):
    """A model learned nothing, so its scores must not become a rate."""


def check_choice(what: str, value: object, choices: Collection[str]) -> None:
    if value not in choices:
        raise InputError(f"Unknown {what} {value!r}. Choose from: {', '.join(choices)}.")


def check_range(what: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise InputError(f"{what} must be between {low:,} and {high:,}, not {value:,}.")


def require_extra(extra: str, *modules: str) -> None:
    for module in modules:
        if find_spec(module) is None:
            raise InputError(
                f"This needs {module}, which is not installed. "
                f'In the streetdiff folder, run: pip install ".[{extra}]"'
            )
