"""Models from what the user names or gives."""

from collections.abc import Sequence
from importlib import import_module
from typing import TypeAlias

from streetdiff.errors import InputError, check_choice, require_extra
from streetdiff.models import MODULE_OF
from streetdiff.models.interface import Model, traits_of
from streetdiff.settings import Settings

ModelChoice: TypeAlias = str | Model | Sequence[str | Model] | None


def built_in(name: str, settings: Settings) -> Model:
    """The built-in model of that name, whether or not its extra is installed."""
    check_choice("model", name, MODULE_OF)
    model: Model = import_module(f"streetdiff.models.{MODULE_OF[name]}").make(name, settings)
    return model


def make_model(choice: str | Model, settings: Settings) -> Model:
    """A model that is ready to fit, from a name or from the user's own object."""
    if not isinstance(choice, str):
        if isinstance(choice, type) or not isinstance(choice, Model):
            raise InputError(
                f"{choice!r} is not a model. Give a name, or an object with "
                "`name`, `encode` and `fit`."
            )
        return choice
    model = built_in(choice.lower(), settings)
    traits = traits_of(model)
    if traits.extra:
        require_extra(traits.extra, *traits.libraries)
    return model


def make_models(choices: ModelChoice, settings: Settings) -> list[Model]:
    """Each model once, in the order given. Without a choice, the protocol's own."""
    if choices is None or (isinstance(choices, Sequence) and not choices):
        choices = "edgecnn" if settings.protocol == "paper" else "morphology"
    listed = (
        choices if isinstance(choices, Sequence) and not isinstance(choices, str) else [choices]
    )
    models: dict[str, Model] = {}
    for model in (make_model(choice, settings) for choice in listed):
        if models.setdefault(model.name, model) != model:
            raise InputError(f"Two models are called {model.name!r}. Give each its own name.")
    return list(models.values())
