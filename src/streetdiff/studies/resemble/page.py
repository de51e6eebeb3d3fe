"""The report of `resemble`: the parts of one city against some others, taken together."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pandas as pd
import shapely

from streetdiff.report import places
from streetdiff.report.blocks import Exhibit, Page, Report, Section
from streetdiff.report.colours import COOL, Scale
from streetdiff.report.exhibits import map_figure
from streetdiff.report.maps import ByValue, Map, SideBySide
from streetdiff.report.pairs import lacks_drawing
from streetdiff.report.pattern_blocks import pattern_shades
from streetdiff.report.places import in_city, map_link, tiles_map
from streetdiff.report.tables import Column, Table
from streetdiff.report.wording import capitalised, counted, listed
from streetdiff.results.result import Result, method_of
from streetdiff.results.schema import TILES
from streetdiff.sources.places.countries import continent_of, country_name
from streetdiff.studies.resemble import (
    BEST_PARTS,
    MATCH_TILES,
    RESEMBLANCE,
    STABILITY,
    TARGETS,
    TYPICAL_PLACES,
)
from streetdiff.studies.resemble.scores import ALIKE
from streetdiff.tiles.grid import OUTLINE

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_STABLE, _CLOSE = 0.8, 50
_EXAMPLE = "The example"
_MOST_NAMED = _ABREAST = 3
_SCORE = (
    "How well a place matches those most like it in the targets, from 0 to 100. At 50 the match is "
    f"as close as places usually find in their own city. From {ALIKE} it counts as alike."
)
_SCORING = (
    "A disc's mean distance from the closest one in 300 of the targets' discs was divided by the "
    "same for a fixed sample of the world's. Its score is the percentage of real places that have "
    "a higher ratio against the rest of their own city, by a normal curve. A tile has the mean of "
    "its discs. Scores are not tested."
)
_SCALE = Scale([0, ALIKE, _CLOSE, 75, 100], ("Not alike", "Very alike"), "{:.0f}", COOL)


def _targets(result: Result) -> pd.DataFrame:
    """With a `name`: an atlas's label for a part of a city, without the part."""
    table = TARGETS.of(result)
    names = [row.target.removesuffix(f", {row.area}") for row in table.itertuples()]
    return table.assign(name=names)


def targets_of(result: Result) -> str:
    targets = _targets(result)
    if len(targets) <= _MOST_NAMED:
        return listed(targets["name"].tolist())
    codes = targets["country"].fillna("")
    shared = (set(codes.map(name)) for name in (country_name, continent_of))
    region = next((names.pop() for names in shared if len(names) == 1), "")
    return f"a set of {len(targets):,} cities" + (f" ({region})" if region else "")


def title(result: Result) -> str:
    return f"Where {result.record.subject} looks like {targets_of(result)}"


def findings(result: Result) -> Iterator[str]:
    city, targets = result.record.subject, targets_of(result)
    overall, tiles = next(STABILITY.of(result).itertuples()), RESEMBLANCE.of(result)
    best = BEST_PARTS.of(result).iloc[0]
    built_up = counted(overall.tiles_scored, "built-up tile")
    if overall.tiles_alike:
        verb = "looks" if overall.tiles_alike == 1 else "look"
        close = int((tiles["score"] >= _CLOSE).sum())
        yield (
            f"Of the {built_up} of {city}, {overall.tiles_alike:,} {verb} like some part of "
            f"{targets}, and {f'{close:,}' if close else 'none'} closely. "
            f"The best example lies {places.located(best['place'], city)}, with a score of "
            f"{best['score']:.0f} out of 100."
        )
        yield (
            "Unrelated cities often have some tiles that look alike, so likeness does not prove a "
            "common origin."
        )
        yield from _stability(overall.grids, overall.correlation)
    else:
        yield (
            f"No part of {city} looks like {targets}: the highest score of its {built_up} is "
            f"{best['score']:.0f}."
        )
    if fringe := len(tiles) - overall.tiles_scored:
        yield f"Fringe has too few streets for a score: {counted(fringe, 'tile')}."
    yield from _parts(_targets(result))


def _stability(grids: int, correlation: float) -> Iterator[str]:
    if grids == 1:
        yield "Each tile was measured at one spot only, so nothing shows how stable the map is."
    elif pd.notna(correlation):
        advice = "" if correlation >= _STABLE else " So read areas, and not single tiles."
        yield (
            "Drawn twice, from different spots in each tile, the two maps have a correlation of "
            f"{correlation:.2f}.{advice}"
        )


def _parts(targets: pd.DataFrame) -> Iterator[str]:
    parts = targets[targets["name"] != targets["target"]]
    if len(parts) > _MOST_NAMED:
        yield f"The atlas has only a part of {len(parts):,} of the targets."
    elif len(parts):
        names = [f"{row.name} ({row.area})" for row in parts.itertuples()]
        yield f"The atlas has only a part of {listed(names)}."


def summary(result: Result) -> list[Table]:
    parts, targets = _figures(result)
    return [parts, targets.without("area", "own_score")]


def exhibits(result: Result) -> Iterator[Exhibit]:
    yield Exhibit("resemblance", resemblance_map)
    yield Exhibit("best-parts", best_parts)


def _alike_parts(result: Result) -> pd.DataFrame:
    best = BEST_PARTS.of(result)
    return places.with_outlines(best[best["looks_alike"]], RESEMBLANCE.of(result))


def _described(tile: Any) -> str:
    return f"{capitalised(tile.pattern)}, with a score of {tile.score:.0f}."


def _map(result: Result) -> Map:
    tiles, best = RESEMBLANCE.of(result), _alike_parts(result)
    return Map(
        f"How much each tile looks like {targets_of(result)}",
        result.labels,
        [ByValue("Score", tiles["score"], _SCALE, "Fringe: no score"), *pattern_shades(tiles)],
        tiles,
        places=places.on_map(best, list(map(_described, best.itertuples()))),
        places_title="The best examples",
        caption="Tiles that are partly open ground come last among the examples.",
    )


def _gallery(result: Result) -> SideBySide:
    """The city's best parts, and then the targets' typical places."""

    def close_up(title: str, tile: Any, **ground: Any) -> Map:
        view = [getattr(tile, side) for side in OUTLINE]
        shown = Map(title, tiles=pd.DataFrame(), view=view, caption=_described(tile), **ground)
        if shown.cities and lacks_drawing(result, city):
            own = TILES.of(result, city)
            where = f"It has a score of {tile.score:.0f}."
            return tiles_map(title, own.assign(is_match=own["tile"] == tile.tile), where, _EXAMPLE)
        return shown

    def of_target(row: int, tile: Any) -> Map:
        name, country = targets.loc[tile.target, ["name", "country"]]
        where = f"{in_city(tile.place, name, country)}, with a score of {tile.score:.0f}."
        if shapely.from_wkb(tile.geometry).is_empty and MATCH_TILES.is_in(result):
            tiles = MATCH_TILES.of(result)
            return tiles_map(name, tiles[tiles["city"] == tile.target], where, _EXAMPLE)
        lon, lat = (tile.west + tile.east) / 2, (tile.south + tile.north) / 2
        shown = close_up(name, tile, streets=typical.iloc[[row]], link=map_link(lon, lat))
        return replace(shown, caption=f"{where} {capitalised(tile.pattern)}.")

    targets, typical = _targets(result).set_index("target"), TYPICAL_PLACES.of(result)
    city = result.labels[0]
    own = [
        close_up(f"{city}: {tile.place}", tile, cities=[city])
        for tile in _alike_parts(result).head(_ABREAST).itertuples()
    ]
    theirs = [of_target(row, tile) for row, tile in enumerate(typical.itertuples())]
    caption = "Each of the most typical targets is shown by the place that best matches the rest."
    if "OpenStreetMap" in set(targets["kind"][typical["target"]]):
        caption += " Map data © OpenStreetMap contributors."
    heading = "The parts that look alike, and the targets" if own else "What the targets look like"
    return SideBySide(heading, own + theirs, caption, columns=_ABREAST)


def _figures(result: Result) -> list[Table]:
    parts = [
        Column("rank", "Number"),
        Column("place", "Place"),
        *places.POSITION,
        Column("pattern", "Street pattern"),
        Column("score", "Score", "{:.0f}"),
        Column("score_low", "At its lowest spot", "{:.0f}"),
        Column("score_high", "At its highest spot", "{:.0f}"),
        Column("looks_alike", "Looks alike"),
    ]
    targets = [
        Column("name", "City"),
        Column("country", "Country", country_name),
        Column("area", "Area"),
        Column("tiles", "Built-up tiles"),
        Column("own_score", "Their mean score", "{:.0f}"),
        Column("kind", "Mapped by"),
        Column("date", "Date"),
    ]
    caption = "A target's mean score is that of its own places, against the targets' other places."
    return [
        Table("The examples in figures", BEST_PARTS.of(result), parts),
        Table("The targets", _targets(result), targets, caption),
    ]


def page(result: Result) -> Page:
    sections = [
        Section("Side by side", [_gallery(result)]),
        Section("All the figures", _figures(result), is_folded=True),
    ]
    target = f"A city that {result.record.subject} is set against. They are taken together."
    score = method_of(result, "score", _SCORE)
    return Page([_map(result)], sections, terms={"score": score, "target": target})


def methods(result: Result) -> Iterator[str]:
    grids, targets = result.record.options["grids"], _targets(result)["name"].tolist()
    yield (
        f"The targets were {listed(targets, 40)}, with the areas that their table gives. Streets "
        f"were described in discs of a tile's area, at {counted(grids, 'position')} in each tile, "
        f"on built-up ground. {method_of(result, 'scoring', _SCORING)}"
    )
    if names := [use.name for use in result.record.attribute_uses]:
        yield f"The streets' own values joined the description: {listed(names, 99)}."


def resemblance_map(result: Result, *, ax: "Axes | None" = None) -> "Figure":
    """How much each tile looks like the targets, from 0 to 100.

    Args:
        result: Of `resemble`. Fringe is grey, and the parts that are most alike are numbered.
        ax: The axes to draw in. By default a new figure is made.

    Returns:
        The new figure, or that of `ax`.

    Examples:
        >>> result = sd.resemble("sample:auckland", ["atlas:chicago", "atlas:memphis"])
        >>> sd.figures.resemblance_map(result).savefig("resemblance-map.pdf")
    """
    RESEMBLANCE.require(result)
    return map_figure(result, _map(result), ax=ax)


def best_parts(result: Result) -> "Figure":
    """The parts that look most alike, if any do, and the most typical places of the targets.

    Args:
        result: Of `resemble`.

    Returns:
        A new figure.

    Examples:
        >>> result = sd.resemble("sample:auckland", ["atlas:chicago", "atlas:memphis"])
        >>> sd.figures.best_parts(result).savefig("best-parts.pdf")
    """
    BEST_PARTS.require(result)
    return map_figure(result, _gallery(result))


REPORT = Report(title, findings, summary, exhibits, page, methods=methods)
