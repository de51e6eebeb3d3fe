"""Figures and the page, from a result alone."""
