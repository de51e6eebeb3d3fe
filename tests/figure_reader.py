"""What a Matplotlib figure draws, read back from its artists."""

import numpy as np
from matplotlib.collections import LineCollection, PathCollection, PolyCollection
from matplotlib.colors import to_hex


def dots_of(figure):
    """The x and y of every dot."""
    parts = [np.zeros((0, 2))]
    for axes in figure.axes:
        parts += [line.get_xydata() for line in axes.lines if line.get_marker() == "o"]
        parts += [one.get_offsets() for one in axes.collections if isinstance(one, PathCollection)]
    return np.concatenate(parts)


def ranges_of(axes):
    """Each row's label, with its dot and the two ends of its line."""
    (lines,) = (one for one in axes.collections if isinstance(one, LineCollection))
    (dots,) = (one for one in axes.collections if isinstance(one, PathCollection))
    rows = zip(axes.get_yticklabels(), dots.get_offsets(), lines.get_segments(), strict=True)
    return {label.get_text(): [dot[0], *ends[:, 0]] for label, dot, ends in rows}


def tile_keys(axes):
    """For each tile of a map, the words that its figure's legend gives for its colour."""
    (legend,) = axes.figure.legends
    words = {
        to_hex(handle.get_facecolor()): text.get_text()
        for handle, text in zip(legend.legend_handles, legend.get_texts(), strict=True)
        if hasattr(handle, "get_facecolor")
    }
    (tiles,) = (one for one in axes.collections if isinstance(one, PolyCollection))
    return [words[to_hex(colour)] for colour in tiles.get_facecolors()]


def holds(key, value):
    """Whether a legend's words, such as "0.2 to 0.6", "Under 1" or "From 2", cover a value."""
    words = key.replace("Under", "-inf to").split()
    low, high = (words[1], "inf") if words[0] == "From" else (words[0], words[2])
    return float(low) <= value <= float(high)


def drawn_m(axes, label):
    """The length of a map's layer of lines."""
    (line,) = (one for one in axes.lines if one.get_label() == label)
    return np.nansum(np.hypot(*np.diff(line.get_xydata(), axis=0).T))


def texts_of(axes):
    return [text.get_text() for text in axes.texts]
