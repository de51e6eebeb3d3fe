"""Atlases: many described cities in one file. `reader.py` opens one, and `writer.py` makes one."""
