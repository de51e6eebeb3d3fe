"""Fit on labelled tiles and score unseen ones. Nothing here knows of cities or files."""
