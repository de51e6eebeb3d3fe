"""Where a figure of one panel is drawn: on a new figure, or in the caller's axes."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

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
