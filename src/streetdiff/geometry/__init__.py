"""Points and paths on the globe."""
