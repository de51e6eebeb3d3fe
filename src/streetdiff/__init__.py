"""How different cities' street networks are, how sure that is, and where and why they differ."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from streetdiff.api import *  # noqa: F403


def __getattr__(name: str) -> Any:
    """The names of `api`, which is imported on first use so that `--help` answers at once."""
    if name == "__version__":
        return import_module("importlib.metadata").version("streetdiff")
    if name.isidentifier() and not name.startswith("_") and find_spec(f"streetdiff.{name}"):
        return import_module(f"streetdiff.{name}")
    if name == "__all__" or (not name.startswith("_") and name in __getattr__("__all__")):
        return getattr(import_module("streetdiff.api"), name)
    raise AttributeError(f"module 'streetdiff' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__getattr__("__all__"), "figures"]
