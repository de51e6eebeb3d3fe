"""Name street patterns, from measures of the streets' true shapes."""
