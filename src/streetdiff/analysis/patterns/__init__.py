"""Each city's mix of street patterns, examples of them, and how two mixes differ."""
