"""What tests against the user's data add to any report. Without them it adds nothing."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from streetdiff.report.blocks import Page, Report, Section, Sentences
from streetdiff.report.tables import Table
from streetdiff.report.wording import listed
from streetdiff.results.result import Result
from streetdiff.results.schema import DISTRICTS
from streetdiff.studies.relate import (
    EFFECTS,
    EQUITY,
    GROUP_TESTS,
    INDICATOR_TESTS,
    PAIR_TESTS,
    UNMATCHED,
    effect_blocks,
    equity_blocks,
    equity_findings,
    pair_blocks,
)

_MOST_NAMED, _MOST_FIGURES = 12, 3
_PARTS = effect_blocks, equity_blocks, pair_blocks


def with_tests(result: Result, report: Report) -> Report:
    """Any question's report, with the parts of these tests. Equity takes over its opening."""

    def findings(result: Result) -> list[str]:
        own = list(report.findings(result))
        return [*own[:1], *_findings(result), *own[1:]]

    tested = replace(
        report,
        findings=findings,
        summary=lambda result: [*_summary(result), *report.summary(result)],
        exhibits=lambda result: [
            *report.exhibits(result),
            *(one for part in _PARTS for one in part.exhibits(result)),
        ],
        methods=lambda result: [*report.methods(result), *_methods(result)],
        page=lambda result: _page(result, report.page(result)),
    )
    return _led_by_equity(tested, report) if EQUITY.is_in(result) else tested


def _led_by_equity(tested: Report, own: Report) -> Report:
    def page(result: Result) -> Page:
        first, *others = equity_findings.relations(result)
        rest = tested.page(result)
        maps, scatter, correlations, *worst_off = equity_blocks.blocks(result, first)
        of_others = [
            Section(equity_findings.question(one), equity_blocks.blocks(result, one), True)
            for one in others[:_MOST_FIGURES]
        ]
        tables = [equity_blocks.table(result), equity_blocks.left_out(result)]
        differences = [Sentences(own.said_of(result)), *rest.answer]
        sections = [
            Section("Which figures of the streets go with it?", [correlations]),
            Section("Which districts stand out in both?", worst_off),
            Section("How do the districts differ?", differences),
            *of_others,
            Section("All the tests", tables, is_folded=True),
        ]
        return replace(
            rest, answer=[maps, scatter], sections=[*sections, *rest.sections], brief=None
        )

    return replace(
        tested,
        title=lambda result: equity_findings.question(equity_findings.relations(result)[0]),
        findings=lambda result: [*equity_findings.findings(result), *_findings(result)],
        page=page,
    )


def _page(result: Result, own: Page) -> Page:
    first = [
        Section("Do the streets go with your own data?", list(effect_blocks.blocks(result))),
        Section(
            "Do your values for pairs go with the distance?", list(pair_blocks.value_blocks(result))
        ),
    ]
    last = Section("Your data, pair by pair", pair_blocks.tables(result), is_folded=True)
    cautions = [*own.cautions, *filter(None, [" ".join(_cautions(result))])]
    return replace(own, sections=[*first, *own.sections, last], cautions=cautions)


def _tests(result: Result) -> pd.DataFrame:
    """A row for each of the user's columns, with its `name`, `places`, `p` and `note`."""
    if EFFECTS.is_in(result):
        return EFFECTS.of(result)
    tables = [GROUP_TESTS.of(result).rename(columns={"column": "name"})]
    if not EQUITY.is_in(result):  # which speaks for itself
        tables.insert(0, INDICATOR_TESTS.of(result).rename(columns={"indicator": "name"}))
    return pd.concat(tables)


def _findings(result: Result) -> Iterator[str]:
    yield from effect_blocks.findings(result)
    if DISTRICTS.is_in(result):
        yield from equity_findings.group_findings(result)
    tests = _tests(result)
    for note, names in tests[tests["p"].isna()].groupby("note", sort=False)["name"]:
        yield f"The relation to {listed(names.tolist(), _MOST_NAMED)} cannot be tested: {note}."
    yield from pair_blocks.value_findings(result)


def _cautions(result: Result) -> Iterator[str]:
    """What was left out of the tests."""
    for side, lonely in UNMATCHED.of(result).groupby("only_in", sort=False)["name"]:
        yield f"Only in {side}, so left out of the tests: {listed(lonely.tolist(), _MOST_NAMED)}."
    tests, count = EFFECTS.of(result), len(result.labels)
    partial = tests[tests["p"].notna() & (tests["places"] < count)]
    if names := [f"{row.name} ({row.places} of {count})" for row in partial.itertuples()]:
        yield f"Tested on only some places: {listed(names, _MOST_NAMED)}."


def _summary(result: Result) -> Iterator[Table]:
    if EQUITY.is_in(result):
        yield equity_blocks.table(result).without("p_corrected", "effective_districts", "note")
    yield effect_blocks.table(result).without("note")
    yield pair_blocks.value_table(result)
    yield from pair_blocks.tables(result)


def _methods(result: Result) -> Iterator[str]:
    yield from effect_blocks.methods(result)
    yield from equity_blocks.methods(result)
    if PAIR_TESTS.is_in(result):
        yield (
            "Values for pairs were set against the distances by Spearman's correlation. Its "
            "interval and test come from leaving out the pairs of each cluster of cities in turn, "
            "by default of each country, with Holm's correction over the columns."
        )
