"""Maps: streets, tiles in colour, further layers, and a list of places. All is in degrees."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from streetdiff.arrays import Array
from streetdiff.report.colours import Key, Scale


@dataclass(frozen=True, eq=False)
class ByValue:
    """Tiles coloured by a number each. `missing` says what NaN means."""

    title: str
    values: ArrayLike
    scale: Scale
    missing: str = "Not measured"

    @property
    def colours(self) -> list[str]:
        return self.scale.colours

    @property
    def keys(self) -> list[Key]:
        """A legend's entry for each step."""
        return list(map(Key, self.scale.step_labels, self.colours))

    @property
    def steps(self) -> Array:
        """Each tile's position in `colours`, or -1."""
        return self.scale.steps_of(self.values)

    @property
    def texts(self) -> list[str]:
        values = np.asarray(self.values, float).tolist()
        return [self.missing if np.isnan(one) else self.scale.form.format(one) for one in values]


@dataclass(frozen=True, eq=False)
class ByCategory:
    """Tiles coloured by the label of a key each. `missing` says what any other value means."""

    title: str
    values: ArrayLike
    keys: Sequence[Key]
    missing: str = "Not measured"

    @property
    def colours(self) -> list[str]:
        return [key.colour for key in self.keys]

    @property
    def steps(self) -> Array:
        labels = pd.Index([key.label for key in self.keys], object)
        return np.asarray(labels.get_indexer(np.asarray(self.values, object)))

    @property
    def texts(self) -> list[str]:
        labels = [*(key.label for key in self.keys), self.missing]
        return [labels[step] for step in self.steps.tolist()]


@dataclass(frozen=True, eq=False)
class Lines:
    """Lines over the streets. `shapes` are Shapely's or WKB, of one part or several."""

    label: str
    shapes: ArrayLike
    colour: str
    width_px: float = 2.5
    is_dashed: bool = False
    names: Sequence[str] | None = None  # written along them on a near view, one for each shape


@dataclass(frozen=True, eq=False)
class Areas:
    """Polygons, as outlines or lightly filled. Without a colour they are drawn as borders."""

    label: str
    shapes: ArrayLike
    colour: str | None = None
    is_filled: bool = False
    names: Sequence[str] | None = None  # one for each shape. Where room is short, the first win


@dataclass(frozen=True)
class Mark:
    """An entry of a map's numbered list, with a small picture, and a mark on the map."""

    title: str
    outline: Sequence[float]  # west, south, east and north; that of a tile chooses the tile
    text: str = ""


@dataclass(frozen=True, eq=False)
class Map:
    """A map that pans and zooms, on which a tile can be chosen.

    Attributes:
        title: Says what it shows or, beside other maps, of where.
        cities: Labels of the result. Their whole networks are drawn, and by default their tiles.
        shades: Ways to colour the tiles. The reader chooses among several, and the first is shown.
        tiles: In place of the cities' own, a table with `west`, `south`, `east` and `north`. A row
            whose `tile` is one of the cities' shows that tile's figures, unless the table has them.
            Empty for no tiles.
        shapes: A polygon for each of `tiles`, which is drawn and chosen in place of its square.
        figures: More lines for a chosen tile's card: a title, and a text for each of `tiles`.
        lines: Drawn over the streets, in this order.
        areas: Drawn over the tiles.
        places: The list beside the map.
        places_title: Its heading.
        view: West, south, east and north of what is seen at first. By default all the tiles.
        streets: In place of the cities', a table with `geometry` and, if known, `highway`.
        has_faint_streets: So that `lines` stand out.
        names_streets: Whether a tile's card names some of its streets.
        caption: How to read it.
        link: The address of the place on a map of the web, which follows the caption.
    """

    title: str
    cities: Sequence[str] = ()
    shades: Sequence[ByValue | ByCategory] = ()
    tiles: pd.DataFrame | None = None
    lines: Sequence[Lines] = ()
    areas: Sequence[Areas] = ()
    places: Sequence[Mark] = ()
    places_title: str = ""
    view: Sequence[float] | None = None
    streets: pd.DataFrame | None = None
    has_faint_streets: bool = False
    caption: str = ""
    figures: Mapping[str, Sequence[str]] = field(default_factory=dict)
    link: str = ""
    names_streets: bool = True
    shapes: ArrayLike | None = None

    @property
    def layers(self) -> list[Areas | Lines]:
        """From the lowest to the highest."""
        return [*self.areas, *self.lines]


@dataclass(frozen=True)
class SideBySide:
    """Maps under one title and one legend, so those with shades must have the same scales."""

    title: str
    maps: Sequence[Map]
    caption: str = ""
    has_one_scale: bool = True
    columns: int = 2  # at most; with more, a phone still has two
    moves_together: bool = False  # for maps of the same ground


def named_layers(maps: Sequence[Map]) -> list[Areas | Lines]:
    """The layers that a legend of these maps lists, each once."""
    layers = {layer.label: layer for one in maps for layer in one.layers}
    return [layer for layer in layers.values() if layer.label]
