"""Street patterns in sentences, charts and tables."""

from collections.abc import Iterator

import pandas as pd

from streetdiff.patterns.mixes import BARE_TILES, STRAIGHT
from streetdiff.patterns.rules import FRINGE, PATTERNS
from streetdiff.report.blocks import Block
from streetdiff.report.charts import Shares
from streetdiff.report.colours import PATTERN_COLOURS, Key
from streetdiff.report.maps import ByCategory
from streetdiff.report.tables import Column, Table
from streetdiff.report.wording import listed, spanning
from streetdiff.results.result import Result
from streetdiff.results.schema import PATTERN_SHARES

PATTERN_KEYS = [Key(name, PATTERN_COLOURS[name], meaning) for name, meaning in PATTERNS.items()]
_MIX_TITLE = "The share of each place's tiles, by street pattern"
_MOST_BARS = 30

_MOST_CITIES, _MOST_PATTERNS = 8, 3
_PERCENT, _WORTH_NAMING = "{:.0%}", 0.1


def pattern_shades(tiles: pd.DataFrame) -> list[ByCategory]:
    """For a map of these tiles."""
    if tiles["pattern"].isna().all():
        return []
    return [ByCategory("Street pattern", tiles["pattern"], PATTERN_KEYS)]


def pattern_shares(result: Result) -> pd.DataFrame:
    """A row for each city that has tiles, and a column for each pattern."""
    mixes = PATTERN_SHARES.of(result)
    shares = mixes.pivot(index="city", columns="pattern", values="share")
    return shares.reindex(index=mixes["city"].unique(), columns=list(PATTERNS))


def mix_chart(result: Result) -> list[Block]:
    """A bar for each city or, of many, a table."""
    shares = pattern_shares(result)
    if len(shares) > _MOST_BARS:
        return [mix_summary(result)]
    return [Shares(_MIX_TITLE, shares, PATTERN_KEYS)] if len(shares) else []


def mix_summary(result: Result) -> Table:
    """A row for each city or, of one, for each pattern with its interval."""
    if len(result.labels) == 1:
        return mix_table(result).without("city")
    shown = set(shown_mixes(result)["pattern"])
    columns = [Column(name, name.capitalize(), _PERCENT) for name in PATTERNS if name in shown]
    rows = pattern_shares(result).reset_index(names="city")
    return Table(_MIX_TITLE, rows, [Column("city", "Place"), *columns])


def mix_table(result: Result) -> Table:
    columns = [
        Column("city", "Place"),
        Column("pattern", "Street pattern"),
        Column("share", "Share of its tiles (95% interval)", "{:.0%}", ("low", "high")),
    ]
    return Table("Street patterns", shown_mixes(result), columns)


def shown_mixes(result: Result) -> pd.DataFrame:
    """Without fringe where there is none, as when the countryside was left out."""
    mixes = PATTERN_SHARES.of(result)
    is_fringe = mixes["pattern"] == FRINGE
    return mixes if mixes["share"][is_fringe].any() else mixes[~is_fringe]


def of_mixes(result: Result) -> Iterator[str]:
    """A sentence for each of the first cities."""
    mixes = shown_mixes(result)
    labels = mixes["city"].unique()
    for label in labels[:_MOST_CITIES]:
        mix = PATTERN_SHARES.of(result, label).nlargest(_MOST_PATTERNS, "share")
        first, *others = mix.itertuples()
        _, interval = spanning([first.share, first.low, first.high], _PERCENT).split(" ", 1)
        shares = [f"{row.share:.0%} {row.pattern}" for row in others if row.share >= _WORTH_NAMING]
        yield f"{label} is {listed([f'{first.share:.0%} {first.pattern} {interval}', *shares])}."
    if len(labels) > _MOST_CITIES:
        yield f"A table has the street patterns of all {len(labels):,} cities."


def limits(result: Result, labels: list[str]) -> Iterator[str]:
    """What the sources of these cities could not show."""
    mixes = shown_mixes(result)
    for basis, cause in (
        (STRAIGHT, "The streets of {} are drawn as straight lines"),
        (BARE_TILES, "The patterns of {} are rough, since only single tiles are known"),
    ):
        cities = mixes["city"][(mixes["basis"] == basis) & mixes["city"].isin(labels)].unique()
        if len(cities):
            yield (
                f"{cause.format(listed(list(cities)))}, so any curvilinear streets there count as "
                "other patterns."
            )


def of_pair(result: Result, city_a: str, city_b: str) -> str:
    """Sentences, after a space, on how two cities' patterns differ. Empty if none is shown to."""
    if not len(shown_mixes(result)) or not (difference := result.explain_patterns(city_a, city_b)):
        return ""
    return " ".join(["", f"{difference}.", *limits(result, [city_a, city_b])])
