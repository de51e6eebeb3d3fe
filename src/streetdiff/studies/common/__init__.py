"""Gather and check a study's cities, models and options."""
