"""Name the points of a chart without one name covering another."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from streetdiff.arrays import Array
from streetdiff.report.figures.style import short_apart, width_in

_POINTS = 7
_GAPS_IN = (0.05, 0.14, 0.26, 0.4, 0.56, 0.75)
_DIRECTIONS = np.exp(1j * np.radians([0, 180, 90, 270, 45, 135, 315, 225, 20, 160, 340, 200]))


def name_points(axes: Axes, points: Array, labels: Sequence[str]) -> None:
    """The axes must have their final place and limits. A name that fits nowhere is left out."""
    dpi = axes.figure.dpi
    spots = axes.transData.transform(points) / dpi
    low, high = axes.bbox.get_points() / dpi
    centres, halves = spots.copy(), np.full(spots.shape, 0.035)
    for point, spot, label in zip(points, spots, short_apart(labels), strict=False):
        half = np.array([width_in(label, _POINTS) + 0.03, 1.3 * _POINTS / 72]) / 2
        for gap, direction in ((gap, way) for gap in _GAPS_IN for way in _DIRECTIONS):
            way = np.array([direction.real, direction.imag])
            centre = spot + way * gap + np.sign(way.round(3)) * half
            is_inside = (centre - half >= low).all() and (centre + half <= high).all()
            if is_inside and (np.abs(centres - centre) >= halves + half).any(axis=1).all():
                centres, halves = np.vstack([centres, centre]), np.vstack([halves, half])
                to_data = axes.transData.inverted().transform
                x, y = to_data(centre * dpi)
                axes.text(x, y, label, size=_POINTS, ha="center", va="center")
                if gap > _GAPS_IN[0]:
                    line = np.array([point, to_data((spot + way * gap) * dpi)])
                    axes.plot(
                        *line.T, color="0.5", linewidth=0.4, zorder=1, scalex=False, scaley=False
                    )
                break
