"""Join OpenStreetMap's ways and nodes into streets, whatever file or server they came from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from streetdiff.arrays import Array, find, offsets_of, owner_of, starts_of_runs, take_rows
from streetdiff.errors import InputError
from streetdiff.geometry.earth import Box
from streetdiff.geometry.paths import Paths, check_point_count
from streetdiff.notes import Note
from streetdiff.settings import Reading
from streetdiff.sources.osm.way_tags import WayTags
from streetdiff.sources.raw import OPENSTREETMAP, RawStreets, directions_of
from streetdiff.sources.tags.classes import is_unknown_class
from streetdiff.sources.tags.unknown_classes import unknown_classes_note
from streetdiff.sources.tags.values import STANDARD, absent_attribute, attributes_of
from streetdiff.sources.where import ways_matching


@dataclass(frozen=True)
class OsmWays:
    id: Array  # (ways,)
    direction: Array  # (ways,)
    node: Array  # (steps,) node ids
    offsets: Array  # (ways + 1,)
    tags: Array  # (ways,) objects, in the form in which they were read

    def take(self, rows: Array) -> "OsmWays":
        steps, offsets = take_rows(self.offsets, rows)
        return OsmWays(
            self.id[rows], self.direction[rows], self.node[steps], offsets, self.tags[rows]
        )

    @classmethod
    def join(cls, parts: Sequence["OsmWays"]) -> "OsmWays":
        """Sorted by id, and each way once, since neighbouring extracts overlap."""
        none = np.zeros(0, np.int64)
        whole = cls(
            np.concatenate([none, *(part.id for part in parts)]),
            np.concatenate([none, *(part.direction for part in parts)]),
            np.concatenate([none, *(part.node for part in parts)]),
            offsets_of(np.concatenate([none, *(np.diff(part.offsets) for part in parts)])),
            np.concatenate([np.zeros(0, object), *(part.tags for part in parts)]),
        )
        longest_first = np.lexsort((-np.diff(whole.offsets), whole.id))
        return whole.take(longest_first[starts_of_runs(whole.id[longest_first])])


@dataclass(frozen=True)
class Nodes:
    id: Array  # (nodes,)
    points: Array  # (nodes, 2)

    def take(self, rows: Array) -> "Nodes":
        return Nodes(self.id[rows], self.points[rows])

    @classmethod
    def join(cls, parts: Sequence["Nodes"]) -> Self:
        every = np.concatenate([np.zeros(0, np.int64), *(part.id for part in parts)])
        ids, first = np.unique(every, return_index=True)
        return cls(ids, np.concatenate([np.zeros((0, 2)), *(p.points for p in parts)])[first])


def assemble(
    ways: OsmWays,
    nodes: Nodes,
    read_tags: Callable[[Array], WayTags],
    reading: Reading,
    date: str | None,
    box: Box | None = None,
) -> RawStreets:
    """Streets from joined ways and nodes. A way is split at an absent node, never bridged."""
    check_point_count(len(ways.node))
    if not (np.abs(nodes.points) <= (180, 90)).all():
        raise InputError("Some nodes lie outside the globe. Export the data again.")
    point = find(ways.node, nodes.id)
    present = point >= 0
    keep = present.copy()
    if box is not None:
        keep[present] = box.holds(nodes.points)[point[present]]
    way = owner_of(ways.offsets)
    at_gap = (way[1:] == way[:-1]) & (keep[1:] & ~present[:-1] | keep[:-1] & ~present[1:])
    broken = len(np.unique(way[1:][at_gap] if box else way[~present]))
    paths, origin = Paths(nodes.points, point, ways.offsets).split(keep)
    if broken and not len(paths):
        raise InputError("The ways name nodes that are absent. Export the data with its nodes.")
    statement = "{count:,} ways name absent nodes and were split at the gaps."
    notes = (Note("ways_split", statement, count=broken),) if broken else ()
    directions = directions_of(ways.direction[origin])
    streets = RawStreets(paths, directions, OPENSTREETMAP, date, notes, keep_repeats=True)
    return with_tags(streets, read_tags(ways.tags[origin]), reading)


def with_tags(streets: RawStreets, tags: WayTags, reading: Reading) -> RawStreets:
    """The streets that meet `reading.where`, with their attributes. `tags` has a row per path."""
    if not len(streets.paths):
        return streets
    cells = {key: tags(key) for key in (*STANDARD, *reading.attribute)}
    for name in reading.attribute:
        if (cells[name] == "").all():
            raise absent_attribute(name, tags.keys(), "tag")
    if reading.where is not None:
        rows = np.flatnonzero(ways_matching(tags, reading.where))
        streets = streets.with_paths(streets.paths.take(rows).compact(), rows)
        cells = {key: column.iloc[rows] for key, column in cells.items()}
    attributes, notes = attributes_of(cells, reading.attribute)
    highway = cells["highway"]
    notes += unknown_classes_note(
        streets.paths, highway, is_unknown_class(highway), "highway", reading.where
    )
    return replace(streets, attributes=attributes, notes=streets.notes + notes)
