"""Blocks, folds and jobs: from sides and a model to held-out verdicts."""
