"""A page, its sections, and the blocks that are neither maps, charts nor tables."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from streetdiff.report.charts import Matrix, Plot, Ranges, Shares
from streetdiff.report.maps import Map, SideBySide
from streetdiff.report.tables import Table
from streetdiff.results.result import Result


@dataclass(frozen=True)
class Text:
    """A paragraph."""

    text: str
    is_caution: bool = False  # set apart, for what was left out or could mislead


@dataclass(frozen=True)
class Sentences:
    """A list of findings."""

    sentences: Sequence[str]


@dataclass(frozen=True)
class KeyNumbers:
    """A few large figures, each with what it counts: ("12.4 km", "of new streets")."""

    numbers: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Picture:
    """One of the kind's exhibits, as Matplotlib drew it.

    It is never shown so small that its text cannot be read, so on a phone it scrolls sideways.
    That suits a folded section, and not an answer.
    """

    name: str


@dataclass(frozen=True)
class Row:
    """Blocks beside each other, where the screen is wide enough."""

    blocks: Sequence["Block"]


@dataclass(frozen=True)
class ByModel:
    """Blocks that follow the reader's choice of model.

    `build` is called for each model, with a result whose `main_model` is that one.
    """

    build: Callable[[Result], Sequence["Block"]]


@dataclass(frozen=True)
class PairExplorer:
    """Any pair of the study: its figures, maps and reasons. A page has at most one."""


Block: TypeAlias = (
    Text
    | Sentences
    | KeyNumbers
    | Picture
    | Row
    | ByModel
    | PairExplorer
    | Map
    | SideBySide
    | Table
    | Matrix
    | Plot
    | Ranges
    | Shares
)


@dataclass(frozen=True)
class Section:
    """One without blocks is left out."""

    title: str
    blocks: Sequence[Block]
    is_folded: bool = False


@dataclass(frozen=True)
class Page:
    """The shell adds the title, the findings, the study's notes, its figures and its methods.

    Attributes:
        answer: The picture under the opening sentence. It also shows with scripts off.
        sections: They follow the findings.
        cautions: What a reader must know before going on. They stand under the answer.
        brief: The blocks of the printed brief, where they are not `answer`. The findings follow
            the first.
        placed_notes: Notes of the study that a section gives, so that they are no cautions.
        follows_model: Whether the opening sentence and the findings are said for each model.
        terms: Words of this kind, beyond those of `terms.py`, and what each means.
    """

    answer: Sequence[Block]
    sections: Sequence[Section] = ()
    cautions: Sequence[str] = ()
    brief: Sequence[Block] | None = None
    follows_model: bool = False
    terms: Mapping[str, str] = field(default_factory=dict)
    placed_notes: Sequence[str] = ()
