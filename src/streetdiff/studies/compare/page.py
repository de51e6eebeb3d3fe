"""The report of `compare`: every city against every other."""

from collections.abc import Iterator

from streetdiff.report import pair_blocks, pair_findings, pattern_blocks
from streetdiff.report.blocks import Block, Exhibit, Page, PairExplorer, Report, Section
from streetdiff.report.exhibits import (
    matrix_exhibits,
    pair_exhibits,
    paper_exhibits,
)
from streetdiff.report.tables import Table
from streetdiff.report.wording import streets_of
from streetdiff.results.result import Result

_MOST_IN_BRIEF_WITH_MAPS = 8  # cities of a matrix


def title(result: Result) -> str:
    return streets_of(result.labels)


def summary(result: Result) -> list[Table]:
    return [*pair_blocks.pair_summary(result), pattern_blocks.mix_summary(result)]


def exhibits(result: Result) -> Iterator[Exhibit]:
    yield from matrix_exhibits(result)
    yield from pair_exhibits(result)
    yield from paper_exhibits(result)


def findings(result: Result) -> Iterator[str]:
    yield from list(pair_findings.of_matrix(result)) or ["No pair could be measured."]
    yield from pair_findings.agreement_sentences(result)


def page(result: Result) -> Page:
    is_one_pair = len(result.labels) == 2
    figures = [pair_blocks.pair_tables(), pattern_blocks.mix_table(result)]
    sections = [
        Section("Look at a pair", [] if is_one_pair else [PairExplorer()]),
        Section("What each is made of", [] if is_one_pair else pattern_blocks.mix_chart(result)),
        Section("Do the models agree?", pair_blocks.models_blocks(result)),
        pair_blocks.rivals_section(),
        Section("All the figures", figures, is_folded=True),
    ]
    if is_one_pair:
        return Page([PairExplorer()], sections)
    brief: list[Block] = [pair_blocks.overview(is_brief=True)]
    brief += [PairExplorer()] * (len(result.labels) <= _MOST_IN_BRIEF_WITH_MAPS)
    return Page([pair_blocks.overview()], sections, brief=brief)


REPORT = Report(title, findings, summary, exhibits, page)
