"""One colour to each street pattern, for the figures and the page."""

# Okabe and Ito's, which colour-blind readers can tell apart. Grids are blue, and dead ends warm.
PATTERN_COLOURS = {
    "gridiron": "#0072b2",
    "staggered grid": "#56b4e9",
    "patchwork": "#009e73",
    "web": "#f0e442",
    "curvilinear": "#cc79a7",
    "comb": "#e69f00",
    "branching": "#d55e00",
    "fringe": "#dddddd",
}
