"""The built-in models, by name."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias

from streetdiff.errors import InputError, check_choice, require_extra
from streetdiff.models.interface import Model
from streetdiff.models.kernels import KERNELS, Kernel
from streetdiff.models.morphology import Morphology
from streetdiff.models.neural import ARCHITECTURES, Neural
from streetdiff.settings import Settings

MODELS = ("morphology", *ARCHITECTURES, *KERNELS)
ModelChoice: TypeAlias = str | Model | Sequence[str | Model] | None


def make_model(choice: str | Model, settings: Settings) -> Model:
    if not isinstance(choice, str):
        if isinstance(choice, type) or not isinstance(choice, Model):
            raise InputError(
                f"{choice!r} is not a model. Give a name, or an object with "
                "`name`, `encode` and `fit`."
            )
        return choice
    name, balanced = choice.lower(), settings.evaluation.balanced
    check_choice("model", name, MODELS)
    if name in ARCHITECTURES:
        require_extra("gnn", "torch", "torch_geometric", "numba")
        return Neural(name, replace(settings.learning, rounds=None), balanced)
    if name not in KERNELS:
        return Morphology(balanced)
    kernel = Kernel(name, balanced, settings.learning.rounds)
    is_paper = settings.evaluation.split == "random"
    return replace(kernel, validation_share=1 / 9, refit=False) if is_paper else kernel


def make_models(choices: ModelChoice, settings: Settings) -> list[Model]:
    if not choices:
        choices = "edgecnn" if settings.protocol == "paper" else "morphology"
    listed = (
        choices if isinstance(choices, Sequence) and not isinstance(choices, str) else [choices]
    )
    models: dict[str, Model] = {}
    for model in (make_model(choice, settings) for choice in listed):
        if models.setdefault(model.name, model) != model:
            raise InputError(f"Two models are called {model.name!r}. Give each its own name.")
    return list(models.values())


def options_of(model: Model) -> set[str]:
    """The options of learning that this model acts on."""
    if isinstance(model, Neural):
        names = {"layers", "width", "epochs", "learning_rate", "recipe", "training", "inputs"}
        return names | ({"device", "precision"} if model.name == "edgecnn" else {"device"})
    return {"rounds"} if isinstance(model, Kernel) and model.name == "wl" else set()


def is_built_in(model: Model) -> bool:
    return type(model) in (Morphology, Kernel, Neural)
