"""How different cities' street networks are, how sure that is, and where and why they differ."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from streetdiff.errors import FitError, InputError, ServiceError, StreetdiffError

if TYPE_CHECKING:
    from streetdiff.api import *  # noqa: F403

_ON_FIRST_USE = (
    *("City", "Fitted", "IncompleteStudyError", "Model", "Network", "Result", "Tiles", "load"),
    *("change", "compare", "describe", "experiment", "open_result", "relate", "similar", "within"),
)
__all__ = ["FitError", "InputError", "ServiceError", "StreetdiffError"]
__all__ += _ON_FIRST_USE


def __getattr__(name: str) -> Any:
    if name in _ON_FIRST_USE:
        return getattr(import_module("streetdiff.api"), name)
    if name == "figures":
        return import_module("streetdiff.report.figures")
    if name == "__version__":
        return import_module("importlib.metadata").version("streetdiff")
    raise AttributeError(f"module 'streetdiff' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "figures"]
