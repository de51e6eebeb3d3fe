"""Build, measure and cache a `City`."""
