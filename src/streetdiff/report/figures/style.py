"""What all figures share: their style, their panels and the names of their points."""

import unicodedata
import warnings
import zlib
from collections.abc import Callable, Sequence
from functools import cache, wraps
from pathlib import Path
from typing import Any, ParamSpec

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.image import BboxImage
from matplotlib.transforms import Bbox, TransformedBbox

from streetdiff.arrays import Array
from streetdiff.errors import InputError
from streetdiff.report.figures.labels import Room, nearest_on
from streetdiff.report.wording import short_apart

P = ParamSpec("P")

INK, GUIDE = "#222222", "#c8c8c8"
MARKERS = "os^DvPX"  # one for each colour of a series, for print in grey
RATE_COLOURS = matplotlib.colormaps["YlGnBu"]
_OTHER_SCRIPTS = (
    *("Noto Sans CJK JP", "Hiragino Sans", "PingFang SC", "Yu Gothic", "Microsoft YaHei"),
    *("Malgun Gothic", "Noto Sans Thai", "Noto Sans Devanagari", "Nirmala UI", "Arial Unicode MS"),
)
_DPI, _SVG_RASTER_DPI = 300, 200

Box = tuple[float, float, float, float]  # left, bottom, width and height, as shares of a figure

_POINTS = 7
_GAPS_IN = (0.05, 0.14, 0.26, 0.4, 0.56, 0.75)


@cache
def _settings() -> dict[Any, Any]:
    installed = {font.name for font in fontManager.ttflist}
    return {
        "font.family": [
            "DejaVu Sans",
            *(name for name in _OTHER_SCRIPTS if name in installed),
            "sans-serif",
        ],
        "font.size": 8,
        "axes.titlesize": 9,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
        "text.hinting": "no_hinting",  # it does nothing for print, and costs time
        "text.parse_math": False,  # a label such as $x$ stays text
        "text.usetex": False,
        "svg.fonttype": "none",
        "svg.hashsalt": "streetdiff",
    }


def styled(draw: Callable[P, Figure]) -> Callable[P, Figure]:
    @wraps(draw)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> Figure:
        with matplotlib.rc_context(_settings()):
            return draw(*args, **kwargs)

    return wrapper


def save(figure: Figure, stem: Path) -> bool:
    """As PNG and as SVG. Gives whether the fonts lack some of its letters."""
    with matplotlib.rc_context(_settings()), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        if layout := figure.get_layout_engine():
            layout.execute(figure)  # or each format would be drawn twice
            figure.set_layout_engine(None)
        figure.savefig(f"{stem}.png", dpi=_DPI, pil_kwargs={"compress_type": zlib.Z_RLE})
        figure.savefig(f"{stem}.svg", dpi=_SVG_RASTER_DPI, metadata={"Date": None})
    return any("missing from font" in str(warning.message) for warning in caught)


def width_in(label: str, points: float = 8) -> float:
    """About how wide a label is set, in inches."""
    letters = sum(
        1.7 if unicodedata.east_asian_width(c) in "WF" else 1.2 if c.isupper() else 1 for c in label
    )
    return letters * points * 0.59 / 72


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


def name_points(axes: Axes, points: Array, labels: Sequence[str]) -> None:
    """The axes must have their final place and limits. A name that fits nowhere is left out."""
    dpi, corner = axes.figure.dpi, axes.bbox.get_points()[0]
    spots = (axes.transData.transform(points) - corner) / dpi
    room = Room(np.array(axes.bbox.size) / dpi)
    room.take(spots, 0.035)
    for spot, label in zip(spots, short_apart(labels), strict=False):
        half = np.array([width_in(label, _POINTS) + 0.03, 1.3 * _POINTS / 72]) / 2
        if (centre := room.place(spot, half, _GAPS_IN)) is None:
            continue
        inches = np.array([centre, spot, nearest_on(centre, half, spot)])
        (x, y), *line = axes.transData.inverted().transform(inches * dpi + corner)
        axes.text(x, y, label, size=_POINTS, ha="center", va="center")
        if np.hypot(*(inches[2] - spot)) > 1.5 * _GAPS_IN[0]:
            axes.plot(
                *np.transpose(line),
                color="0.5",
                linewidth=0.4,
                zorder=1,
                scalex=False,
                scaley=False,
            )
