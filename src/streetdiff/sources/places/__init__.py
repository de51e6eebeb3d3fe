"""Towns, regions and countries by name. `sources.gazetteer` is the way in."""
