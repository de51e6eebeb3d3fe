"""A city's two networks as one small Parquet file, which is unpacked only when it is needed."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from streetdiff.arrays import Array, offsets_of
from streetdiff.geometry.earth import great_circle_m
from streetdiff.geometry.paths import Paths
from streetdiff.network.container import Network, lengths_m
from streetdiff.sources.attributes import Attributes

_STEPS_PER_DEGREE = 1e7


@dataclass(frozen=True)
class PackedNetworks:
    """The network of a city's area as it was mapped, and the cleaned one with its margin.

    It also holds the edge at which the data stops. A city from an atlas has no mapped network.
    """

    content: bytes = field(repr=False)

    @classmethod
    def of(cls, mapped: Network | None, cleaned: Network, edge: Array | None = None) -> Self:
        arrays = {
            f"{which}_{name}": array
            for which, network in (("mapped", mapped), ("cleaned", cleaned))
            if network is not None
            for name, array in arrays_of(network).items()
        }
        if edge is not None:
            arrays |= {"edge_lon": edge[:, 0], "edge_lat": edge[:, 1]}
        return cls(pack_arrays(arrays))

    @cached_property
    def file_name(self) -> str:
        """From the content, so that the districts of a city share one file."""
        return f"{hashlib.sha256(self.content).hexdigest()[:16]}.parquet"

    def mapped(self) -> Network | None:
        arrays = unpack_arrays(self.content, "mapped_")
        return network_from(arrays) if arrays else None

    def drawing(self) -> tuple[Paths, Attributes]:
        """The streets as mapped, or else as cleaned, without the work of measuring them."""
        arrays = unpack_arrays(self.content, "mapped_") or unpack_arrays(self.content, "cleaned_")
        return _paths_from(arrays), Attributes.from_arrays(arrays)

    def edge(self) -> Array:
        """(points, 2) along the line where the data stops. Empty if none was kept."""
        arrays = unpack_arrays(self.content, "edge_")
        return np.column_stack([arrays["lon"], arrays["lat"]]) if arrays else np.zeros((0, 2))

    def cleaned(self) -> Network:
        return network_from(unpack_arrays(self.content, "cleaned_"))


def arrays_of(network: Network) -> dict[str, Array]:
    """Flat arrays that hold the whole network. docs/reference/formats.md names them."""
    paths = network.paths
    is_bend = np.ones(len(paths.point_index), bool)
    is_bend[paths.offsets[:-1]] = is_bend[paths.offsets[1:] - 1] = False
    points = np.concatenate([network.junctions, paths.points[paths.point_index[is_bend]]])
    steps = np.rint(points * _STEPS_PER_DEGREE)
    if np.array_equal(steps / _STEPS_PER_DEGREE, points):
        points = steps.astype(np.int64)
    arrays = {
        "lon": points[:, 0],
        "lat": points[:, 1],
        "street_count": network.street_count,
        "u": network.ends[:, 0],
        "v": network.ends[:, 1],
        "bends": np.diff(paths.offsets) - 2,
    }
    if network.directions is not None:
        arrays |= {"forward": network.directions[:, 0], "backward": network.directions[:, 1]}
    for name, computed in _lengths(paths).items():
        if not np.allclose(getattr(network, name), computed, rtol=1e-12, atol=0):
            arrays[name] = getattr(network, name)  # a graph states its own
    return arrays | network.attributes.to_arrays()


def _paths_from(arrays: Mapping[str, Array]) -> Paths:
    points = np.column_stack([arrays["lon"], arrays["lat"]])
    if points.dtype.kind == "i":
        points = points / _STEPS_PER_DEGREE
    offsets = offsets_of(arrays["bends"] + 2)
    point = np.full(offsets[-1], -1)
    point[offsets[:-1]], point[offsets[1:] - 1] = arrays["u"], arrays["v"]
    point[point < 0] = np.arange(len(arrays["street_count"]), len(points))
    return Paths(points, point, offsets)


def network_from(arrays: Mapping[str, Array]) -> Network:
    """The network that `arrays_of` took apart."""
    paths = _paths_from(arrays)
    lengths = {name: arrays.get(name, computed) for name, computed in _lengths(paths).items()}
    has_directions = "forward" in arrays
    directions = (
        np.column_stack([arrays["forward"], arrays["backward"]]) if has_directions else None
    )
    return Network(
        paths,
        arrays["street_count"],
        lengths["length_m"],
        lengths["straight_m"],
        directions,
        Attributes.from_arrays(arrays),
    )


def _lengths(paths: Paths) -> dict[str, Array]:
    return {"length_m": lengths_m(paths), "straight_m": great_circle_m(*paths.points[paths.ends.T])}


def pack_arrays(arrays: Mapping[str, Array]) -> bytes:
    """Parquet with one row, and a list for each array. Integers are stored as differences."""
    lists = {
        name: pa.ListArray.from_arrays([0, len(array)], pa.array(array))
        for name, array in arrays.items()
    }
    encodings = {
        f"{name}.list.element": "DELTA_BINARY_PACKED"
        for name, array in arrays.items()
        if array.dtype.kind in "iu" and array.itemsize > 1
    }
    sink = pa.BufferOutputStream()
    pq.write_table(
        pa.table(lists),
        sink,
        compression="zstd",
        use_dictionary=False,
        column_encoding=encodings,
        write_statistics=False,
        store_schema=False,
    )
    content: bytes = sink.getvalue().to_pybytes()
    return content


def unpack_arrays(content: bytes, prefix: str = "") -> dict[str, Array]:
    """The arrays whose names start with `prefix`, under the rest of their names."""
    with pq.ParquetFile(pa.BufferReader(content)) as file:
        names = [name for name in file.schema_arrow.names if name.startswith(prefix)]
        table = file.read(names, use_threads=False)
    return {name.removeprefix(prefix): np.array(table[name][0].values) for name in names}
