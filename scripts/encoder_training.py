"""Train the encoder of `streetdiff.descriptions.encoder` to name a window's district.

A district is a compact part of a city, and all are of about one size. Naming whole cities gives as
good an encoder, but one that flatters the cities that it has seen, and small towns most.
"""

from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse
from scipy.cluster.vq import kmeans2
from torch import nn

from streetdiff.arrays import offsets_of, owner_of
from streetdiff.cities.city import survey_of
from streetdiff.descriptions.arms import Arms
from streetdiff.descriptions.encoder import FLOOR, arms_of_junctions
from streetdiff.descriptions.shape import Shape
from streetdiff.geometry.earth import mercator

INPUTS, WIDTH, LAYERS, OUTPUTS = 20, 64, 3, 96
GRIDS, DISTRICT_TILES = 16, 20
ROUNDS, WINDOWS_PER_ROUND, BATCH = 40, 9_600, 24
MOST_ERROR_M = 4  # each round draws every city with its own error, so that precision names none
STRETCH = 0.04  # and at a slightly different size
# For each network, the weight of the squared gap between a window's outputs in its two drawings.
AGREEMENTS = 6, 30
LEARNING_RATE, WEIGHT_DECAY, SMOOTHING = 6e-3, 0.05, 0.1


@dataclass(frozen=True)
class TrainingCity:
    """A network, as `Shape` takes it, and its windows' junctions, (windows, junctions)."""

    xy: np.ndarray
    scale_m: np.ndarray
    ends: np.ndarray
    street_count: np.ndarray
    windows: sparse.csr_array

    @classmethod
    def of(cls, city):
        survey = survey_of(city)
        laid, shape = survey.lay(city.outlines, city.tiling.tile_size, GRIDS), survey.shape
        windows = laid.cover.junctions[np.flatnonzero(laid.is_used)]
        return cls(*mercator(survey.network.junctions), shape.ends, shape.street_count, windows)

    def districts(self):
        """Each window's district, numbered from 0."""
        centres = self.windows @ self.xy / np.maximum(self.windows.sum(axis=1), 1)[:, None]
        count = max(1, round(len(centres) / GRIDS / DISTRICT_TILES))
        return kmeans2(centres, count, minit="++", rng=0)[1].astype(np.int64)

    def drawings(self, rng):
        """At one size: as it is, and with an error on every junction."""
        errors_m = rng.normal(0, rng.uniform(0, MOST_ERROR_M), self.xy.shape)
        scale_m = self.scale_m * rng.lognormal(0, STRETCH)
        return [
            Shape(xy, self.ends, self.street_count, scale_m)
            for xy in (self.xy, self.xy + errors_m / self.scale_m[:, None])
        ]

    def examples(self, shape, windows, are_mirrored):
        """These windows of one drawing, each as its arms' inputs and neighbours."""
        arms = Arms.of(shape)
        views = [(view.inputs, view.neighbours) for view in (arms, arms.mirrored())]
        held = self.windows[windows] @ arms_of_junctions(shape.degree)
        for rows, view in zip(np.split(held.indices, held.indptr[1:]), are_mirrored, strict=False):
            rows, (inputs, neighbours) = np.sort(rows), views[view]
            place = np.searchsorted(rows, neighbours[rows]) % len(rows)
            # An arm whose far end is outside the window stands in for that end.
            yield inputs[rows], np.where(rows[place] == neighbours[rows], place, place[:, :1])


class Encoder(nn.Module):
    """The same sums as a packaged network's, for one mirror image, in PyTorch."""

    def __init__(self):
        super().__init__()
        self.first, self.last = nn.Linear(INPUTS, WIDTH), nn.Linear(WIDTH, OUTPUTS)
        self.gather = nn.ModuleList(nn.Linear(4 * WIDTH, WIDTH) for _ in range(LAYERS))
        self.update = nn.ModuleList(nn.Linear(WIDTH, WIDTH, bias=False) for _ in range(LAYERS))

    def forward(self, inputs, neighbours):
        state = self.first(inputs).relu()
        for gather, update in zip(self.gather, self.update, strict=True):
            around = state.index_select(0, neighbours.ravel()).reshape(len(state), -1)
            state = state + update(gather(around).relu())
        return self.last(state).relu()

    def weights(self):
        """As the fields of `encoder.Weights`."""
        found = {
            "first": self.first.weight.T,
            "first_bias": self.first.bias,
            "gather": torch.stack([layer.weight.T for layer in self.gather]),
            "gather_bias": torch.stack([layer.bias for layer in self.gather]),
            "update": torch.stack([layer.weight.T for layer in self.update]),
            "last": self.last.weight.T,
            "last_bias": self.last.bias,
        }
        return {name: values.detach().contiguous().numpy() for name, values in found.items()}


def batches(cities, districts, rng):
    """One round, in which every window is as likely. `districts` has an array for each city.

    A batch has its windows as they are, and then again with the error.
    """
    sizes = np.array(list(map(len, districts)))
    counts, examples = rng.multinomial(WINDOWS_PER_ROUND, sizes / sizes.sum()), []
    for city, of_city, count in zip(cities, districts, counts, strict=True):
        windows, are_mirrored = rng.integers(len(of_city), size=count), rng.integers(2, size=count)
        drawn = (city.examples(shape, windows, are_mirrored) for shape in city.drawings(rng))
        examples += zip(*drawn, of_city[windows], strict=True)
    for chosen in rng.permutation(len(examples)).reshape(-1, BATCH):
        exact, moved, labels = zip(*map(examples.__getitem__, chosen), strict=True)
        (inputs, neighbours), labels = zip(*exact, *moved, strict=True), 2 * labels
        offsets = offsets_of(np.array(list(map(len, inputs))))
        window = owner_of(offsets)
        parts = np.vstack(inputs), np.vstack(neighbours) + offsets[window, None], window, labels
        yield [torch.from_numpy(np.asarray(part)) for part in parts]


def optimisers_of(encoder, head):
    """Muon for the inner matrices, which then learn from fewer windows, and AdamW for the rest."""
    inner = [layer.weight for layer in (*encoder.gather, *encoder.update, encoder.last)]
    biases = [layer.bias for layer in (*encoder.gather, encoder.last)]
    others = [*encoder.first.parameters(), *biases, *head.parameters()]
    return (
        torch.optim.Muon(inner, weight_decay=WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, weight_decay=WEIGHT_DECAY),
    )


def stacked(networks):
    """The weights of several networks, as the encoder's file holds them."""
    return {name: np.stack([weights[name] for weights in networks]) for name in networks[0]}


def train(cities, agreement, seed=0):
    """One network's weights, from `TrainingCity`s."""
    torch.manual_seed(seed)
    torch.set_num_threads(1)
    rng, districts = np.random.default_rng(seed), [city.districts() for city in cities]
    firsts = offsets_of(np.array([of_city.max() + 1 for of_city in districts]))
    districts = list(map(np.add, districts, firsts))
    encoder = Encoder()
    standardise, head = nn.BatchNorm1d(OUTPUTS, affine=False), nn.Linear(OUTPUTS, firsts[-1])
    optimisers = optimisers_of(encoder, head)
    steps = ROUNDS * WINDOWS_PER_ROUND // BATCH
    schedules = [
        torch.optim.lr_scheduler.OneCycleLR(
            optimiser, LEARNING_RATE, steps, pct_start=0.1, cycle_momentum=False
        )
        for optimiser in optimisers
    ]
    for number in range(1, ROUNDS + 1):
        named = 0
        for inputs, neighbours, window, labels in batches(cities, districts, rng):
            with torch.autocast("cpu"):  # in bfloat16, which needs a recent processor to be quick
                outputs = encoder(inputs, neighbours)
            sums = torch.zeros(2 * BATCH, OUTPUTS).index_add(0, window, outputs.float())
            described = standardise((sums / window.bincount()[:, None] + FLOOR).sqrt())
            scores, gap = head(described), nn.functional.mse_loss(*described.chunk(2))
            naming = nn.functional.cross_entropy(scores, labels, label_smoothing=SMOOTHING)
            (naming + agreement * gap).backward()
            for optimiser, schedule in zip(optimisers, schedules, strict=True):
                optimiser.step()
                optimiser.zero_grad()
                schedule.step()
            named += int((scores.argmax(dim=1) == labels)[:BATCH].sum())
        print(f"Round {number}: named {named / WINDOWS_PER_ROUND:.1%} of windows", flush=True)
    return encoder.weights()
