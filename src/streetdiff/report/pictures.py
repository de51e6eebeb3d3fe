"""Matplotlib's figures on the page. They are put in last, so that both can be drawn at once."""

import base64
import math
import re
from collections.abc import Mapping
from pathlib import Path

from streetdiff.report.renderer import PICTURE, macro

_LEAST_SCREEN_PT, _LEAST_PAPER_PT, _PAPER_WIDTH_PT = 8.25, 7, 505  # 8.25 pt is 11 px


def with_pictures(page: str, captions: Mapping[str, str], folder: Path) -> str:
    """Each is so large that its smallest text can be read. One too wide for A4 is not printed."""

    def picture(match: re.Match[str]) -> str:
        svg = (folder / f"{match[1]}.svg").read_bytes()
        width_pt = float(re.findall(rb'<svg [^>]*?width="([\d.]+)pt', svg)[0])
        sizes = re.findall(rb"font(?:-size)?: (?:\w+ )*?([\d.]+)px", svg)
        smallest_pt = min(map(float, sizes), default=_LEAST_SCREEN_PT)
        screen_pt, paper_pt = (
            math.ceil(width_pt * max(least / smallest_pt, floor))
            for least, floor in ((_LEAST_SCREEN_PT, 1), (_LEAST_PAPER_PT, 0.95))
        )
        shown = {
            "name": match[1],
            "caption": captions[match[1]],
            "source": f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}",
            "screen_pt": screen_pt,
            "paper_pt": paper_pt if paper_pt <= _PAPER_WIDTH_PT else None,
        }
        return str(macro("charts", "picture", shown))

    return re.sub(PICTURE.format(r"([\w-]+)"), picture, page)
