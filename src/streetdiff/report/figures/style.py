"""What all figures share: type, colours that colour-blind readers can tell apart, and saving."""

import io
import unicodedata
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, wraps
from typing import Any, ParamSpec

import matplotlib
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from streetdiff.progress import log

P = ParamSpec("P")

BLUE, ORANGE, INK, GREY = "#0072b2", "#d55e00", "#222222", "#c8c8c8"
# Okabe and Ito's palette, with markers for print in grey.
COLOURS = (BLUE, ORANGE, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", INK)
MARKERS = "os^DvPX"
RATE_COLOURS = matplotlib.colormaps["YlGnBu"]
VERDICT_COLOURS = LinearSegmentedColormap.from_list("verdict", ["#e8843c", "#f7f7f7", "#4d9fd1"])
_OTHER_SCRIPTS = (
    *("Noto Sans CJK JP", "Hiragino Sans", "PingFang SC", "Yu Gothic", "Microsoft YaHei"),
    *("Malgun Gothic", "Noto Sans Thai", "Noto Sans Devanagari", "Nirmala UI", "Arial Unicode MS"),
)
_DPI = 300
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


@contextmanager
def _noting_missing_letters() -> Iterator[None]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield
    if any("missing from font" in str(warning.message) for warning in caught):
        _note_missing_letters()


@cache
def _note_missing_letters() -> None:
    log.warning("No installed font has some letters of the labels, so PNG figures lack them.")


def render(figure: Figure, file_format: str, dpi: int = _DPI) -> bytes:
    content = io.BytesIO()
    quick = (
        {"pil_kwargs": {"compress_level": 3}}
        if file_format == "png"
        else {"metadata": {"Date": None}}
    )
    with matplotlib.rc_context(_settings()), _noting_missing_letters():
        figure.savefig(content, format=file_format, dpi=dpi, **quick)
    figure.set_layout_engine(None)  # laid out once is enough for the next format
    return content.getvalue()


def short(label: str, most: int = _LONGEST_LABEL) -> str:
    return label if len(label) <= most else f"{label[: most // 2]}…{label[-(most // 2 - 1) :]}"


def width_in(label: str, points: float = 8) -> float:
    """About how wide a label is set, in inches."""
    letters = sum(
        1.7 if unicodedata.east_asian_width(c) in "WF" else 1.2 if c.isupper() else 1 for c in label
    )
    return letters * points * 0.59 / 72
