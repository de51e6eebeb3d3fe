"""Towns, regions and countries by name. `gazetteer` is the way in."""
