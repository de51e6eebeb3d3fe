"""Held-out scores for pairs of sides: plan the jobs, run them, and sort out what comes back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import combinations
from typing import Self

import numpy as np

from streetdiff.arrays import Array
from streetdiff.cache import key_of, unpack_json
from streetdiff.inference.jobs import TEST, TRAIN, UNUSED, Job
from streetdiff.inference.running import outputs_of
from streetdiff.inference.sides import Meeting, Pair, Side, Split, meetings
from streetdiff.inference.splits import block_by_block, blocks_beside, deal_folds, seed_from, spread
from streetdiff.models.features import Encoder, Features, features_for
from streetdiff.models.interface import Model, traits_of
from streetdiff.settings import Evaluation
from streetdiff.tiles.grid import CEDED
from streetdiff.workers import EVERY_CORE, Workers

_LONG_FIT_TILES = 3000


@dataclass(slots=True)
class Verdicts:
    """How one side's tiles fared against the other side. A tile that was never tested has NaN."""

    split: Split
    margin: Array  # (tiles,) positive for a right verdict; the mean over a tile's windows
    hit: Array  # (tiles,) the share of its windows with a right verdict
    node_share: Array | None = None  # (tiles,) of junctions with a right verdict
    epoch_hits: Array | None = None  # (epochs,)

    @classmethod
    def awaited(cls, split: Split) -> Self:
        margin, hit = np.full((2, len(split.fold)), np.nan, np.float32)
        return cls(split, margin, hit)


@dataclass(slots=True)
class PairScores:
    sides: tuple[Verdicts, Verdicts]
    model: str
    training: str
    failure: str = ""
    common_ground: float = 0.0  # the share of a side that is also on the other
    roughness: list[float] = field(default_factory=list)


@dataclass(frozen=True)
class Trial:
    """One model, under one evaluation, on some pairs of sides."""

    model: Model
    evaluation: Evaluation
    sides: Sequence[Side]
    pairs: Sequence[Pair]
    most_training_tiles: int | None = None  # of each side


def score_pairs(
    trials: Sequence[Trial], workers: Workers = EVERY_CORE, scheduler: str | None = None
) -> list[dict[Pair, PairScores]]:
    """For each trial, the verdicts on each of its pairs."""
    schedules = [_Schedule(trial, number) for number, trial in enumerate(trials)]
    owners = [(schedule, at) for schedule in schedules for at in range(len(schedule.jobs))]
    jobs = [job for schedule in schedules for job in schedule.jobs]
    inputs = {key: make for schedule in schedules for key, make in schedule.inputs}
    for number, output in outputs_of(jobs, inputs, workers, scheduler):
        schedule, at = owners[number]
        schedule.record(at, output)
    return [schedule.scores for schedule in schedules]


class _Schedule:
    def __init__(self, trial: Trial, number: int) -> None:
        self.trial, self.traits = trial, traits_of(trial.model)
        self.inputs = [self._input(side, number) for side in trial.sides]
        self.jobs: list[Job] = []
        self.scores: dict[Pair, PairScores] = {}
        self._served: list[tuple[list[int], Sequence[Pair]]] = []
        asks_for_folds = trial.evaluation.test_share or trial.most_training_tiles
        self._is_closed_form = self.traits.closed_form and not asks_for_folds

        met = meetings(trial.sides, trial.pairs)
        splits = [self._split([side], [side.block])[0] for side in trial.sides]
        roles = [self._roles(split, side) for split, side in zip(splits, trial.sides, strict=True)]
        is_joint = self.traits.many_classes and trial.evaluation.training == "joint"
        joined = []
        for a, b in trial.pairs:
            meeting = met.get((a, b))
            if meeting and (meeting.twins.size or not is_joint or len(trial.sides) == 2):
                self._plan_meeting((a, b), meeting)
            elif is_joint:
                self._expect((a, b), [splits[a], splits[b]], "joint")
                joined.append((a, b))
            else:
                self._expect((a, b), [splits[a], splits[b]], "pair")
                self._add({a: roles[a], b: roles[b]}, [(a, b)])
        if joined:
            members = {index: roles[index] for pair in joined for index in pair}
            self._add(self._without_twins(members), joined)

    def _input(self, side: Side, number: int) -> tuple[str, Callable[[], Features]]:
        """The key of a side's features, and what makes them."""
        if self.traits.on_windows:
            return side.windows_digest, lambda: side.windows
        model = self.trial.model
        encoder = self.traits.encoder or Encoder(model.name, model.encode, is_cached=False)
        key = key_of(encoder.name if self.traits.encoder else number, side.tiles_digest)
        return key, partial(features_for, key, encoder, side.tiles)

    def _plan_meeting(self, pair: Pair, meeting: Meeting) -> None:
        """Sides that touch share their folds, so that a block leaves both at once."""
        sides = [self.trial.sides[index] for index in pair]
        parts = [side.take(rows) for side, rows in zip(sides, meeting.kept, strict=True)]
        splits = [
            spread(split, rows, len(side.tiles))
            for split, rows, side in zip(
                self._split(parts, meeting.blocks), meeting.kept, sides, strict=True
            )
        ]
        scores = self._expect(pair, splits, "pair")
        scores.common_ground, scores.failure = meeting.common_ground, meeting.failure
        if meeting.failure:
            return
        roles = list(map(self._roles, splits, sides))
        if self._is_closed_form and sides[0].network != sides[1].network:
            beside = blocks_beside(sides, [split.block for split in splits])
            roles = list(map(np.vstack, zip(roles, beside, strict=True)))
        self._add(dict(zip(pair, roles, strict=True)), [pair])

    def _split(self, sides: Sequence[Side], blocks: Sequence[Array]) -> list[Split]:
        if self._is_closed_form:
            return block_by_block(blocks)
        order = sorted(range(len(sides)), key=lambda at: sides[at].order)
        splits = deal_folds(
            [sides[at] for at in order],
            [blocks[at] for at in order],
            self.trial.evaluation,
            self.traits,
        )
        return [splits[order.index(at)] for at in range(len(sides))]

    def _roles(self, split: Split, side: Side) -> Array:
        """As `Job.roles` has them."""
        if self._is_closed_form:
            return split.block[None]
        roles = np.where(split.fold == np.arange(split.folds)[:, None], TEST, TRAIN).astype(np.int8)
        roles[:, split.fold == CEDED] = UNUSED
        if most := self.trial.most_training_tiles:
            rng = np.random.default_rng(seed_from([side], self.trial.evaluation.seed))
            for role in roles:
                role[rng.permutation(np.flatnonzero(role == TRAIN))[most:]] = UNUSED
        return roles

    def _without_twins(self, roles: dict[int, Array]) -> dict[int, Array]:
        """A joint fit must not train on ground that another of its cities holds out."""
        roles = {index: of_side.copy() for index, of_side in roles.items()}
        for (a, b), meeting in meetings(self.trial.sides, list(combinations(roles, 2))).items():
            tiles = meeting.twins
            for side, other, (rows, twin_rows) in ((a, b, tiles), (b, a, tiles[::-1])):
                fold, at = np.nonzero(
                    (roles[other][:, twin_rows] == TEST) & (roles[side][:, rows] == TRAIN)
                )
                roles[side][fold, rows[at]] = UNUSED
        return roles

    def _expect(self, pair: Pair, splits: list[Split], training: str) -> PairScores:
        a, b = map(Verdicts.awaited, splits)
        return self.scores.setdefault(pair, PairScores((a, b), self.trial.model.name, training))

    def _add(self, roles: dict[int, Array], pairs: Sequence[Pair]) -> None:
        model, sides = self.trial.model, self.trial.sides
        members = sorted(roles, key=lambda index: sides[index].order)
        keys = tuple(self.inputs[index][0] for index in members)
        if self._is_closed_form:
            self.jobs.append(Job(model, keys, tuple(roles[index] for index in members), seeds=None))
            self._served.append((members, pairs))
            return
        seed = seed_from([sides[index] for index in members], self.trial.evaluation.seed)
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
                verdicts.hit[tiles] = output["hits"][tested[true], other]
                if "shares" in output:
                    if verdicts.node_share is None:
                        verdicts.node_share = np.full_like(verdicts.margin, np.nan)
                    verdicts.node_share[tiles] = output["shares"][tested[true], other]
                    hits = output["epoch_hits"][:, :, true, other].sum(axis=0)
                    verdicts.epoch_hits = hits + (
                        0 if verdicts.epoch_hits is None else verdicts.epoch_hits
                    )
