"""Train a stack, and score tiles with it."""

import copy
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from streetdiff.arrays import Array
from streetdiff.errors import FitError
from streetdiff.models.gnn.batches import Batch, Packed
from streetdiff.models.gnn.hardware import choose_device, explaining_full_gpu
from streetdiff.models.gnn.stack import Stack, condition
from streetdiff.models.interface import class_weights
from streetdiff.settings import Learning
from streetdiff.tiles.container import Tiles

_ATTEMPTS = 3
_CONSTANT = 1e-5  # scores that vary less than this between tiles
_PLAIN_RATE, _PEAK_RATE = 0.001, 0.002
_SCORING_BATCH = 16
_GLOBAL_STATE = threading.Lock()


@contextmanager
def _reproducible(seed: int, device: torch.device) -> Iterator[None]:
    """One thread and a seed of our own, with the caller's settings restored afterwards."""
    gpus = [device] if device.type == "cuda" else []
    with _GLOBAL_STATE, torch.random.fork_rng(devices=gpus):
        threads, strict = torch.get_num_threads(), torch.are_deterministic_algorithms_enabled()
        torch.set_num_threads(1)
        torch.manual_seed(seed)
        if gpus:
            torch.use_deterministic_algorithms(True, warn_only=True)
        try:
            yield
        finally:
            torch.set_num_threads(threads)
            if gpus:
                torch.use_deterministic_algorithms(strict)


@dataclass(frozen=True)
class Trained:
    stack: Stack
    epochs: list[dict[str, Any]]  # the weights after each epoch
    classes: int
    inputs: str
    device: torch.device

    @explaining_full_gpu()
    def score(self, features: Tiles) -> Array:
        return self._outputs(self._batches(features), by_tile=True)

    @explaining_full_gpu()
    def node_scores(self, features: Tiles) -> Array:
        return self._outputs(self._batches(features), by_tile=False)

    @explaining_full_gpu()
    def epoch_scores(self, features: Tiles) -> Array:
        batches, scores = self._batches(features), []
        for weights in self.epochs:  # the last of them restores the final weights
            self.stack.load_state_dict(weights)
            scores.append(self._outputs(batches, by_tile=True))
        return np.array(scores)

    def _batches(self, features: Tiles) -> list[Batch]:
        return Packed(features, self.inputs, self.device).batches(_SCORING_BATCH)

    def _outputs(self, batches: list[Batch], by_tile: bool) -> Array:
        with _reproducible(0, self.device), torch.no_grad():
            outputs = ((batch, self.stack(batch)[:, : self.classes]) for batch in batches)
            parts = [batch.mean_by_tile(nodes) if by_tile else nodes for batch, nodes in outputs]
            return torch.cat(parts).cpu().numpy()


@explaining_full_gpu()
def train(
    architecture: str, learning: Learning, tiles: Tiles, labels: Array, balanced: bool, seed: int
) -> Trained:
    """A fit that collapses starts again from other weights, and fails if it always does."""
    device, classes = choose_device(learning.device), int(labels.max()) + 1
    packed = Packed(tiles, learning.inputs, device)
    rng = np.random.default_rng(seed)
    sample = rng.permutation(len(tiles))[:64]
    for _ in range(1 if learning.inputs == "constant" else _ATTEMPTS):
        with _reproducible(int(rng.integers(2**32)), device):
            stack = Stack(architecture, learning, classes).to(device)
            if learning.recipe == "conditioned":
                if learning.precision == "bfloat16":  # never by default: it is no faster
                    stack.dtype = torch.bfloat16
                has_coordinates = learning.inputs in ("coordinates", "turned")
                condition(stack, architecture, has_coordinates, packed.batch(sample))
                if not balanced:
                    stack.prior = _log_shares(labels, stack.outputs).to(device)
            epochs = _optimise(stack, learning, packed, labels, balanced, rng)
        trained = Trained(stack.eval(), epochs, classes, learning.inputs, device)
        scores = trained.score(tiles[sample])
        if np.isfinite(scores).all() and (scores - scores[:, :1]).std(axis=0).max() > _CONSTANT:
            return trained
    raise FitError(f"{architecture} ended with constant scores")


def _log_shares(labels: Array, outputs: int) -> torch.Tensor:
    """Without them, a fit spends its first epochs on learning which city is the larger."""
    shares = np.bincount(labels, minlength=outputs).clip(min=1) / len(labels)
    return torch.tensor(np.log(shares), dtype=torch.float32)


def _batch_size(tiles: int) -> int:
    """Large batches are quicker, but leave a small study too few steps to learn in."""
    return 4 if tiles < 500 else 8 if tiles < 2000 else 16


def _optimise(
    stack: Stack,
    learning: Learning,
    packed: Packed,
    labels: Array,
    balanced: bool,
    rng: np.random.Generator,
) -> list[dict[str, Any]]:
    is_plain = learning.recipe == "plain"
    device = next(stack.parameters()).device
    steps = len(labels) if is_plain else -(-len(labels) // _batch_size(len(labels)))
    peak = learning.learning_rate or (_PLAIN_RATE if is_plain else _PEAK_RATE)
    optimiser = torch.optim.Adam(stack.parameters(), weight_decay=5e-4 * is_plain, fused=True)
    rates = iter(peak * (np.ones if is_plain else _one_cycle)(steps * learning.epochs))
    target = torch.tensor(labels, dtype=torch.int64, device=device)
    weight = torch.tensor(class_weights(labels, balanced), dtype=torch.float32, device=device)
    used_outputs = None if is_plain else int(labels.max()) + 1
    epochs = []
    stack.train()
    for _ in range(learning.epochs):
        for rows in np.array_split(rng.permutation(len(labels)), steps):
            batch = packed.batch(rows, None if is_plain else rng.random(len(rows)) < 0.5)
            scores = batch.mean_by_tile(stack(batch)[:, :used_outputs])
            losses = torch.nn.functional.cross_entropy(scores, target[rows], reduction="none")
            optimiser.zero_grad()
            (losses * weight[rows]).mean().backward()  # type: ignore[no-untyped-call]
            optimiser.param_groups[0]["lr"] = float(next(rates))
            optimiser.step()
        epochs.append(copy.deepcopy(stack.state_dict()))
    return epochs


def _one_cycle(steps: int) -> Array:
    """Up for the first fifth, then down to nothing. Smith and Topin (2019).

    torch's OneCycleLR gives other rates: it cannot rise in a line and then fall as a cosine.
    """
    done = (np.arange(steps) + 0.5) / steps
    return np.where(done < 0.2, done / 0.2, (1 + np.cos(np.pi * (done - 0.2) / 0.8)) / 2)
