"""Held-out scores for pairs of sides: plan the jobs, run them, and sort out what comes back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from streetdiff.arrays import Array
from streetdiff.cache import key_of, unpack_json
from streetdiff.encoders.features import Encoder
from streetdiff.evaluation.fitting import TEST, TRAIN, UNUSED, Job
from streetdiff.evaluation.ground import common_share, overlaps, share_out
from streetdiff.evaluation.running import outputs_of
from streetdiff.evaluation.sides import Side, Split
from streetdiff.evaluation.splits import seed_from, split_together, spread
from streetdiff.models.interface import Model
from streetdiff.models.traits import traits_of
from streetdiff.progress import SILENT, Progress
from streetdiff.settings import Evaluation, Execution
from streetdiff.tiles.blocks import CEDED, LEAST_TILES

Pair = tuple[int, int]
_LONG_FIT_TILES = 3000
TOO_LITTLE_GROUND = f"the two overlap, and one has under {LEAST_TILES} tiles nearer its own centre"


@dataclass(frozen=True)
class Trial:
    """One model, under one evaluation, on some pairs of sides."""

    model: Model
    evaluation: Evaluation
    sides: Sequence[Side]
    pairs: Sequence[Pair]
    most_training_tiles: int | None = None  # of each side


@dataclass(slots=True)
class Verdicts:
    """How one side's tiles fared against the other side."""

    split: Split
    margin: Array  # (tiles,) positive for a right verdict; NaN for a tile that was never tested
    node_share: Array | None = None  # (tiles,) of junctions with a right verdict
    epoch_hits: Array | None = None  # (epochs,)


@dataclass(slots=True)
class PairScores:
    sides: tuple[Verdicts, Verdicts]
    training: str
    failure: str = ""
    common_ground: float = 0.0  # the share of a side that is also on the other
    roughness: list[float] = field(default_factory=list)


def score_pairs(
    trials: Sequence[Trial], execution: Execution, progress: Progress = SILENT
) -> list[dict[Pair, PairScores]]:
    plans = [_Plan(trial, number) for number, trial in enumerate(trials)]
    owners = [(plan, at) for plan in plans for at in range(len(plan.jobs))]
    jobs = [job for plan in plans for job in plan.jobs]
    inputs = {
        key: (plan.encoder, side.tiles)
        for plan in plans
        for key, side in zip(plan.feature_keys, plan.trial.sides, strict=True)
    }
    for number, output in outputs_of(jobs, inputs, execution, progress):
        plan, at = owners[number]
        plan.record(at, output)
    return [plan.scores for plan in plans]


class _Plan:
    def __init__(self, trial: Trial, number: int) -> None:
        self.trial, model = trial, trial.model
        self.traits = traits_of(model)
        self.encoder = self.traits.encoder or Encoder(model.name, model.encode, is_cached=False)
        kind = self.encoder.name if self.traits.encoder else number
        self.feature_keys = [key_of(kind, side.digest) for side in trial.sides]
        self.jobs: list[Job] = []
        self.scores: dict[Pair, PairScores] = {}
        self._served: list[tuple[list[int], Sequence[Pair]]] = []

        shared = overlaps(trial.sides, trial.pairs)
        splits = [self._split([side])[0] for side in trial.sides]
        roles = [self._roles(split, side) for split, side in zip(splits, trial.sides, strict=True)]
        apart = [pair for pair in trial.pairs if pair not in shared]
        is_joint = self.traits.many_classes and trial.evaluation.training == "joint"
        for a, b in trial.pairs:
            if (a, b) in shared:
                self._plan_overlapping((a, b), shared[a, b])
            else:
                self._expect((a, b), [splits[a], splits[b]], "joint" if is_joint else "pair")
                if not is_joint:
                    self._add({a: roles[a], b: roles[b]}, [(a, b)])
        if is_joint and apart:
            members = {index: roles[index] for pair in apart for index in pair}
            self._add(self._without_twins(members), apart)

    def _plan_overlapping(self, pair: Pair, twin_tiles: Array) -> None:
        """Neighbours share out their common tiles. Other sides keep them, in common folds."""
        a, b = sides = [self.trial.sides[index] for index in pair]
        kept = share_out(a, b, twin_tiles)
        if kept is None:
            splits = self._split(sides)
        elif min(map(len, kept)) < LEAST_TILES:
            self._expect(pair, self._split(sides), "pair")
            self.scores[pair].failure = TOO_LITTLE_GROUND
            return
        else:
            splits = [
                spread(self._split([side.take(rows)])[0], rows, len(side.tiles))
                for side, rows in zip(sides, kept, strict=True)
            ]
        self._expect(pair, splits, "pair")
        self.scores[pair].common_ground = 0.0 if kept else common_share(a, b, twin_tiles)
        self._add(dict(zip(pair, map(self._roles, splits, sides), strict=True)), [pair])

    def _split(self, sides: list[Side]) -> list[Split]:
        order = sorted(range(len(sides)), key=lambda at: sides[at].digest)
        splits = split_together([sides[at] for at in order], self.trial.evaluation, self.traits)
        return [splits[order.index(at)] for at in range(len(sides))]

    def _roles(self, split: Split, side: Side) -> Array:
        roles = np.where(split.fold == np.arange(split.folds)[:, None], TEST, TRAIN).astype(np.int8)
        roles[:, split.fold == CEDED] = UNUSED
        if most := self.trial.most_training_tiles:
            rng = np.random.default_rng(seed_from(side.digest, self.trial.evaluation.seed))
            for role in roles:
                role[rng.permutation(np.flatnonzero(role == TRAIN))[most:]] = UNUSED
        return roles

    def _without_twins(self, roles: dict[int, Array]) -> dict[int, Array]:
        """A joint fit must not train on ground that another of its cities holds out."""
        roles = {index: of_side.copy() for index, of_side in roles.items()}
        for (a, b), tiles in overlaps(self.trial.sides, list(combinations(roles, 2))).items():
            for side, other, (rows, twin_rows) in ((a, b, tiles), (b, a, tiles[::-1])):
                fold, at = np.nonzero(
                    (roles[other][:, twin_rows] == TEST) & (roles[side][:, rows] == TRAIN)
                )
                roles[side][fold, rows[at]] = UNUSED
        return roles

    def _expect(self, pair: Pair, splits: list[Split], training: str) -> None:
        a, b = (Verdicts(split, np.full(len(split.fold), np.nan, np.float32)) for split in splits)
        self.scores[pair] = PairScores((a, b), training)

    def _add(self, roles: dict[int, Array], pairs: Sequence[Pair]) -> None:
        """Classes are ordered by content, so that the order of the cities changes nothing."""
        model, sides = self.trial.model, self.trial.sides
        members = sorted(roles, key=lambda index: sides[index].digest)
        keys = tuple(self.feature_keys[index] for index in members)
        seed = seed_from([sides[index].digest for index in members], self.trial.evaluation.seed)
        seeds = tuple((seed + fold) % 2**32 for fold in range(len(roles[members[0]])))
        # A long fit is worth a worker, and a cache entry, of its own.
        tiles = sum(len(sides[index].tiles) for index in members)
        step = 1 if self.traits.is_slow or tiles > _LONG_FIT_TILES else len(seeds)
        for folds in (slice(at, at + step) for at in range(0, len(seeds), step)):
            self.jobs.append(
                Job(model, keys, tuple(roles[i][folds] for i in members), seeds[folds])
            )
            self._served.append((members, pairs))

    def record(self, job: int, output: dict[str, Array]) -> None:
        members, pairs = self._served[job]
        if "rows" not in output:
            for pair in pairs if "failure" in output else ():
                self.scores[pair].failure = unpack_json(output["failure"])
            return
        starts = np.cumsum([0, *(len(self.trial.sides[index].tiles) for index in members)])
        member = np.searchsorted(starts, output["rows"], side="right") - 1
        label = {index: at for at, index in enumerate(members)}
        tested = [np.flatnonzero(member == at) for at in range(len(members))]
        for a, b in pairs:
            scores = self.scores[a, b]
            scores.roughness.extend(output.get("roughness", ()))
            for verdicts, side, opponent in zip(scores.sides, (a, b), (b, a), strict=True):
                true, other = label[side], label[opponent]
                tiles = output["rows"][tested[true]] - starts[true]
                verdicts.margin[tiles] = output["margins"][tested[true], other]
                if "shares" in output:
                    if verdicts.node_share is None:
                        verdicts.node_share = np.full_like(verdicts.margin, np.nan)
                    verdicts.node_share[tiles] = output["shares"][tested[true], other]
                    hits = output["epoch_hits"][:, :, true, other].sum(axis=0)
                    verdicts.epoch_hits = hits + (
                        0 if verdicts.epoch_hits is None else verdicts.epoch_hits
                    )
