"""A tile that has no streets to draw."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from streetdiff.report.colours import PATTERN_COLOURS, ink_on
from streetdiff.report.places import figures_of


def draw_figures(axes: Axes, tile: pd.DataFrame, centre: Sequence[float], side: float) -> None:
    """One row of tiles as a square in its pattern's colour, with its figures written on it."""
    (x, y), pattern = centre, tile["pattern"].iloc[0]
    colour = PATTERN_COLOURS[pattern]
    axes.add_patch(Rectangle((x - side / 2, y - side / 2), side, side, color=colour, linewidth=0))
    words = "\n".join([pattern, *figures_of(tile)])
    axes.text(x, y, words, ha="center", va="center", size=6.5, color=ink_on(colour))
