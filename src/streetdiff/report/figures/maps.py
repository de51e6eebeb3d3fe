"""Draw `Map` blocks with Matplotlib: as figures, and as the page's pictures for mail and print."""

import base64
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from math import ceil
from textwrap import fill
from typing import Any, TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import Collection, PatchCollection, PolyCollection
from matplotlib.figure import Figure, SubFigure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, PathPatch, Rectangle
from matplotlib.path import Path as Outline
from matplotlib.patheffects import withStroke

from streetdiff.arrays import Array
from streetdiff.report.colours import NO_VALUE, Key, round_ticks
from streetdiff.report.figures.labels import Room, nearest_on
from streetdiff.report.figures.style import GUIDE, INK, Panel, styled, width_in
from streetdiff.report.maps import Areas, ByValue, Lines, Map, SideBySide, named_layers
from streetdiff.report.scenes import Scene, Scenes, at_one_scale
from streetdiff.report.strokes import Parcels, Strokes
from streetdiff.report.wording import short
from streetdiff.results.result import Result

_PAPER, _STREET, _BORDER = "#fbfaf7", "#30343b", "#5b3f8c"  # as in report.css
_TILE_OPACITY, _AREA_OPACITY = 0.72, 0.2
_LAST_MAIN_ROAD = 2  # of the weights
_CORNERS = np.array([[0, 1], [2, 1], [2, 3], [0, 3]])  # of a box
_PX_PER_TOWN = 25_000
_PX_PER_IN, _STILL_DPI = 96, 190
_WORDS_PT, _LINE_PX, _MARK_PX = 9.3, 13, 19  # of the words on a map, which are bold
_GAPS_PX = {"mark": range(0, 30, 6), "area": range(0, 600, 8), "town": [0]}
_ALL_NAMES, _SOME_NAMES = 0.2, 0.1  # of a map that its areas' names may cover
_MOST_VECTOR_POINTS = 10_000
_KEY_LETTERS = 9  # the room that a legend's patch and gaps take
_WIDTH_IN, _WIDEST_MAP_IN, _GAP_IN, _LINE_IN, _LETTERS_PER_IN = 7.2, 5.8, 0.1, 0.13, 18

Word: TypeAlias = tuple[str, str, float, float]  # a class, the text, and percent from left and top


@dataclass(frozen=True)
class Still:
    """A map as a plain picture. The page sets its words over it as text."""

    source: str
    words: list[Word]
    ruler: tuple[str, float]  # a length, and its percent of the width


def still_of(scene: Scene, size_px: tuple[float, float]) -> Still:
    """The picture of a scene, for that width and height on the page."""
    size_in = np.array(size_px) / _PX_PER_IN
    figure = Figure(tuple(size_in), _STILL_DPI, facecolor=_PAPER)
    axes = figure.add_axes((0, 0, 1, 1))
    seen_m = _paint(axes, scene, size_in)
    words = _words(axes, scene, seen_m, size_in)
    content = io.BytesIO()
    FigureCanvasAgg(figure).print_jpg(content, pil_kwargs={"quality": 80})  # type: ignore[no-untyped-call]
    source = f"data:image/jpeg;base64,{base64.b64encode(content.getvalue()).decode()}"
    return Still(source, words, _ruler(seen_m))


@styled
def draw_maps(
    result: Result, groups: Sequence[Map | SideBySide], columns: int = 1, ax: Axes | None = None
) -> Figure:
    """Groups in full rows of so many, each with its title and its legend. `ax` takes the first."""
    scenes = Scenes(result, Parcels())
    sheets = [_Sheet(group, scenes, _WIDTH_IN / columns) for group in groups]
    if ax is not None:
        panel = Panel(ax, (_WIDTH_IN, _WIDTH_IN))
        sheets[0].draw_in(panel.axes)
        return panel.figure
    heights_in = np.reshape([sheet.height_in for sheet in sheets], (-1, columns)).max(axis=1)
    figure = Figure((_WIDTH_IN, heights_in.sum()))
    parts = figure.subfigures(len(heights_in), columns, squeeze=False, height_ratios=heights_in)
    for sheet, part in zip(sheets, parts.ravel(), strict=True):
        sheet.draw(part)
    return figure


class _Sheet:
    """A group of maps, laid out in inches."""

    def __init__(self, group: Map | SideBySide, scenes: Scenes, width_in: float) -> None:
        if isinstance(group, Map):
            group = SideBySide(group.title, [replace(group, title="", caption="")])
        self._group, self._keys = group, _keys(group.maps)
        self._scenes = [scenes.of(shown) for shown in group.maps]
        if group.has_one_scale:
            self._scenes = at_one_scale(self._scenes)
        self._columns = min(group.columns, len(self._scenes))
        self._side_in = min(width_in / self._columns - _GAP_IN, _WIDEST_MAP_IN)
        letters = int(self._side_in * _LETTERS_PER_IN)
        self._titles = [
            fill(one.title, letters, max_lines=2, placeholder="…") for one in group.maps
        ]
        self._captions = [fill(shown.caption, letters) for shown in group.maps]
        above_in, self._below_in = (
            _LINE_IN * max(len(text.splitlines()) for text in texts) + _GAP_IN
            for texts in (self._titles, self._captions)
        )
        self._row_in = above_in + self._side_in + self._below_in
        longest = max((len(key.get_label()) for key in self._keys), default=0)
        self._key_columns = max(int(width_in * _LETTERS_PER_IN / (longest + _KEY_LETTERS)), 1)
        self._title = fill(group.title, int(width_in * _LETTERS_PER_IN * 0.8))
        self._title_in = 1.4 * _LINE_IN * len(self._title.splitlines()) + _GAP_IN
        self._rows = ceil(len(self._scenes) / self._columns)
        legend_in = 1.4 * _LINE_IN * (ceil(len(self._keys) / self._key_columns) + 1.5)
        self.height_in = self._title_in + self._rows * self._row_in + legend_in

    def draw(self, figure: SubFigure) -> None:
        pitch_in, size = self._side_in + _GAP_IN, np.array(figure.bbox.size) / figure.dpi
        figure.suptitle(self._title, y=1 - _GAP_IN / size[1], size=10)
        margin_in = (size[0] - self._columns * pitch_in + _GAP_IN) / 2
        for number, scene in enumerate(self._scenes):
            row, column = divmod(number, self._columns)
            bottom_in = size[1] - self._title_in - (row + 1) * self._row_in + self._below_in
            corner = np.array([margin_in + column * pitch_in, bottom_in]) / size
            axes = figure.add_axes((*corner, *(self._side_in / size)))
            _draw_scene(axes, scene, self._side_in)
            placed: dict[str, Any] = {"transform": axes.transAxes, "ha": "center"}
            axes.text(0.5, 1.01, self._titles[number], va="bottom", **placed)
            axes.text(0.5, -0.02, self._captions[number], va="top", size=6.5, **placed)
        self._draw_legend(figure, loc="lower center", ncols=self._key_columns)

    def draw_in(self, axes: Axes) -> None:
        """In the caller's axes. Several maps share them as insets."""
        rows = self._rows
        side_in = min(axes.bbox.width / self._columns, axes.bbox.height / rows) / axes.figure.dpi
        axes.set_axis_off()
        for number, scene in enumerate(self._scenes):
            row, column = divmod(number, self._columns)
            box = (column / self._columns, 1 - (row + 1) / rows, 0.95 / self._columns, 0.85 / rows)
            inner = axes.inset_axes(box) if len(self._scenes) > 1 else axes
            _draw_scene(inner, scene, side_in)
            inner.set_title(self._titles[number] or self._title, size=7)
        self._draw_legend(axes, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2)

    def _draw_legend(self, holder: Axes | SubFigure, **place: Any) -> None:
        shade = next((shown.shades[0] for shown in self._group.maps if shown.shades), None)
        words = [shade.title] if shade and shade.title != self._group.title else []
        if isinstance(shade, ByValue):
            words.append("From “{}” to “{}”".format(*shade.scale.ends))
        if self._keys:
            holder.legend(handles=self._keys, title=". ".join(words), fontsize=7, **place)


def _keys(maps: Sequence[Map]) -> list[Any]:
    """The legend's entries, for the first shade of the maps and for their layers."""
    shades = [shown.shades[0] for shown in maps if shown.shades]
    keys = list(shades[0].keys) if shades else []
    if any((shade.steps < 0).any() for shade in shades):
        keys.append(Key(shades[0].missing, NO_VALUE))
    return [
        *(Patch(facecolor=key.colour, alpha=_TILE_OPACITY, label=key.label) for key in keys),
        *(
            Line2D([], [], color=layer.colour or _BORDER, label=short(layer.label, 60))
            for layer in named_layers(maps)
        ),
    ]


def _draw_scene(axes: Axes, scene: Scene, side_in: float) -> None:
    """A square map, with its words and its ruler."""
    seen_m = _paint(axes, scene, np.array([side_in, side_in]))
    axes.set_aspect("equal")
    frame = Rectangle((0, 0), 1, 1, fill=False, color=GUIDE, linewidth=0.5, clip_on=False)
    axes.add_artist(frame).set_transform(axes.transAxes)
    placed: dict[str, Any] = {"transform": axes.transAxes, "ha": "center", "size": 7}
    halo = {"path_effects": [withStroke(linewidth=2, foreground="white")]}
    looks: dict[str, dict[str, Any]] = {
        "mark": {"weight": "bold", "bbox": {"boxstyle": "circle,pad=0.2", "facecolor": "white"}},
        "area": halo | {"color": _BORDER},
        "town": halo,
        "unnamed": halo,
    }
    for kind, text, left, top in _words(axes, scene, seen_m, np.array([side_in, side_in])):
        if kind != "town" or side_in > _WIDTH_IN / 3:
            axes.text(left / 100, 1 - top / 100, text, va="center", **placed, **looks[kind])
    length, percent = _ruler(seen_m)
    ends = np.array([0.03, 0.03 + percent / 100])
    axes.plot(ends, [0.03, 0.03], color=INK, linewidth=1, transform=axes.transAxes)
    placed["ha"] = "left"
    axes.text(0.03, 0.04, length, va="bottom", **placed, **looks["town"])


def _paint(axes: Axes, scene: Scene, size_in: Array) -> Array:
    """The tiles, the streets and the layers. Gives the width and height in view, in metres."""
    inches_per_m = (size_in / scene.span).min()
    seen_m: Array = size_in / inches_per_m
    low, high = scene.centre - seen_m / 2, scene.centre + seen_m / 2
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    axes.set_axis_off()
    for shade in scene.map.shades[:1]:
        colours = np.array([*shade.colours, NO_VALUE])[shade.steps]
        ground = _ground_of(scene)
        ground.set(facecolor=colours, alpha=_TILE_OPACITY, zorder=-3)
        axes.add_collection(ground, autolim=False)

    def draw(strokes: Strokes, is_chosen: Array | bool = True, **look: Any) -> None:
        axes.plot(*strokes.with_gaps(low, high, is_chosen).T, scalex=False, scaley=False, **look)

    streets, ink = scene.backdrop.streets, 0.4 if scene.map.has_faint_streets else 0.9
    width_pt = float(np.clip(700 * inches_per_m, 0.2, 0.7))  # far off, streets would be a blot
    is_main = streets.weight <= _LAST_MAIN_ROAD
    draw(streets, ~is_main, color=_STREET, linewidth=width_pt, alpha=ink, zorder=-2)
    draw(streets, is_main, color=_STREET, linewidth=2 * width_pt, alpha=ink, zorder=-2)
    for layer, strokes in scene.layers:
        colour = layer.colour or _BORDER
        if isinstance(layer, Areas) and layer.is_filled and len(strokes.xy):
            rings = map(Outline, np.split(strokes.xy, strokes.offsets[1:-1]))
            area = PathPatch(Outline.make_compound_path(*rings), color=colour, alpha=_AREA_OPACITY)
            axes.add_artist(area).set(linewidth=0, zorder=-1)
        width_px = layer.width_px if isinstance(layer, Lines) else 2
        draw(strokes, color=colour, linewidth=width_px / 2, label=layer.label, zorder=-1)
    if sum(np.size(line.get_xdata()) for line in axes.lines) > _MOST_VECTOR_POINTS:
        axes.set_rasterization_zorder(0)  # all under the words is one picture, to keep SVG small
    return seen_m


def _ground_of(scene: Scene) -> Collection:
    """A square for each tile, or the map's own shapes."""
    if (rings := scene.rings) is None:
        corners: Any = scene.boxes[:, _CORNERS]
        return PolyCollection(corners, linewidth=0, antialiased=False)
    by_tile: list[list[Outline]] = [[] for _ in scene.boxes]
    for tile, ring in zip(rings.name, np.split(rings.xy, rings.offsets[1:-1]), strict=True):
        by_tile[tile].append(Outline(ring))
    shapes = [PathPatch(Outline.make_compound_path(*parts)) for parts in by_tile]
    return PatchCollection(shapes, linewidth=0.3, edgecolor=_PAPER)


def _ruler(seen_m: Array) -> tuple[str, float]:
    length_m = round_ticks([0, seen_m[0]])[1]
    length = f"{length_m / 1000:g} km" if length_m >= 1000 else f"{length_m:g} m"
    return length, round(100 * length_m / seen_m[0], 2)


def _words(axes: Axes, scene: Scene, seen_m: Array, size_in: Array) -> list[Word]:
    """Marks and names, clear of each other and of the ruler. One that moved far gets a line."""
    size = size_in * _PX_PER_IN
    placed: list[Word] = []
    room = Room(size)
    room.take([0, size[1]], [size[0] * _ruler(seen_m)[1] / 100 + 20, 32])
    boxes = scene.backdrop.box_m([place.outline for place in scene.map.places])
    marks = enumerate(((boxes[:, :2] + boxes[:, 2:]) / 2).tolist(), 1)

    def in_view(named: Iterable[Any]) -> list[tuple[str, Array]]:
        spots = ((text, 0.5 + (xy - scene.centre) * [1, -1] / seen_m) for text, *xy in named)
        return [(str(text), at * size) for text, at in spots if (np.abs(at - 0.5) < 0.5).all()]

    def write(kind: str, text: str, spot: Array) -> bool:
        half = np.full(2, _MARK_PX / 2) if kind == "mark" else _size_px(text) / 2
        centre = room.place(spot, half, _GAPS_PX.get(kind, []))
        if centre is None and kind != "mark":
            return False
        centre = spot if centre is None else centre
        if kind != "town" and np.hypot(*((start := nearest_on(centre, half, spot)) - spot)) > 2:
            line = (np.array([start, spot]) / size * [1, -1] + [0, 1]).T
            look: dict[str, Any] = {
                "color": INK,
                "linewidth": 0.5,
                "markersize": 2,
                "markevery": [1],
            }
            axes.plot(*line, "o-", transform=axes.transAxes, scalex=False, scaley=False, **look)
        left, top = (100 * centre / size).round(1).tolist()
        placed.append((kind, text, left, top))
        return True

    names = [(short(text), spot) for text, spot in in_view(name[:3] for name in scene.names)]
    covered = np.cumsum([_size_px(text).prod() for text, _ in names]) / size.prod()
    count = max((covered <= _SOME_NAMES).sum(), 1) if (covered > _ALL_NAMES).any() else len(names)
    if count < len(names):
        write("unnamed", f"{count} of {len(names)} are named", size)
    for text, spot in in_view((number, *spot) for number, spot in marks):
        write("mark", text, spot)
    for text, spot in names[:count]:
        write("area", text, spot)
    wanted = 1 + size.prod() // _PX_PER_TOWN - len(names)  # many districts leave no room for any
    for text, spot in in_view(scene.backdrop.towns):
        wanted -= wanted > 0 and write("town", text, spot)
    return placed


def _size_px(text: str) -> Array:
    return np.array([width_in(text, _WORDS_PT) * _PX_PER_IN + 6, _LINE_PX])
