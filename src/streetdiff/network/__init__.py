"""The street network in flat arrays: simplify it, clean it, measure it."""
