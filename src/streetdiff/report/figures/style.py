"""What all figures share: type, colours that colour-blind readers can tell apart, and saving."""

import unicodedata
import warnings
import zlib
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache, wraps
from pathlib import Path
from typing import Any, ParamSpec

import matplotlib
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

P = ParamSpec("P")

BLUE, ORANGE, INK, GREY = "#0072b2", "#d55e00", "#222222", "#c8c8c8"
# Okabe and Ito's palette, with markers for print in grey.
COLOURS = (BLUE, ORANGE, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", INK)
MARKERS = "os^DvPX"
RATE_COLOURS = matplotlib.colormaps["YlGnBu"]
VERDICT_COLOURS = LinearSegmentedColormap.from_list("verdict", ["#e8843c", "#e6dfb8", "#4d9fd1"])
_OTHER_SCRIPTS = (
    *("Noto Sans CJK JP", "Hiragino Sans", "PingFang SC", "Yu Gothic", "Microsoft YaHei"),
    *("Malgun Gothic", "Noto Sans Thai", "Noto Sans Devanagari", "Nirmala UI", "Arial Unicode MS"),
)
_DPI, _SVG_RASTER_DPI = 300, 200
_LONGEST_LABEL = 28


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


def short(label: str, most: int = _LONGEST_LABEL) -> str:
    return label if len(label) <= most else f"{label[: most // 2]}…{label[-(most // 2 - 1) :]}"


def short_apart(labels: Iterable[str], most: int = _LONGEST_LABEL) -> list[str]:
    """As `short`, but labels that it would make equal stay whole."""
    pairs = [(label, short(label, most)) for label in labels]
    counts = Counter(shortened for _, shortened in pairs)
    return [shortened if counts[shortened] == 1 else label for label, shortened in pairs]


def width_in(label: str, points: float = 8) -> float:
    """About how wide a label is set, in inches."""
    letters = sum(
        1.7 if unicodedata.east_asian_width(c) in "WF" else 1.2 if c.isupper() else 1 for c in label
    )
    return letters * points * 0.59 / 72
