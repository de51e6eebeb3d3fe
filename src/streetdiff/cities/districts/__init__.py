"""Divide a city into districts: a user's polygons, or sectors round a centre."""
