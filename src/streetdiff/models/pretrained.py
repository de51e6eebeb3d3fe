"""`morphology`'s fit, on its description joined with the outputs of the pretrained encoder."""

from dataclasses import dataclass, replace
from typing import ClassVar

from streetdiff.descriptions.description import Description
from streetdiff.descriptions.encoder import ENCODED
from streetdiff.models.interface import Traits
from streetdiff.models.morphology import Morphology
from streetdiff.settings import Settings


@dataclass(frozen=True)
class Pretrained(Morphology):
    """The encoder's weights are fixed, so a study trains no network."""

    name: ClassVar[str] = "pretrained"
    description: Description = ENCODED

    @property
    def traits(self) -> Traits:
        return replace(super().traits, description=self.description)


def make(name: str, settings: Settings) -> Pretrained:
    """The model with the packaged encoder."""
    return Pretrained(settings.evaluation.balanced, settings.evaluation.split == "blocks")
