"""The `Network`: junctions and the streets between them."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from streetdiff.arrays import Array, components, distinct, group_sum, offsets_of, owner_of
from streetdiff.errors import require_extra
from streetdiff.geometry.earth import great_circle_m, unwrap
from streetdiff.geometry.paths import Paths
from streetdiff.sources.attributes import Attributes


@dataclass(frozen=True)
class Network:
    """Junctions, and the streets between them.

    `attributes` maps a name to an array with a value per street: `highway` (the class) and `name`
    where the source has them, and each column or tag that was asked for. Numbers are floats with
    NaN where missing, and text has "" there.

    Examples:
        >>> network = sd.load("sample:auckland").network
        >>> length_km = network.length_m.sum() / 1000
    """

    paths: Paths  # in degrees, a path per street; the first points are the junctions
    street_count: Array  # (junctions,) also counts streets that leave the network's area
    length_m: Array  # (streets,)
    straight_m: Array  # (streets,) from end to end
    directions: Array | None  # (streets, 2) whether traffic runs forward and back, if known
    attributes: Attributes = field(default_factory=Attributes)

    @classmethod
    def of_streets(
        cls, streets: Paths, directions: Array | None = None, attributes: Attributes | None = None
    ) -> Self:
        """A network whose junctions are the ends of the paths.

        Args:
            streets: A path per street, in degrees.
            directions: (streets, 2) whether traffic runs forward and back, if known.
            attributes: A value per street, by name.

        Returns:
            The network, with its lengths measured.

        Examples:
            >>> undirected = sd.Network.of_streets(network.paths)
        """
        paths = _junctions_first(streets, distinct(streets.ends))
        ends = paths.ends
        straight_m = great_circle_m(*paths.points.take(ends.T, axis=0))
        return cls(
            paths,
            np.bincount(ends.ravel()),
            lengths_m(paths),
            straight_m,
            directions,
            attributes or Attributes(),
        )

    @property
    def junctions(self) -> Array:
        """(junctions, 2) longitude and latitude."""
        return self.paths.points[: len(self.street_count)]

    @cached_property
    def ends(self) -> Array:
        """(streets, 2) the junctions that each street joins."""
        return self.paths.ends

    def within(self, inside: Array) -> "Network":
        """The junctions marked `inside`, and the streets with both ends among them.

        Args:
            inside: (junctions,) True for those to keep.

        Returns:
            A network whose junctions keep their `street_count`.

        Examples:
            >>> south = network.within(network.junctions[:, 1] < -36.87)
        """
        keep = np.logical_and(*inside[self.ends.T])
        return Network(
            _junctions_first(self.paths.take(keep), np.flatnonzero(inside)),
            self.street_count[inside],
            self.length_m[keep],
            self.straight_m[keep],
            None if self.directions is None else self.directions[keep],
            self.attributes.take(keep),
        )

    def largest_component(self) -> "Network":
        """The connected part with the most junctions, whichever way traffic runs.

        Returns:
            That part, as a network.

        Examples:
            >>> len(network.largest_component().ends) <= len(network.ends)
            True
        """
        component = components(len(self.junctions), self.ends)
        return self.within(component == np.bincount(component, minlength=1).argmax())

    def points_every(self, step_m: float) -> tuple[Array, Array]:
        """Evenly spaced points along each straight segment of the streets.

        Args:
            step_m: The most that two neighbours lie apart, in metres.

        Returns:
            The points in degrees, of shape (points, 2), and the number of each one's segment.

        Examples:
            >>> points, segment = network.points_every(50)
        """
        start, end = self.paths.points.take(self.paths.segments()[0].T, axis=0)
        counts = np.ceil(great_circle_m(start, end) / step_m).astype(np.int64)
        offsets = offsets_of(counts)
        segment = owner_of(offsets)
        along = (np.arange(len(segment)) - offsets[segment] + 0.5) / counts[segment]
        step = (unwrap(end, start[:, 0]) - start).take(segment, axis=0)
        return start.take(segment, axis=0) + along[:, None] * step, segment

    def to_geopandas(self) -> Any:
        """A GeoDataFrame with a line per street, drawn in the direction of its traffic.

        Each attribute is a column, null where missing. One that is called as another column is,
        such as `length`, gets the ending `_attribute`.

        Returns:
            The lines in degrees, with their junctions `u` and `v` and their `length` in metres.

        Examples:
            >>> len(network.to_geopandas()) == len(network.ends)
            True
        """
        import geopandas as gpd
        import shapely

        lines, ends = self.paths.lines(), self.ends.copy()
        columns: dict[str, Any] = {"length": self.length_m}
        if self.directions is not None:
            back_only = ~self.directions[:, 0]
            lines[back_only] = shapely.reverse(lines[back_only])
            ends[back_only] = ends[back_only, ::-1]
            columns["oneway"] = ~np.logical_and(*self.directions.T)
        for name, values in self.attributes.items():
            is_taken = name in ("u", "v", "key", "osmid", "geometry", *columns)
            is_text = name in self.attributes.texts
            column = pd.Series(values, dtype=str).mask(values == "") if is_text else values
            columns[f"{name}_attribute" if is_taken else name] = column
        return gpd.GeoDataFrame(
            {"u": ends[:, 0], "v": ends[:, 1], **columns}, geometry=lines, crs=4326
        )

    def to_networkx(self) -> Any:
        """A graph in OSMnx's form.

        Returns:
            A MultiDiGraph or, without directions, a MultiGraph.

        Examples:
            >>> len(network.to_networkx()) == len(network.junctions)
            True
        """
        import networkx as nx

        graph = (nx.MultiGraph if self.directions is None else nx.MultiDiGraph)(crs="epsg:4326")
        for junction, (x, y) in enumerate(self.junctions.tolist()):
            graph.add_node(junction, x=x, y=y, street_count=int(self.street_count[junction]))
        for number, row in enumerate(self.to_geopandas().to_dict("records")):
            street = {name: value for name, value in row.items() if not pd.isna(value)}
            u, v = street.pop("u"), street.pop("v")
            street["osmid"] = number  # OSMnx pairs directions by osmid
            graph.add_edges_from([(u, v, street)])
            if street.get("oneway") is False:
                back = street | {"geometry": street["geometry"].reverse()}
                graph.add_edges_from([(v, u, back)])
        return graph

    def to_pyg(self) -> Any:
        """The network for PyTorch Geometric. Needs the gnn extra.

        Returns:
            A `Data`, with `pos` in degrees, each street both ways, and `length_m`.

        Examples:
            >>> data = network.to_pyg()  # doctest: +SKIP
        """
        require_extra("gnn", "torch", "torch_geometric")
        import torch
        from torch_geometric.data import Data

        return Data(
            pos=torch.tensor(self.junctions),
            edge_index=torch.tensor(np.concatenate([self.ends, self.ends[:, ::-1]]).T),
            length_m=torch.tensor(np.tile(self.length_m, 2)),
        )


def lengths_m(paths: Paths) -> Array:
    segments, path = paths.segments()
    return group_sum(path, great_circle_m(*paths.points.take(segments.T, axis=0)), len(paths))


def _junctions_first(paths: Paths, junctions: Array) -> Paths:
    is_bend = np.zeros(len(paths.points), bool)
    is_bend[paths.point_index] = True
    is_bend[junctions] = False
    order = np.concatenate([junctions, np.flatnonzero(is_bend)])
    number = np.zeros(len(paths.points), np.int64)
    number[order] = np.arange(len(order))
    return Paths(paths.points.take(order, axis=0), number[paths.point_index], paths.offsets)
