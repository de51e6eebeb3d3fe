"""Write a report's figures as PNG and SVG."""

from collections.abc import Sequence
from pathlib import Path

from streetdiff.progress import Progress
from streetdiff.report import figures
from streetdiff.report.figures.style import render
from streetdiff.report.parts.exhibits import Exhibit
from streetdiff.results.result import Result


def write_figures(
    result: Result, exhibits: Sequence[Exhibit], folder: Path, progress: Progress
) -> dict[str, bytes]:
    """Gives the SVG of each, by its name."""
    folder.mkdir()
    drawn = {}
    for exhibit in progress.track(exhibits, len(exhibits), "Drawing"):
        figure = getattr(figures, exhibit.figure)(result, **exhibit.arguments)
        (folder / f"{exhibit.name}.png").write_bytes(render(figure, "png"))
        drawn[exhibit.name] = render(figure, "svg")
        (folder / f"{exhibit.name}.svg").write_bytes(drawn[exhibit.name])
    return drawn
