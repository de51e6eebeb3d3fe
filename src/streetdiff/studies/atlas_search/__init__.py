"""The steps of `similar` that only a search of the atlas has."""
