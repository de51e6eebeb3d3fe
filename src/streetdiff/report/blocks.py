"""A `Report`, its page and sections, and the blocks that are neither maps, charts nor tables."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeAlias

import pandas as pd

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


@dataclass(frozen=True, eq=False)
class PairExplorer:
    """Any pair of the study: its figures, maps and reasons. A page has at most one.

    Attributes:
        ranked: How many pairs the ranks are among, where that is more than have rates.
        patterns: Each place's share of each pattern, where the page has its own.
        medians: Each place's middling value of each property, where the page has its own.
    """

    ranked: int = 0
    patterns: pd.DataFrame | None = None
    medians: pd.DataFrame | None = None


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
    has_rivals: bool = False  # a finding `WithRivals` leads here


@dataclass(frozen=True)
class Page:
    """The shell adds the title, the findings, the study's notes, its figures and its methods.

    Attributes:
        answer: The picture under the opening sentence. It also shows with scripts off.
        sections: They follow the findings.
        cautions: What could change the answer. With the study's notes, two stand under it.
        brief: The blocks of the printed brief, where they are not `answer`. The findings follow
            the first.
        placed_notes: Notes of the study that a section gives, so that they are no cautions.
        is_memo: Whether the brief is set closely, to fit one page.
        terms: Words of this kind, beyond those of `terms.py`, and what each means.
    """

    answer: Sequence[Block]
    sections: Sequence[Section] = ()
    cautions: Sequence[str] = ()
    brief: Sequence[Block] | None = None
    terms: Mapping[str, str] = field(default_factory=dict)
    placed_notes: Sequence[str] = ()
    is_memo: bool = False


@dataclass(frozen=True)
class Exhibit:
    """A figure that is written to the folder `figures`.

    Attributes:
        name: Of its files, and never from a label.
        draw: Makes it.
        caption: With one, the page shows it too, so it must hold under every model.
    """

    name: str
    draw: Callable[[Result], "Figure"]
    caption: str = ""


@dataclass(frozen=True)
class Report:
    """All that is said and shown of one question's results.

    Attributes:
        title: Of the page.
        findings: Each gives an answer, and then how sure it is. They are said for each model.
        summary: Those of the page's tables that notebooks show. The terminal shows the first.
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

    def said_of(self, result: Result) -> list[str]:
        """The sentence that a page opens with, and then the other findings."""
        lead = [self.lead(result)] if self.lead else []
        first, *others = [*filter(None, dict.fromkeys([*lead, *self.findings(result)]))] or [""]
        return [first, *(text for text in others if not first.startswith(text.removesuffix(".")))]
