"""Blocks as HTML. Each kind of block has a macro of its name in the templates."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
import pandas as pd
from markupsafe import Markup

from streetdiff.report import wording
from streetdiff.report.blocks import (
    Block,
    ByModel,
    PairExplorer,
    Row,
    Sentences,
    Text,
)
from streetdiff.report.charts import Matrix, Plot, Ranges, Shares
from streetdiff.report.colours import NO_VALUE, ink_on
from streetdiff.report.explorer import Explorer
from streetdiff.report.maps import Map, SideBySide, named_layers
from streetdiff.report.pairs import lacks_drawing, models_with_rates, seen_by
from streetdiff.report.scenes import Scene, Scenes, at_one_scale
from streetdiff.report.strokes import Parcels
from streetdiff.report.tables import Column, Table
from streetdiff.report.terms import Glossary
from streetdiff.results.exports import csv_text
from streetdiff.results.result import Result

if TYPE_CHECKING:
    from streetdiff.report.figures.maps import Still

_MACROS = {
    Text: ("text", "text"),
    Sentences: ("text", "sentences"),
    Row: ("text", "row"),
    Matrix: ("charts", "matrix"),
    Plot: ("charts", "plot"),
    Ranges: ("charts", "ranges"),
    Shares: ("charts", "shares"),
}
_PAPER_PX, _LISTED_PX = 680, 440  # the width of a printed row of maps, and of a map beside a list
_TALLEST_PX = 500
_NO_STREETS = "The atlas holds no streets, so its places show only their tiles."


@cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(ink_on=cache(ink_on), capitalised=wording.capitalised)
    environment.filters.update(marked=wording.marked, short_apart=wording.short_apart)
    environment.globals.update(NO_VALUE=NO_VALUE)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment


def macro(file: str, name: str, *arguments: Any) -> Markup:
    return Markup(getattr(templates().get_template(f"{file}.html").module, name)(*arguments))


class Renderer:
    """Renders the blocks of one page in their order, and gathers their data.

    Args:
        result: What the page is about.
        terms: To explain, each after the first block that has it.
        is_brief: For paper alone: one model, and every map as a picture.
    """

    def __init__(
        self,
        result: Result,
        terms: Mapping[str, str],
        is_brief: bool = False,
    ) -> None:
        self.result, self.is_brief = result, is_brief
        self.models = models_with_rates(result)
        self._seen_by = cache(partial(seen_by, result))
        self.parcels = Parcels()
        self.scenes = Scenes(result, self.parcels)
        self.has_stills = True  # while the answer is rendered
        self.follows_model = False  # whether anything on the page does
        self._glossary, self._numbers = Glossary(terms), count(1)

    def explained(self, blocks: Iterable[Block]) -> Markup:
        """Each block, and under it the terms that it is the first to use."""
        return Markup().join(self.with_terms(self.html(block)) for block in blocks)

    def with_terms(self, html: Markup) -> Markup:
        return html + self.terms_in(re.sub(r"<[^>]*>", " ", html))

    def terms_in(self, words: str) -> Markup:
        return macro("text", "terms", self._glossary.first_met_in(words))

    def html(self, block: Block) -> Markup:
        match block:
            case Map():
                return self.maps(SideBySide(block.title, [block], block.caption))
            case SideBySide():
                return self.maps(block) if block.maps else Markup()
            case Table():
                return self._table(block)
            case ByModel():
                return self._by_model(block)
            case PairExplorer():
                return self._explorer(block)
        return macro(*_MACROS[type(block)], block, self)

    def for_each_model(self, render: Any) -> Markup:
        """`render` makes HTML of a result. The script shows that of the chosen model."""
        if len(self.models) < 2 or self.is_brief:
            return Markup(render(self.result))
        versions = {model: render(self._seen_by(model)) for model in self.models}
        if len(set(versions.values())) == 1:
            return Markup(versions[self.models[0]])
        self.follows_model = True
        return macro("text", "by_model", versions)

    def _by_model(self, block: ByModel) -> Markup:
        return self.for_each_model(lambda seen: Markup().join(map(self.html, block.build(seen))))

    def link(self, city_a: str, city_b: str) -> str:
        """The address of a pair."""
        return wording.pair_address(city_a, city_b)

    def maps(self, group: SideBySide, legends: Markup | None = None) -> Markup:
        """With `legends`, the figure is the explorer's, whose script fills it."""
        maps = group.maps
        scenes = [self.scenes.of(shown) for shown in maps]
        scenes = at_one_scale(scenes) if group.has_one_scale else scenes
        columns = min(group.columns, len(scenes))
        panels = [
            {
                "id": f"map-{next(self._numbers)}",
                "scene": scene,
                "data": self.scenes.data_of(scene),
                "still": self._still(scene, columns) if self.has_stills else None,
            }
            for scene in scenes
        ]
        cities = self.result.labels if legends else [city for one in maps for city in one.cities]
        if any(lacks_drawing(self.result, city) for city in cities):
            group = replace(group, caption=f"{group.caption} {_NO_STREETS}".strip())
        return macro("maps", "figure", group, panels, columns, legends or _legends(maps))

    def _still(self, scene: Scene, columns: int) -> "Still":
        """Of the size that it has on paper. One map alone takes the shape of its ground."""
        from streetdiff.report.figures.maps import still_of  # Matplotlib is slow to import

        if columns > 1:
            return still_of(scene, (_PAPER_PX / columns, _PAPER_PX / columns))
        width = _LISTED_PX if scene.map.places else _PAPER_PX
        height = width * scene.span[1] / scene.span[0]
        return still_of(scene, (width, min(max(height, width / 2), _TALLEST_PX)))

    def _explorer(self, block: PairExplorer) -> Markup:
        explorer = Explorer(self.result, self.scenes, self.parcels, block)
        if explorer.pairs.empty:
            return Markup()
        if self.is_brief:
            maps = explorer.first_maps()
            if len(explorer.pairs) > 1:
                maps = replace(
                    maps,
                    title=f"One of the pairs: {' and '.join(explorer.first)}",
                    caption=f"{explorer.first_sentence} {maps.caption}",
                )
            return self.maps(maps)
        self.follows_model |= len(self.models) > 1
        legends = macro("maps", "legends", explorer.legends(), [])
        figure = self.maps(explorer.first_maps(), legends)
        parcel = self.parcels.of_json(explorer.data())
        return macro("explorer", "explorer", explorer, parcel, figure, self)

    def _table(self, table: Table) -> Markup:
        if table.rows.empty:
            return Markup()
        rows, columns = table.shown_rows(), table.shown_columns
        cells = list(zip(*(_cells(column, rows) for column in columns), strict=True))
        links = (
            [self.link(*pair) for pair in rows[list(table.pair)].to_numpy()] if table.pair else []
        )
        is_number = [pd.api.types.is_any_real_numeric_dtype(rows[one.name]) for one in columns]
        saved = self.parcels.of_bytes(csv_text(table.saved_rows, "{!r}").encode())
        headings = list(zip(columns, is_number, strict=True))
        table = replace(table, caption=f"{table.caption} {table.footnote(rows)}".strip())
        return macro("tables", "table", table, headings, cells, links, saved)


def _legends(maps: Sequence[Map]) -> Markup:
    """Of the first map that has shades. What is missing from any of the maps gets its key."""
    shaded = [shown.shades for shown in maps if shown.shades]
    shades = [
        {"shade": same[0], "has_missing": any((one.steps < 0).any() for one in same), "model": None}
        for same in zip(*shaded, strict=False)
    ]
    return macro("maps", "legends", shades, named_layers(maps), maps[0].shapes is None)


def _cells(column: Column, rows: pd.DataFrame) -> list[tuple[str, str, int | str, str]]:
    """Each cell's text, its interval, its place in the column's order, and its link."""
    values = rows[column.name]
    if not pd.api.types.is_numeric_dtype(values):
        values = values.astype(object).map(wording.sorting_key, na_action="ignore")
    places = ["" if place < 0 else place for place in pd.factorize(values, sort=True)[0].tolist()]
    links = rows[column.link].tolist() if column.link in rows else [""] * len(rows)
    cells = zip(column.cells(rows), places, links, strict=True)
    return [(text, interval, place, link) for (text, interval), place, link in cells]
