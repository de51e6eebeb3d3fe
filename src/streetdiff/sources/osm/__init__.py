"""OpenStreetMap's ways and nodes, from files and from Overpass."""
