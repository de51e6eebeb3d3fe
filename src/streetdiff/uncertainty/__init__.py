"""Rates and distances with their errors, and the tests that follow from those."""
