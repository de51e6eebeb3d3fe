"""A user's own model, with no more than the documented interface."""

import numpy as np


class NearestMean:
    name = "nearest mean"

    def encode(self, tiles):
        dead_ends = np.bincount(tiles.junction_tile, tiles.street_count == 1)
        return np.column_stack([np.diff(tiles.junction_offsets), dead_ends])

    def fit(self, features, labels, seed):
        self.means = np.array([features[labels == label].mean(axis=0) for label in (0, 1)])
        return self

    def score(self, features):
        return -np.linalg.norm(features[:, None] - self.means, axis=2)
