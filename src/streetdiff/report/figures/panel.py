"""Where a figure of one panel is drawn: on a new figure, or in the caller's axes."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.image import BboxImage
from matplotlib.transforms import Bbox, TransformedBbox

from streetdiff.errors import InputError

Box = tuple[float, float, float, float]  # left, bottom, width and height, as shares of a figure


class Panel:
    """`size_in` and `box` shape a new figure. Without a box, Matplotlib lays it out."""

    def __init__(
        self, ax: Axes | None, size_in: tuple[float, float], box: Box | None = None
    ) -> None:
        self.is_given = ax is not None
        if ax is None:
            figure = Figure(size_in, layout=None if box else "constrained")
            ax = figure.add_axes(box) if box else figure.add_subplot()
        elif not isinstance(ax, Axes):
            raise InputError(
                f"ax must be one matplotlib Axes, and got a {type(ax).__name__}. "
                "Of the array that plt.subplots returns, pass one element."
            )
        else:
            # These were made outside our style, and a label such as $x$ must stay text.
            for text in (ax.xaxis.label, *ax.get_xticklabels(), *ax.get_yticklabels()):
                text.set_parse_math(False)
            for tick in ax.yaxis.get_major_ticks():
                tick.label2.set_parse_math(False)
        self.axes = ax
        self.figure: Figure = ax.figure.figure  # the whole figure, also from a subfigure

    def legend(self, **style: Any) -> None:
        """On a new figure as `style` says, or else inside the given axes, clear of other panels."""
        if self.is_given:
            self.axes.legend()
        else:
            self.figure.legend(**style)


def draw_key(figure: Figure, shaded: ScalarMappable, box: Box, title: str, steps: int) -> None:
    """A colour bar as one image and plain text. Matplotlib's own costs more than a small figure."""
    left, bottom, width, _ = box
    place = TransformedBbox(Bbox.from_bounds(*box), figure.transFigure)
    bar = BboxImage(place, cmap=shaded.cmap, interpolation="nearest")
    bar.set_data(np.linspace(0, 1, 128)[None])
    figure.add_artist(bar)
    values = np.linspace(*shaded.get_clim(), steps + 1)
    line = 0.17 / figure.get_figheight()
    for step, value in enumerate(values):
        figure.text(left + width * step / steps, bottom - 0.8 * line, f"{value:z.2f}", ha="center")
    figure.text(left + width / 2, bottom - 1.8 * line, title, ha="center")
