"""How different cities' street networks are, how sure that is, and where and why they differ."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from streetdiff.errors import FitError, InputError, ServiceError, StreetdiffError

if TYPE_CHECKING:
    from streetdiff.api import *  # noqa: F403
    from streetdiff.report import figures as figures

# Written out, since editors read this list without running it.
# ruff: noqa: F405
__all__ = [
    "Cancelled",
    "City",
    "Contrast",
    "FitError",
    "Fitted",
    "IncompleteStudyError",
    "InputError",
    "Model",
    "Network",
    "Progress",
    "Result",
    "ServiceError",
    "StreetdiffError",
    "Tiles",
    "atlas",
    "build_atlas",
    "change",
    "compare",
    "describe",
    "descriptors",
    "experiment",
    "fit",
    "load",
    "open_result",
    "relate",
    "resemble",
    "similar",
    "within",
]


def __getattr__(name: str) -> Any:
    if name in __all__:
        return getattr(import_module("streetdiff.api"), name)
    if name == "figures":
        return import_module("streetdiff.report.figures")
    if name == "__version__":
        return import_module("importlib.metadata").version("streetdiff")
    raise AttributeError(f"module 'streetdiff' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "figures"]
