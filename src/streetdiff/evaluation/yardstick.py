"""A city's yardstick: the mean of its east-west and north-south rates."""

from collections.abc import Sequence

import numpy as np

from streetdiff.arrays import Array, group_mean
from streetdiff.evaluation.pairs import Pair, PairScores, Trial
from streetdiff.evaluation.rates import rate_of
from streetdiff.evaluation.sides import Side
from streetdiff.geometry.earth import unwrap
from streetdiff.models.interface import Model
from streetdiff.models.morphology import Morphology
from streetdiff.models.traits import traits_of
from streetdiff.settings import Evaluation
from streetdiff.tiles.blocks import LEAST_TILES
from streetdiff.tiles.grid import centres_of


def yardstick_model(models: Sequence[Model], evaluation: Evaluation) -> Model:
    """The first model. A slow one would triple the run, so `morphology` stands in for it."""
    return Morphology(evaluation.balanced) if traits_of(models[0]).is_slow else models[0]


def halves_of(outlines: Array, axis: int) -> list[Array]:
    """Split at the median tile: west and east for axis 0, south and north for 1."""
    centres = unwrap(centres_of(outlines), outlines[0, 0])
    order = np.lexsort((centres[:, 1 - axis], centres[:, axis]))
    return [np.sort(half) for half in np.array_split(order, 2)]


def halves_trial(
    model: Model, evaluation: Evaluation, sides: Sequence[Side]
) -> tuple[Trial, Array]:
    """Two pairs for each side that is large enough, and the side that each pair comes from."""
    large = [number for number, side in enumerate(sides) if len(side.tiles) >= 2 * LEAST_TILES]
    halves = [
        sides[number].take(rows)
        for number in large
        for axis in (0, 1)
        for rows in halves_of(sides[number].outlines, axis)
    ]
    pairs = [(at, at + 1) for at in range(0, len(halves), 2)]
    return Trial(model, evaluation, halves, pairs), np.repeat(large, 2).astype(np.int64)


def yardsticks(
    scores: dict[Pair, PairScores], owners: Array, evaluation: Evaluation, size: int
) -> Array:
    rates = np.array(
        [rate_of(of_halves, evaluation)["rate"] for of_halves in scores.values()], float
    )
    return group_mean(owners, rates, size)
