"""The report of `compare`: every city against every other."""

from collections.abc import Iterator

from streetdiff.inference.likeness import on_common_ground
from streetdiff.report import pair_blocks, pair_findings, pattern_blocks
from streetdiff.report.blocks import Exhibit, Page, PairExplorer, Report, Section
from streetdiff.report.exhibits import WORLD, classic_exhibits, matrix_exhibits, pair_exhibits
from streetdiff.report.pairs import has_distances, main_rates
from streetdiff.report.tables import Table
from streetdiff.report.wording import listed, streets_of
from streetdiff.results.result import Result
from streetdiff.results.schema import RATES

_MOST_IN_BRIEF_WITH_MAPS = 8  # cities of a matrix


def title(result: Result) -> str:
    return streets_of(result.labels)


def summary(result: Result) -> list[Table]:
    return [*pair_blocks.pair_summary(result), pattern_blocks.mix_summary(result)]


def exhibits(result: Result) -> Iterator[Exhibit]:
    yield from matrix_exhibits(result)
    yield from pair_exhibits(result)
    yield WORLD
    yield from classic_exhibits(result)


def findings(result: Result) -> Iterator[str]:
    yield from pair_findings.of_matrix(result)
    yield from pair_findings.agreement_sentences(result)


def lead(result: Result) -> str:
    """In everyday words where that claims no more than the first finding, or else that finding."""
    rates = main_rates(result)
    if rates.empty:
        return next(pair_findings.shared_streets(result), "No pair could be measured.")
    is_plain = result.models and result.record.settings.evaluation.balanced
    if not is_plain or on_common_ground(RATES.of(result)).any() or not rates["differs"].all():
        return next(findings(result))
    low, high = (f"{rate:.0%}" for rate in (rates["rate"].min(), rates["rate"].max()))
    how_often = f"named the right place {low if low == high else f'{low} to {high}'} of the time"
    if len(result.labels) == 2:
        return (
            f"{listed(result.labels)} can be told apart by their streets alone. Shown one tile of "
            f"either, a program {how_often}, where a coin toss gives 50%."
        )
    if not has_distances(result):  # then no test allows for the number of pairs
        return next(findings(result))
    return (
        f"All {len(rates):,} pairs can be told apart by their streets alone. Shown one tile from "
        f"a pair, a program {how_often}, where a coin toss gives 50%."
    )


def page(result: Result) -> Page:
    is_one_pair = len(result.labels) == 2
    figures = [pair_blocks.pair_tables(), pattern_blocks.mix_table(result)]
    sections = [
        Section("Look at a pair", [] if is_one_pair else [PairExplorer()]),
        Section("What each is made of", [] if is_one_pair else pattern_blocks.mix_chart(result)),
        Section("Do the models agree?", pair_blocks.models_blocks(result)),
        Section("All the figures", figures, is_folded=True),
    ]
    if is_one_pair:
        return Page([PairExplorer()], sections, follows_model=True)
    answer = [pair_blocks.overview()]
    has_room = len(result.labels) <= _MOST_IN_BRIEF_WITH_MAPS
    brief = [*answer, PairExplorer()] if has_room else answer
    return Page(answer, sections, brief=brief, follows_model=True)


REPORT = Report(title, findings, summary, exhibits, page, lead)
