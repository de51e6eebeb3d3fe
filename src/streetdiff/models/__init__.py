"""Fit on labelled tiles and score unseen ones. Nothing here knows of cities or files."""

# Each built-in model, and the module here whose `make(name, settings)` gives it.
MODULE_OF = {
    "morphology": "morphology",
    "pretrained": "pretrained",
    **dict.fromkeys(("edgecnn", "gin", "graphsage", "film", "gat", "gcn"), "neural"),
    **dict.fromkeys(("wl", "sp", "rw"), "kernels"),
}
