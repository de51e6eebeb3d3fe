"""Street patterns in sentences, charts and tables."""

from collections.abc import Iterator

import pandas as pd

from streetdiff.patterns.mixes import STRAIGHT, TILES
from streetdiff.patterns.rules import FRINGE, PATTERNS
from streetdiff.report.blocks import Block
from streetdiff.report.charts import Shares
from streetdiff.report.colours import PATTERN_COLOURS, Key
from streetdiff.report.exhibits import Exhibit
from streetdiff.report.maps import ByCategory
from streetdiff.report.tables import Column, Table
from streetdiff.report.wording import MISSING, intervals, listed, spanning
from streetdiff.results.result import Result

PATTERN_KEYS = [Key(name, PATTERN_COLOURS[name], meaning) for name, meaning in PATTERNS.items()]
_MOST_BARS = 30

_MOST_CITIES, _MOST_COLUMNS, _MOST_PATTERNS = 8, 4, 3
_PERCENT, _WORTH_NAMING = "{:.0%}", 0.1


def pattern_shades(tiles: pd.DataFrame) -> list[ByCategory]:
    """For a map of these tiles."""
    if "pattern" not in tiles:
        return []
    return [ByCategory("Street pattern", tiles["pattern"], PATTERN_KEYS)]


def pattern_shares(result: Result) -> pd.DataFrame:
    """A row for each city that has tiles, and a column for each pattern."""
    mixes = result.tables.get("patterns", pd.DataFrame(columns=["city", "pattern", "share"]))
    shares = mixes.pivot(index="city", columns="pattern", values="share")
    return shares.reindex(index=mixes["city"].unique(), columns=list(PATTERNS))


def mix_chart(result: Result) -> list[Block]:
    """A bar for each city or, of many, a table."""
    shares, title = pattern_shares(result), "The share of each place's tiles, by street pattern"
    if len(shares) <= _MOST_BARS:
        return [Shares(title, shares, PATTERN_KEYS)] if len(shares) else []
    columns = [Column(name, name.capitalize(), "{:.0%}") for name in PATTERNS]
    return [Table(title, shares.reset_index(names="city"), [Column("city", "Place"), *columns])]


def mix_table(result: Result) -> Table:
    columns = [
        Column("city", "Place"),
        Column("pattern", "Street pattern"),
        Column("share", "Share of its tiles (95% interval)", "{:.0%}", ("low", "high")),
    ]
    return Table("Street patterns", shown_mixes(result), columns)


def shown_mixes(result: Result) -> pd.DataFrame:
    """Without fringe where there is none, as when the countryside was left out."""
    mixes = result.tables.get(
        "patterns", pd.DataFrame(columns=["city", "pattern", "share", "basis"])
    )
    is_fringe = mixes["pattern"] == FRINGE
    return mixes if mixes["share"][is_fringe].any() else mixes[~is_fringe]


def of_mixes(result: Result) -> Iterator[str]:
    """A sentence for each of the first cities."""
    mixes = shown_mixes(result)
    labels = mixes["city"].unique()
    for label in labels[:_MOST_CITIES]:
        mix = result.rows_of("patterns", label).nlargest(_MOST_PATTERNS, "share")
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
        (TILES, "The patterns of {} are rough, since only single tiles are known"),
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


def mix_summary(result: Result) -> dict[str, pd.DataFrame]:
    """A column for each city, with intervals, or a row for each of many."""
    mixes = shown_mixes(result)
    if mixes.empty:
        return {}
    labels, title = mixes["city"].unique(), "Street patterns, as shares of the tiles"
    names = mixes["pattern"].unique().tolist()
    if len(labels) > _MOST_COLUMNS:
        cells = mixes["share"].map(_PERCENT.format).where(mixes["share"].notna(), MISSING)
        table = pd.DataFrame(cells.to_numpy().reshape(len(labels), -1), columns=names)
        return {title: pd.DataFrame({"city": labels}).join(table)}
    cells = intervals(mixes, "share", "low", "high", _PERCENT).to_numpy().reshape(len(labels), -1)
    table = pd.DataFrame(cells.T, pd.Index(names, name=" "), labels)
    return {f"{title}, with 95% intervals": table.reset_index()}


def pattern_exhibits(result: Result) -> Iterator[Exhibit]:
    if len(shown_mixes(result)):
        yield Exhibit("patterns", "files", "The street pattern of each tile.", "pattern_map")
        caption = "A typical tile of each pattern, from the city that has most of it."
        yield Exhibit("pattern-examples", "files", caption, "pattern_examples")
