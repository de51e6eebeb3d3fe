"""Who gets which streets, in words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from streetdiff.descriptions.properties import DISTRICT_MEASURES
from streetdiff.inference.effects import LEVEL
from streetdiff.report.wording import capitalised, counted, listed, spanning
from streetdiff.results.groupings import saved_option
from streetdiff.results.result import Result
from streetdiff.sources.places.spelling import fold
from streetdiff.studies.relate import CONNECTION, EQUITY, EQUITY_DISTRICTS, GROUP_TESTS
from streetdiff.studies.relate.pair_blocks import CORRELATION

WORSE_PERCENTILE = 40  # a district is worst off in both if it lies in the worse two fifths of each
_MOST_NAMED, _MOST_FIGURES = 5, 4
_WEALTH = re.compile(r"income|\binc\b|earning|\bwage|salar|wealth|einkommen|\bren[td]a\b")
_POVERTY = re.compile(r"poverty|depriv|hardship|armut|pobreza|pauvrete|\blow ?inc")
# With these, a higher value may mean either, or something else.
_UNCLEAR = re.compile(
    r"rank|decile|quintile|quartile|percentile|gini|equal|ratio|gap|change|growth|moe|margin|error"
    r"|above|\bover\b|\bnon|\bnot?\b|\bmiss|\bsd\b|\bvar|count\b|total|\bnum|\bn\b"
)
_SHARE_OF_PEOPLE = re.compile(r"low|under|\blt|less|share|pct|perc|\brate|support|benefit|burden")
_WORDS = {  # where the measure is lower, and where it is higher
    "dead_ends": ("fewer dead ends", "more dead ends"),
    "detour": ("shorter detours", "longer detours"),
    "reach_km": ("less street within a walk", "more street within a walk"),
}


def wealth_of(column: str) -> int:
    """1 where a heading says that more is richer, -1 where poorer, and otherwise 0."""
    words = fold(re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", column))
    if _UNCLEAR.search(words):
        return 0
    if _POVERTY.search(words):
        return -1
    return int(bool(_WEALTH.search(words)) and not _SHARE_OF_PEOPLE.search(words))


@dataclass(frozen=True, eq=False)
class Relation:
    """One of the user's figures against the districts' streets.

    Attributes:
        by: Its heading.
        tests: Its rows of "equity", by measure.
        districts: Its rows of "equity_districts", by district.
    """

    by: str
    tests: pd.DataFrame
    districts: pd.DataFrame

    @property
    def sign(self) -> int:
        """-1 where the districts that it speaks of are those with higher values."""
        return wealth_of(self.by) or 1

    @property
    def who(self) -> str:
        """The districts that its sentences are about."""
        return "poorer districts" if wealth_of(self.by) else f"districts with lower {self.by}"

    @property
    def of_connection(self) -> pd.DataFrame:
        """The tests of the three measures of connection, the strongest first."""
        rows = self.tests.loc[list(CONNECTION)]
        order = (rows["correlation"].abs() + rows["is_clear"]).sort_values(ascending=False)
        return rows.loc[order.index]

    def standing(self, sign: int) -> pd.Series:
        """Each district's percentile in the figure, from the low end or, with -1, the high."""
        return 50 + sign * (self.districts["percentile"] - 50)

    def worst_off(self, sign: int) -> pd.DataFrame:
        """Those that are poorly connected and low in the figure or, with -1, high. Worst first."""
        rows, standing = self.districts, self.standing(sign)
        is_worse = (standing <= WORSE_PERCENTILE) & (rows["connection"] <= WORSE_PERCENTILE)
        return rows.loc[(standing + rows["connection"])[is_worse].sort_values(kind="stable").index]


def relations(result: Result) -> list[Relation]:
    """In the order asked for. Of a whole table, those that speak of wealth come first."""
    districts = dict(list(EQUITY_DISTRICTS.of(result).groupby("by")))
    found = [
        Relation(str(by), rows.set_index("measure"), districts[by].set_index("district"))
        for by, rows in EQUITY.of(result).groupby("by", sort=False)
    ]
    if saved_option(result, "by"):
        return found
    return sorted(
        found, key=lambda one: (one.tests["p"].isna().all(), [1, -1, 0].index(wealth_of(one.by)))
    )


def question(relation: Relation) -> str:
    return f"Do {relation.who} have worse-connected streets?"


def answer(result: Result, relation: Relation) -> str:
    """A sentence that claims only what the tests of connection support."""
    rows, city, by = relation.of_connection, result.record.subject, relation.by
    if rows["p"].isna().all():
        return f"The relation of {by} to the streets cannot be tested: {rows['note'].iloc[0]}."
    clear = rows[rows["is_clear"]]
    if clear.empty:
        return (
            f"No relation was found between {by} and how well the streets of {city} connect, over "
            f"{counted(int(rows['districts'].max()), 'district')}. That does not show that there "
            "is none."
        )
    is_higher = clear["correlation"] * relation.sign < 0  # in the districts that it speaks of
    is_worse = is_higher == (pd.Series(CONNECTION)[clear.index] < 0)
    have = listed([_WORDS[name][higher] for name, higher in is_higher.items()])
    which = f" (with {'lower' if relation.sign > 0 else 'higher'} {by})" * bool(wealth_of(by))
    verdict = "streets that connect better in one way and worse in another"
    if is_worse.nunique() == 1:
        verdict = f"{'worse' if is_worse.all() else 'better'}-connected streets"
        verdict += (
            f" by {['one', 'two'][len(clear) - 1]} of three measures" if len(clear) < 3 else ""
        )
    return f"In {city}, {relation.who}{which} have {verdict}: {have}. This shows no cause."


def findings(result: Result) -> Iterator[str]:
    """The first figure in full, and the answers for the next."""
    first, *others = relations(result)
    yield answer(result, first)
    yield from (_in_figures(result, first, row) for row in first.of_connection.itertuples())
    rest = first.tests.drop(list(CONNECTION)).query("is_clear")
    if parts := [
        f"{DISTRICT_MEASURES[n].title} ({r:z.2f})" for n, r in rest["correlation"].items()
    ]:
        yield f"Other figures that go with {first.by}, with their correlations: {listed(parts)}."
    if wealth_of(first.by) and len(worst := first.worst_off(first.sign)):
        yield f"Worst off in both: {listed(worst.index.tolist(), _MOST_NAMED + 1)}."
    if not first.tests.loc[list(CONNECTION), "is_clear"].any():
        yield "These figures show no cause."
    left_out = first.districts["left_out"].loc[lambda reasons: reasons != ""]
    for reason, names in left_out.groupby(left_out, sort=False):
        yield f"Left out, with {reason}: {listed(names.index.tolist(), _MOST_NAMED + 1)}."
    tested = first.tests["districts"]
    if lacking := int(tested["dead_ends"] - tested["reach_km"]):
        yield f"Reach and detour leave out {counted(lacking, 'district')} near the data's edge."
    yield from (answer(result, relation) for relation in others[:_MOST_FIGURES])
    if more := [relation.by for relation in others[_MOST_FIGURES:]]:
        yield f"The table of tests also has {listed(more)}."


def fifth_of(result: Result) -> str:
    """What a fifth is a fifth of."""
    return "".join(f"by {name}" for name in saved_option(result, "weight")) or "of the districts"


def _in_figures(result: Result, relation: Relation, test: Any) -> str:
    shown = DISTRICT_MEASURES[test.Index]
    if pd.isna(test.correlation):
        return ""
    lowest, highest = shown.show_apart(test.lowest_fifth, test.highest_fifth)
    size = CORRELATION.format(test.correlation)
    if pd.notna(test.p):
        size = spanning([test.correlation, test.low, test.high], CORRELATION, "interval ")
    doubt = ", which may be chance" * (not test.is_clear)
    return (
        f"{capitalised(shown.title)}: {lowest}{shown.unit} in the lowest fifth in {relation.by}, "
        f"against {highest} in the highest. The correlation is {size}{doubt}."
    )


def group_findings(result: Result) -> Iterator[str]:
    """On groups of districts."""
    for test in GROUP_TESTS.of(result).dropna(subset="p").itertuples():
        if test.p_corrected <= LEVEL:
            yield (
                f"The districts' streets differ by {test.column}, most plainly in "
                f"{DISTRICT_MEASURES[test.measure].title} (a corrected p-value of "
                f"{test.p_corrected:.2g}). This shows no cause."
            )
        else:
            yield f"No difference was found between the districts' streets by {test.column}."
