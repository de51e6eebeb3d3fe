"""Cut a network into tiles, and group tiles into spatial blocks."""
