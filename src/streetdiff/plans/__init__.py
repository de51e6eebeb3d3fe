"""Join a proposed layout to a city, and set it against the places that are there."""
