"""Folds, jobs, rates and intervals, explanations, and the saved result."""
