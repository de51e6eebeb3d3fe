"""The report of `experiment replication`: a study's rates beside the paper's."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from streetdiff.inference.claims import CONTRADICTED, HOLDS
from streetdiff.inference.likeness import rate_matrix
from streetdiff.report.blocks import Block, ByModel, Exhibit, Page, PairExplorer, Report, Section
from streetdiff.report.charts import Axis, Matrix, Plot, Range, Ranges, Series
from streetdiff.report.colours import BLUE, GREEN, GREY, ORANGE, Key
from streetdiff.report.exhibits import chart_figure, classic_exhibits
from streetdiff.report.pair_blocks import RATE_SCALE, model_column
from streetdiff.report.pairs import whole_range
from streetdiff.report.tables import Column, Table
from streetdiff.report.wording import MISSING, RATE, listed
from streetdiff.results.result import Result
from streetdiff.results.schema import Schema
from streetdiff.studies.replication import (
    REPLICATION,
    REPLICATION_CITIES,
    REPLICATION_CLAIMS,
    REPLICATION_PAIRS,
)
from streetdiff.studies.replication.published import (
    DIFFERENT_PAIR,
    NOT_SHOWN,
    NOT_TESTED,
    OF_REGIONS,
    REGIONS,
    paper_cities,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_COLOURS = dict(zip(REGIONS, (BLUE, GREEN, ORANGE), strict=True))
_OUTCOMES = {
    HOLDS: "Holds",
    NOT_SHOWN: "Not shown",
    CONTRADICTED: "Contradicted",
    NOT_TESTED: "Cannot be tested",
}
_FOUND = 0.05
_MEAN = "{:.3f}"


def of_model(result: Result, table: Schema) -> pd.DataFrame:
    """The main model's rows of one of the replication's tables."""
    rows = table.of(result)
    return rows[rows["model"] == result.main_model]


def matrices(result: Result) -> dict[str, pd.DataFrame]:
    """This study's rates and the published ones, both by region and then by published mean."""
    cities, pairs = by_region(result), of_model(result, REPLICATION_PAIRS)
    tables = {
        f"This study, by {result.main_model}": pairs,
        "The paper": pairs.assign(rate=pairs["published_rate"]),
    }
    is_itself = np.eye(len(cities), dtype=bool)
    return {
        name: rate_matrix(rows, cities["name"]).mask(is_itself) for name, rows in tables.items()
    }


def by_region(result: Result) -> pd.DataFrame:
    """The cities, with the colour of each one's region."""
    cities = of_model(result, REPLICATION_CITIES)
    place = cities["region"].map({region: at for at, region in enumerate(REGIONS)})
    cities = cities.assign(place=place, colour=cities["region"].map(_COLOURS).fillna(GREY))
    return cities.sort_values(["place", "published_mean_rate"])


def region_keys(cities: pd.DataFrame) -> list[Key]:
    keys = [Key(region, _COLOURS[region]) for region in REGIONS if region in set(cities["region"])]
    return keys + [Key("Elsewhere", GREY)] * bool((~cities["region"].isin(REGIONS)).any())


def title(result: Result) -> str:
    return f"The paper's study, on {len(result.labels)} of its {len(paper_cities())} cities"


def findings(result: Result) -> Iterator[str]:
    overall = next(of_model(result, REPLICATION).itertuples())
    yield (
        f"Over {overall.pairs:,} pairs, the mean rate is {overall.mean_rate:.3f} by "
        f"{result.main_model}. The paper that the method comes from has "
        f"{overall.published_mean_rate:.3f}, on other tiles. " + _order_of_pairs(overall)
    )
    claims = of_model(result, REPLICATION_CLAIMS)
    is_of_regions = claims["kind"] == OF_REGIONS
    yield _account_of(claims[is_of_regions], "claims on its three regions")
    yield _account_of(claims[~is_of_regions], "named pairs")
    cities = of_model(result, REPLICATION_CITIES).set_index("name")
    ours, theirs = cities["mean_rate"].dropna(), cities["published_mean_rate"].dropna()
    yield (
        f"A city's mean rate runs from {ours.min():.2f} in {ours.idxmin()} to {ours.max():.2f} in "
        f"{ours.idxmax()}. In the paper it runs from {theirs.min():.2f} in {theirs.idxmin()} to "
        f"{theirs.max():.2f} in {theirs.idxmax()}."
    )
    if missing := [name for name in paper_cities().index if name not in cities.index]:
        yield f"This study lacks {len(missing)} of the paper's cities: {listed(missing, 30)}."


def _order_of_pairs(overall: Any) -> str:
    if np.isnan(overall.spearman):
        return "Its rates give the pairs no order."
    correlation = f"a correlation of {overall.spearman:.2f}"
    if np.isnan(overall.p_value):
        return f"Their orders of the pairs have {correlation}, which was not tested."
    if overall.p_value > _FOUND:
        return f"Their orders of the pairs have {correlation}, which may be chance."
    how = "much the same" if overall.spearman >= 0.8 else "partly the same"
    return f"The two put the pairs in {how} order, with {correlation}."


def _account_of(claims: pd.DataFrame, what: str) -> str:
    held = int((claims["outcome"] == HOLDS).sum())
    count = "all" if held == len(claims) else held or "none"
    verb = "holds" if held == 1 or not held else "hold"
    others = [
        f" {words}: {'; '.join(rows)}."
        for outcome, words in _OUTCOMES.items()
        if outcome != HOLDS and len(rows := claims["claim"][claims["outcome"] == outcome])
    ]
    return f"Of the paper's {len(claims)} {what}, {count} {verb}.{''.join(others)}"


def _in_words(claims: pd.DataFrame) -> pd.DataFrame:
    def against(prefix: str) -> list[str]:
        """The figure of the claim's subject comes first."""
        figures = claims[[f"{prefix}lower", f"{prefix}higher"]].to_numpy()
        is_high = claims["kind"].eq(DIFFERENT_PAIR).to_numpy()[:, None]
        figures = np.where(is_high, figures[:, ::-1], figures)
        return [MISSING if np.isnan(a - b) else f"{a:.2f} against {b:.2f}" for a, b in figures]

    return claims.assign(
        here=against(""), paper=against("published_"), verdict=claims["outcome"].map(_OUTCOMES)
    )


def summary(result: Result) -> list[Table]:
    return [_claims(result)[0].without("difference", "p_value"), _figures(result)[0]]


def exhibits(result: Result) -> Iterator[Exhibit]:
    yield Exhibit("replication", replication)
    yield from classic_exhibits(result)


def _scatter(result: Result) -> list[Plot]:
    pairs = of_model(result, REPLICATION_PAIRS)
    ticks = Axis.over("", whole_range(pd.concat([pairs["rate"], pairs["published_rate"]]), "rate"))
    ends = [ticks.ticks[0], ticks.ticks[-1]]
    series = [
        Series("A pair of cities", pairs["published_rate"], pairs["rate"]),
        Series("The same rate in both", ends, ends, GREY, True, False, is_dashed=True),
    ]
    x, y = (replace(ticks, title=name) for name in ("Rate in the paper", "Rate in this study"))
    caption = "Above the line, this study tells a pair apart more often than the paper did."
    return [
        Plot(f"Each pair's rate by {result.main_model}, and in the paper", series, x, y, caption)
    ]


def _claims(result: Result) -> list[Table]:
    columns = [
        Column("claim", "Claim"),
        *model_column(result),
        Column("verdict", "Outcome"),
        Column("here", "Rates in this study"),
        Column("paper", "Rates in the paper"),
        Column("difference", "Gap in the claim's favour (95% interval)", _MEAN, ("low", "high")),
        Column("p_value", "p-value", lambda p: "under 0.001" if p < 0.001 else f"{p:.3f}"),
    ]
    caption = (
        "The paper's rates are taken over the same cities. A claim that is not shown may still be "
        "true: a region has few cities."
    )
    rows = _in_words(of_model(result, REPLICATION_CLAIMS))
    return [Table(f"The paper's claims, by {result.main_model}", rows, columns, caption)]


def _city_means(result: Result) -> list[Ranges]:
    cities = by_region(result).dropna(subset="mean_rate")
    rows = [
        Range(
            name,
            ours,
            f"{ours:.2f} (paper {theirs:.2f})",
            min(ours, theirs),
            max(ours, theirs),
            colour,
        )
        for name, ours, theirs, colour in cities[
            ["name", "mean_rate", "published_mean_rate", "colour"]
        ].to_numpy()
    ]
    axis = Axis.over("Mean rate", cities[["mean_rate", "published_mean_rate"]].to_numpy().ravel())
    caption = (
        "The dot is this study. Its line ends at the paper's figure, and is no margin of error."
    )
    heading = f"Each city's mean rate against the others, by {result.main_model}"
    return [Ranges(heading, rows, axis, caption, keys=region_keys(cities))]


def _matrices(result: Result) -> list[Matrix]:
    caption = "The cities stand by region."
    return [Matrix(name, table, RATE_SCALE, caption) for name, table in matrices(result).items()]


def _figures(result: Result) -> tuple[Table, Block]:
    models = [
        Column("model", "Model"),
        Column("pairs", "Pairs"),
        Column("mean_rate", "Mean rate", _MEAN),
        Column("published_mean_rate", "In the paper", _MEAN),
        Column("spearman", "Correlation of their orders (Spearman's)"),
        Column("p_value", "p-value", "{:.4f}"),
    ]
    pairs = [
        Column("city_a", "First place"),
        Column("city_b", "Second place"),
        *model_column(result),
        Column("rate", "Rate (95% interval)", RATE, ("low", "high")),
        Column("published_rate", "In the paper", RATE),
    ]
    return (
        Table("Each model beside the paper", REPLICATION.of(result), models),
        ByModel(
            lambda seen: [
                Table(f"Each pair, by {seen.main_model}", of_model(seen, REPLICATION_PAIRS), pairs)
            ]
        ),
    )


def page(result: Result) -> Page:
    sections = [
        Section("Do its claims hold?", [ByModel(_claims)]),
        Section("City by city", [ByModel(_city_means)]),
        Section("Both matrices", [ByModel(_matrices)]),
        Section("Look at a pair", [PairExplorer()]),
        Section("All the figures", _figures(result), is_folded=True),
    ]
    caution = (
        "The paper's tiles are not available, so the streets here are other ones, of another date. "
        "Its rates are by EdgeCNN, and an AI language model read them from its Fig. 2g."
    )
    answer = [ByModel(_scatter)]
    return Page(answer, sections, [caution], [*answer, ByModel(_claims)])


def methods(result: Result) -> Iterator[str]:
    cities = of_model(result, REPLICATION_CITIES)
    renamed = cities[cities["label"] != cities["name"]]
    if len(renamed):
        stands = (renamed["label"] + " for " + renamed["name"]).tolist()
        yield f"Cities were matched to the paper's by where they lie: {listed(stands, 30)}."
    yield (
        "The agreement of the two orders is Spearman's correlation over pairs, tested by shuffling "
        "the cities (Mantel 1967). Two regions were compared by Welch's test on their cities' mean "
        "rates, and pairs within and across regions by shuffling the cities' regions, which an "
        "AI language model assigned. A named pair was held against the mean over all pairs, with "
        "errors from blocks of tiles. Each claim has a two-sided test of its own, at 5%."
    )


def replication(result: Result) -> "Figure":
    """Each pair's rate against the published one, each city's two means, and both matrices.

    Args:
        result: Of the experiment "replication". Its first model is drawn.

    Returns:
        A new figure.

    Examples:
        >>> cities = ["atlas:zurich", "atlas:dubai", "atlas:hong-kong"]
        >>> result = sd.experiment("replication", cities)
        >>> sd.figures.replication(result).savefig("replication.pdf")
    """
    REPLICATION.require(result)
    return chart_figure(*_scatter(result), *_city_means(result), *_matrices(result))


REPORT = Report(title, findings, summary, exhibits, page, methods=methods)
