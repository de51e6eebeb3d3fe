"""Tiles become numbers. Nothing here learns from a study."""
