"""Blocks, jobs, rates and their intervals."""
