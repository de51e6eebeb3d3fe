"""A `Report`, its page and sections, and the blocks that are neither maps, charts nor tables."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeAlias

from streetdiff.report.charts import Matrix, Plot, Ranges, Shares
from streetdiff.report.maps import Map, SideBySide
from streetdiff.report.tables import Table
from streetdiff.results.result import Result
from streetdiff.results.schema import RATES

if TYPE_CHECKING:
    from matplotlib.figure import Figure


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

    ranked: int = 0  # how many pairs the ranks are among, where that is more than have rates


Block: TypeAlias = (
    Text
    | Sentences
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


@dataclass(frozen=True)
class Exhibit:
    """A figure that is written to the folder `figures`.

    Attributes:
        name: Of its files, and never from a label.
        draw: Makes it.
        caption: With one, the page shows it too, in a folded section.
    """

    name: str
    draw: Callable[[Result], "Figure"]
    caption: str = ""


@dataclass(frozen=True)
class Report:
    """All that is said and shown of one question's results.

    Attributes:
        title: Of the page.
        findings: Sentences, the answer first.
        summary: Those of the page's tables that the terminal and notebooks show.
        exhibits: The figure files.
        page: The blocks of the page and of the brief.
        lead: Opens the page. By default the first finding does.
        methods: Sentences on the question's own steps.
        is_trained: Whether the method says how its models were trained.
    """

    title: Callable[[Result], str]
    findings: Callable[[Result], Iterable[str]]
    summary: Callable[[Result], Iterable[Table]]
    exhibits: Callable[[Result], Iterable[Exhibit]]
    page: Callable[[Result], Page]
    lead: Callable[[Result], str] | None = None
    methods: Callable[[Result], Iterable[str]] = lambda result: ()
    is_trained: Callable[[Result], bool] = RATES.is_in
