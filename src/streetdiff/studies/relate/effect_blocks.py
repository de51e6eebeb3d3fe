"""Effects between cities, in sentences, charts, tables and example tiles."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import pandas as pd

from streetdiff.descriptions.properties import PROPERTIES
from streetdiff.inference.likeness import flat_map, lengths_of
from streetdiff.report.blocks import Block, Exhibit
from streetdiff.report.charts import Axis, Plot, Range, Ranges, Series
from streetdiff.report.colours import BLUE, GREY, Key, round_ticks
from streetdiff.report.exhibits import chart_figure, drawn
from streetdiff.report.maps import Map, SideBySide
from streetdiff.report.pairs import coloured_groups, lacks_drawing
from streetdiff.report.places import POSITION, in_city, map_link
from streetdiff.report.tables import Column, Table
from streetdiff.report.wording import capitalised, listed, spanning
from streetdiff.results.groupings import (
    CITY,
    clusters_in_words,
    saved_cluster_by,
    saved_option,
)
from streetdiff.results.result import Result
from streetdiff.results.schema import RATES, TILES
from streetdiff.studies.relate import EFFECT_EXAMPLES, EFFECT_TRAITS, EFFECTS
from streetdiff.studies.relate.effects import GROUP
from streetdiff.studies.relate.pair_blocks import CORRECTED, CORRELATION
from streetdiff.studies.relate.traits import is_as_seen
from streetdiff.tiles.grid import OUTLINE

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_SHARE = "{:.1%}"
_TITLES = {name: one.title for name, one in PROPERTIES.items()} | {
    "junction_count": "junctions per tile"
}
_MOST_TOLD, _MOST_TRAITS, _MOST_CHARTED, _MOST_GROUPINGS = 4, 2, 30, 2
_KEYS = [Key("Found", BLUE), Key("Not found, or not tested", GREY)]


def _by_size(result: Result) -> pd.DataFrame:
    return EFFECTS.of(result).sort_values(["is_clear", "share"], ascending=False, kind="stable")


def _after(result: Result) -> str:
    controls = saved_option(result, "control")
    return f", after allowing for {listed(controls)}" if controls else ""


def findings(result: Result) -> Iterator[str]:
    """Those that were found, each with what makes it, and then the others."""
    table = _by_size(result)
    clear, after = table[table["is_clear"]], _after(result)
    for effect in clear.head(_MOST_TOLD).itertuples():
        yield (
            f"The streets go with {effect.name}{after}: it accounts for "
            f"{spanning([effect.share, effect.low, effect.high], _SHARE)} of the variation between "
            f"{effect.places:,} cities, where chance gives {effect.chance_share:.1%}."
            f"{_what_makes(result, effect)}"
        )
    if others := clear["name"][_MOST_TOLD:].tolist():
        yield f"They also go with {listed(others)}."
    if len(clear):
        yield f"{'That shows' if len(clear) == 1 else 'These show'} no cause."
    if len(unclear := table[table["p"].notna() & ~table["is_clear"]]):
        yield (
            f"No relation was found between the streets and "
            f"{listed(unclear['name'].tolist(), joint='or')}{after}. A share of up to "
            f"{unclear['high'].max():.0%} of the variation between cities is not ruled out."
        )


def _what_makes(result: Result, effect: Any) -> str:
    traits = EFFECT_TRAITS.of(result).loc[lambda rows: rows["name"] == effect.name]
    traits = traits[is_as_seen(traits)]
    told = traits[traits["is_clear"]].head(_MOST_TRAITS) if traits["is_clear"].any() else traits[:1]
    parts = [
        f"{_TITLES[row.property]} ({shown.show(row.value_a)} in {_side(row.side_a, effect.kind)}, "
        f"{shown.show(row.value_b)} in {_side(row.side_b, effect.kind)})"
        for row in told.itertuples()
        for shown in [PROPERTIES[row.property]]
    ]
    if not parts:
        return ""
    if told["is_clear"].all():
        return f" It shows most plainly in {' and in '.join(parts)}."
    return f" No plain figure shows it by itself. The nearest is {parts[0]}."


def _side(side: str, kind: str) -> str:
    return f"“{side}”" if kind == GROUP else f"the {side}"


def table(result: Result) -> Table:
    """Each effect, the found ones first."""
    columns = [
        Column("name", "Figure or grouping"),
        Column("share", "Share of the variation (95% interval)", _SHARE, ("low", "high")),
        Column("chance_share", "By chance", _SHARE),
        Column("is_clear", "Found"),
        CORRECTED,
        Column("places", "Cities"),
        Column("clusters", capitalised(clusters_in_words(saved_cluster_by(result)))),
        Column("note", "Why it cannot be tested"),
    ]
    rows = _by_size(result)
    rows["is_clear"] = rows["is_clear"].astype(object).where(rows["p"].notna())
    shown = Table(f"What goes with the streets{_after(result)}", rows, columns)
    return shown.without("clusters") if saved_cluster_by(result) == CITY else shown


def _chart(result: Result) -> Ranges:
    rows = _by_size(result).dropna(subset="share").head(_MOST_CHARTED)
    return Ranges(
        f"The share of the variation between cities that goes with each{_after(result)}",
        [
            Range.of(row.name, [row.share, row.low, row.high], _SHARE, colour=colour)
            for row in rows.itertuples()
            for colour in [BLUE if row.is_clear else GREY]
        ],
        Axis.over(
            "Share of the variation in their streets", [0, *rows["share"], *rows["high"]], "{:.0%}"
        ),
        "Chance alone gives some share, and more with few cities. The lines are 95% intervals for "
        "all cities of this kind, without that part, so a dot lies towards its line's high end.",
        keys=_KEYS,
    )


def blocks(result: Result) -> Iterator[Block]:
    """The shares, where the groups lie, and what makes each effect that was found."""
    if not EFFECTS.is_in(result):
        return
    yield from (_chart(result), table(result))
    yield from (_likeness(result, name) for name in _groupings(result))
    found = _by_size(result).query("is_clear").head(_MOST_TOLD)
    for effect in found[found["name"].isin(EFFECT_TRAITS.of(result)["name"])].itertuples():
        yield from (_traits(result, effect), _examples(result, effect))


def _groupings(result: Result) -> list[str]:
    rows = _by_size(result)
    is_drawn = RATES.is_in(result) and len(result.labels) > 2
    return list(rows["name"][rows["kind"] == GROUP][: _MOST_GROUPINGS * is_drawn])


def _likeness(result: Result, name: str) -> Plot:
    points, shown = flat_map(lengths_of(RATES.of(result), result.labels))
    groups, (x, y) = coloured_groups(result, name), points.T
    series = [
        Series(key.label, x[groups.steps == step], y[groups.steps == step], key.colour)
        for step, key in enumerate(groups.keys)
    ]
    across, up = (Axis("", ticks, names=[""] * len(ticks)) for ticks in map(round_ticks, (x, y)))
    return Plot(
        f"The cities by the likeness of their streets, coloured by {name}",
        series,
        across,
        up,
        f"Each dot is a city, and alike ones lie close. This sketch shows {shown:.0%} of the "
        "variation, and allows for nothing: cities of one country lie together anyway.",
    )


def _traits(result: Result, effect: Any) -> Table:
    rows = EFFECT_TRAITS.of(result).loc[lambda rows: rows["name"] == effect.name]
    rows = rows.assign(title=[capitalised(_TITLES[name]) for name in rows["property"]])
    is_group, sides = effect.kind == GROUP, []
    for end, word in (("a", "lowest"), ("b", "highest")):
        figures = zip(rows["property"], rows[f"value_{end}"], strict=True)
        rows[end] = [PROPERTIES[name].show(value) for name, value in figures]
        sides += [Column(f"side_{end}", f"{capitalised(word)} group")] * is_group
        heading = "Its median" if is_group else f"In the {word} third"
        sides.append(Column(f"value_{end}", heading, shown=end))
    test = [
        Column("correlation", "Correlation", CORRELATION),
        Column("is_clear", "Found"),
        CORRECTED,
    ]
    return Table(
        f"What in the streets goes with {effect.name}",
        rows,
        [Column("title", "Plain figure"), *sides, *test],
        "Figures are the medians of the cities' middling tiles, as they are. Correlations are "
        f"Spearman's{_after(result)}.",
    )


def _examples(result: Result, effect: Any) -> SideBySide | Table:
    rows = EFFECT_EXAMPLES.of(result).loc[lambda rows: rows["name"] == effect.name]
    name, title = rows["property"].iloc[0], f"Typical tiles, by {effect.name}"
    shown, heading = PROPERTIES[name], capitalised(_TITLES[name])
    rows = rows.assign(
        side=rows["side"].map(capitalised),
        where=list(map(in_city, rows["place"], rows["city"])),
        link=list(map(map_link, rows["lon"], rows["lat"])),
    )
    if any(lacks_drawing(result, city) for city in rows["city"]):
        figure = Column("value", heading, shown.show)
        columns = [
            Column("side", "Cities"),
            Column("where", "Tile", link="link"),
            figure,
            *POSITION,
        ]
        return Table(title, rows, columns, "The atlas holds no streets. The links lead to a map.")
    maps = [
        Map(
            row.side,
            [row.city],
            tiles=pd.DataFrame(),
            view=TILES.of(result, row.city).set_index("tile").loc[row.tile, OUTLINE].tolist(),
            caption=f"{row.where}. {heading}: {shown.show(row.value)}.",
            link=row.link,
        )
        for row in rows.itertuples()
    ]
    return SideBySide(title, maps)


def methods(result: Result) -> Iterator[str]:
    if not EFFECTS.is_in(result):
        return
    by = saved_cluster_by(result)
    yield (
        "A column's share is PERMANOVA's R² on the roots of the distances, with a number taken by "
        f"its ranks{_after(result)}. The test turns the signs of the residuals of whole "
        f"{clusters_in_words(by)} up to 9,999 times (a wild cluster bootstrap), with Holm's "
        "correction over the columns. The interval is a jackknife's over the same clusters, less "
        "the share that chance gives. Each plain figure was tested likewise."
    )


def exhibits(result: Result) -> Iterator[Exhibit]:
    if EFFECTS.of(result)["share"].notna().any():
        yield Exhibit("effects", effects)
    for number, name in enumerate(_groupings(result), 1):
        for figure, caption in (
            ("likeness_map", ""),
            ("matrix", f"Every pair, grouped by {name}."),
        ):
            file = f"{figure.replace('_', '-')}-by-group-{number}"
            yield Exhibit(file, drawn("likeness", figure, group=name), caption)


def effects(result: Result, *, ax: "Axes | None" = None) -> "Figure":
    """The share of the variation between cities that goes with each column, with 95% intervals.

    Args:
        result: Of `relate`, between cities. At most 30 columns are drawn.
        ax: The axes to draw in. By default a new figure is made.

    Returns:
        The new figure, or that of `ax`.

    Examples:
        >>> result = sd.relate(sd.open_result("study"), "cities.csv")
        >>> sd.figures.effects(result).savefig("effects.pdf")
    """
    EFFECTS.require(result)
    return chart_figure(_chart(result), ax=ax)
