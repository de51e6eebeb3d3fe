"""A job: fit a model and score its held-out tiles. This is all that a worker or a cluster runs."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from streetdiff.arrays import Array
from streetdiff.cache import pack_json
from streetdiff.descriptions.description import mean_of_windows
from streetdiff.errors import FitError
from streetdiff.models.features import Features
from streetdiff.models.interface import ClosedForm, Fitted, Model, Traced, Windowed, join_features

UNUSED, TRAIN, TEST = 0, 1, 2


@dataclass(frozen=True)
class Job:
    model: Model
    members: tuple[str, ...]  # the key of each class's features
    roles: tuple[Array, ...]  # for each class, (fits, tiles) of UNUSED, TRAIN or TEST
    # One for each fit. None for the closed form, whose first row of roles has each tile's block,
    # or -1 for a tile that is not used. Any other rows are those of `blocks_beside`.
    seeds: tuple[int, ...] | None


def hits_of(margin: Array) -> Array:
    """1 for a right verdict, 0 for a wrong one, and a half for a tie."""
    hits: Array = (np.sign(margin) + 1) / 2
    return hits


def run_jobs(jobs: Sequence[Job], features: Mapping[str, Features]) -> list[dict[str, Array]]:
    outputs = []
    for job in jobs:
        try:
            outputs.append(_run(job, join_features([features[key] for key in job.members])))
        except FitError as error:
            outputs.append({"failure": pack_json(str(error))})
    return outputs


def _run(job: Job, features: Features) -> dict[str, Array]:
    """A row per held-out tile: its place among all tiles, and its margin over each class."""
    labels = np.repeat(np.arange(len(job.roles)), [roles.shape[1] for roles in job.roles])
    if job.seeds is None:
        roles = np.hstack(job.roles)
        rows = np.flatnonzero(roles[0] != -1).astype(np.int32)
        model, block, beside = cast(ClosedForm, job.model), roles[0, rows], roles[1:, rows]
        margins = model.held_out(features[rows], labels[rows], block, beside)
        return {"rows": rows, **_over_windows(margins, labels[rows])}
    parts = []
    for role, seed in zip(np.hstack(job.roles), job.seeds, strict=True):
        train, test = np.flatnonzero(role == TRAIN), np.flatnonzero(role == TEST)
        if not len(test):
            continue
        if len(np.unique(labels[train])) < len(job.roles):
            raise FitError("a city has no training tiles outside the held-out ground")
        fitted = copy.deepcopy(job.model).fit(features[train], labels[train], seed)
        parts.append(
            {"rows": test.astype(np.int32), **_held_out(job, fitted, features[test], labels[test])}
        )
    return {name: np.concatenate([part[name] for part in parts]) for name in (parts or [{}])[0]}


def _held_out(job: Job, fitted: Fitted, features: Features, labels: Array) -> dict[str, Array]:
    if isinstance(fitted, Windowed):
        return _over_windows(fitted.window_margins(features), labels)
    classes = len(job.roles)
    scores = np.asarray(fitted.score(features), float)
    if scores.shape != (len(labels), classes) or not np.isfinite(scores).all():
        raise FitError(f"{job.model.name} must give a finite score for each tile and each city")
    margins = _margins(scores, labels).astype(np.float32)
    found = {"margins": margins, "hits": hits_of(margins)}
    if not isinstance(fitted, Traced):
        return found
    nodes = fitted.node_scores(features)
    node_hits = hits_of(_margins(nodes, labels[features.junction_tile]))
    offsets = features.junction_offsets
    shares = np.add.reduceat(node_hits, offsets[:-1]) / np.diff(offsets)[:, None]
    by_class = np.arange(classes)[:, None] == labels
    epoch_hits = [by_class @ hits_of(_margins(s, labels)) for s in fitted.epoch_scores(features)]
    return found | {
        "shares": shares.astype(np.float32),
        "epoch_hits": np.array([epoch_hits], np.float32),  # (1, epochs, class, opponent)
        "roughness": np.array([_roughness(nodes, features.edges)]),
    }


def _over_windows(for_second: Array, labels: Array) -> dict[str, Array]:
    """Each tile's mean margin and hit. With two classes, both columns may hold the same."""
    margins = np.where(labels[:, None] == 1, for_second, -for_second)
    by_tile = {"margins": mean_of_windows(margins), "hits": mean_of_windows(hits_of(margins))}
    return {name: np.column_stack([values, values]) for name, values in by_tile.items()}


def _margins(scores: Array, labels: Array) -> Array:
    margins: Array = scores[np.arange(len(labels)), labels][:, None] - scores
    return margins


def _roughness(nodes: Array, edges: Array) -> float:
    """Dirichlet energy over variance: 1 for unrelated neighbours, 0 once they are all alike."""
    centred = nodes - nodes.mean(axis=1, keepdims=True)
    energy = ((centred[edges[:, 0]] - centred[edges[:, 1]]) ** 2).mean()
    return float(energy / max(2 * centred.var(axis=0).mean(), 1e-30))
