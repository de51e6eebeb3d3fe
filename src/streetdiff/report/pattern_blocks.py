"""Street patterns on the page. A result of format 1 has none, and gets empty lists."""

import pandas as pd

from streetdiff.patterns.rules import PATTERNS
from streetdiff.report.content import Block, ByCategory, Column, Key, Shares, Table
from streetdiff.report.pattern_colours import PATTERN_COLOURS
from streetdiff.report.pattern_findings import shown_mixes
from streetdiff.results.result import Result

PATTERN_KEYS = [Key(name, PATTERN_COLOURS[name], meaning) for name, meaning in PATTERNS.items()]
_MOST_BARS = 30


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
