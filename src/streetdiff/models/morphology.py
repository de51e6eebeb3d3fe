"""The default model: kernel ridge regression on the description of each window.

Classes are weighted, the kernel is exp(-distance²), and the ridge is 0.6. Each block is held out in
turn, in closed form, so there are no folds and no seed.

The threshold lies midway between the two classes' mean leave-one-out scores, so that a small town
is not outvoted. Those come from the same fit without the block, so the threshold never sees its
labels. The solve is exact up to 7,000 windows of one grid, and of rank 3,500 beyond (Nyström, with
the exact diagonal). `paper`, `--test-share` and learning curves use folds.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from streetdiff.arrays import Array
from streetdiff.descriptions.description import SHAPE, Description, mean_of_windows
from streetdiff.errors import FitError
from streetdiff.models import ridge
from streetdiff.models.features import Encoder
from streetdiff.models.interface import Traits, class_weights, two_scores
from streetdiff.settings import Settings
from streetdiff.tiles.container import Tiles

_DECIMALS = 3  # of a margin: what is left of identical cities is rounding noise


@dataclass(frozen=True)
class Morphology:
    """Its features are (tiles, grids, columns), with NaN for a window that is not used.

    Each position of the grid has a fit of its own, so that no window is trained on one that
    covers much of the same ground.
    """

    name: ClassVar[str] = "morphology"
    balanced: bool = True
    on_windows: bool = True  # the paper's protocol keeps its tiles
    most_exact: int = 7000  # windows of one grid; up to here a good approximation costs as much
    rank: int = 3500
    description: Description = SHAPE

    @property
    def traits(self) -> Traits:
        return Traits(
            Encoder(self.description.key, self.description.of_tiles),
            is_cached=True,
            on_windows=self.on_windows,
            closed_form=self.on_windows,
            tiles_per_second=25_000,
        )

    def encode(self, tiles: Tiles) -> Array:
        return self.description.of_tiles(tiles)

    def fit(self, features: Array, labels: Array, seed: int) -> "_Fits":
        fits: list[ridge.Fit | None] = []
        for points, used in _by_grid(features, self.description):
            if len(np.unique(labels[used])) < 2:
                fits.append(None)
            else:
                fits.append(ridge.fit(points, *self._targets(labels[used]), self._rank(len(used))))
        return _Fits(fits, self.balanced, self.description)

    def held_out(
        self, features: Array, labels: Array, blocks: Array, beside: Array | None = None
    ) -> Array:
        """As `ClosedForm` asks: each window's margin from a fit without its block."""
        margins = np.full(features.shape[:2], np.nan, np.float32)
        for grid, (points, used) in enumerate(_by_grid(features, self.description)):
            if min(len(np.unique(blocks[used][labels[used] == label])) for label in (0, 1)) > 1:
                targets, rank = self._targets(labels[used]), self._rank(len(used))
                near = None if beside is None else beside[:, used]
                score, threshold = ridge.held_out(points, *targets, blocks[used], rank, near)
                margins[used, grid] = score - threshold * self.balanced
        if np.isnan(margins).all():
            raise FitError("a city has no training tiles outside the held-out ground")
        return margins.round(_DECIMALS)

    def _targets(self, labels: Array) -> tuple[Array, Array]:
        weight = class_weights(labels, self.balanced).astype(np.float32)
        return (2 * labels - 1).astype(np.float32), weight

    def _rank(self, windows: int) -> int | None:
        return None if windows <= self.most_exact else self.rank


def make(name: str, settings: Settings) -> Morphology:
    """The default model."""
    return Morphology(settings.evaluation.balanced, settings.evaluation.split == "blocks")


def _by_grid(features: Array, description: Description) -> list[tuple[Array, Array]]:
    """For each grid, the points of the windows that are used, and their tiles."""
    windows = features if features.ndim == 3 else features[:, None]
    used = [np.flatnonzero(~np.isnan(first_column)) for first_column in windows[:, :, 0].T]
    return [(description.rate_points(windows[rows, grid]), rows) for grid, rows in enumerate(used)]


@dataclass(frozen=True)
class _Fits:
    fits: list[ridge.Fit | None]  # None for a grid on which a city has no window
    balanced: bool
    description: Description

    def window_margins(self, features: Array) -> Array:
        margins = np.full((len(features), len(self.fits)), np.nan, np.float32)
        for grid, (fit, (points, used)) in enumerate(
            zip(self.fits, _by_grid(features, self.description), strict=True)
        ):
            if fit is not None:
                margins[used, grid] = fit.predict(points) - fit.threshold * self.balanced
        return margins.round(_DECIMALS)

    def score(self, features: Array) -> Array:
        return two_scores(mean_of_windows(self.window_margins(features)))
