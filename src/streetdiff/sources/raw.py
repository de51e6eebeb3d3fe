"""What every source gives: paths over shared points."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from streetdiff.arrays import Array
from streetdiff.geometry.paths import Paths
from streetdiff.notes import Note
from streetdiff.sources.attributes import Attributes

OPENSTREETMAP = "OpenStreetMap"


@dataclass(frozen=True)
class GraphFacts:
    """What a ready-made graph says of itself. Its first points are its nodes."""

    street_count: Array  # (nodes,) NaN where not stated
    length_m: Array  # (paths,) NaN where not stated
    straight_m: Array  # (paths,) in the graph's own projection; NaN when it has none


@dataclass(frozen=True)
class RawStreets:
    paths: Paths  # in degrees
    directions: Array | None  # (paths, 2) how many edges run forward and back; None if not known
    kind: str  # who mapped it. A rate between two kinds partly measures the mapping
    date: str | None = None
    notes: tuple[Note, ...] = ()
    keep_repeats: bool = False  # a segment mapped twice counts twice, as it does in OSMnx
    graph: GraphFacts | None = None
    tile: Array | None = None  # (paths,) names, for tiles that come already cut
    attributes: Attributes = field(default_factory=Attributes)  # a value per path

    def crop(self, inside: Array) -> Self:
        """Keep the stretches between points marked `inside`. A graph stays whole."""
        if self.graph is not None or inside.all():
            return self
        return self.with_paths(*self.paths.split(inside[self.paths.point_index]))

    def with_paths(self, paths: Paths, origin: Array) -> Self:
        """Other paths, each with all that is known of the present path numbered in `origin`."""
        return replace(
            self,
            paths=paths,
            directions=None if self.directions is None else self.directions[origin],
            tile=None if self.tile is None else self.tile[origin],
            attributes=self.attributes.take(origin),
        )


def directions_of(direction: Array) -> Array:
    """Edges forward and back, from 1 (one-way), -1 (one-way against the line) and 0."""
    return np.column_stack([direction >= 0, direction <= 0]).astype(np.int64)
