"""The pages of the kinds that are too long for one module of `kinds`, and their words."""
