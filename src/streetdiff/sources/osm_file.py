"""Stream OpenStreetMap files (.pbf, and .osm plain or compressed) through osmium."""

import bz2
import gzip
import os
import re
import subprocess
import sys
import zlib
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from streetdiff import limits
from streetdiff.arrays import Array, find, owner_of
from streetdiff.earth import Box
from streetdiff.errors import InputError
from streetdiff.sources import filters
from streetdiff.sources.content import head_of, json_head, xml_root
from streetdiff.sources.osm import Nodes, Ways, assemble
from streetdiff.sources.raw import RawStreets, check_point_count

_FORMATS = {".pbf": "pbf", ".osm": "osm", ".xml": "osm", ".gz": "osm.gz", ".bz2": "osm.bz2"}
_UNPACKERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open}
_PACKING_SAMPLE_BYTES = 1 << 25
_COLUMNS = {"nodes": ["id", "tags", "x", "y"], "ways": ["id", "tags", "nodes"]}
# Nodes this far outside a box are kept, to tell a way that leaves it from one with a gap.
_GAP_MARGIN_M = 2000
_BATCHES_AHEAD = 30  # of nodes, read on a second core while the ways are read
# Short queues keep osmium's memory flat when it decodes faster than we read.
_LEAN_OSMIUM = {"OSMIUM_POOL_THREADS": "2"} | {
    f"OSMIUM_MAX_{queue}_QUEUE_SIZE": "3" for queue in ("INPUT", "OSMDATA", "OUTPUT", "WORK")
}


def is_osm_file(path: Path) -> bool:
    """Whether a file is OpenStreetMap's PBF or XML, or is named so and may be a damaged one."""
    if root := xml_root(path):
        return root in ("osm", "osmchange")
    is_named_so = path.name.lower().endswith((".pbf", ".osm", ".osm.gz", ".osm.bz2"))
    return _is_pbf(path) or (is_named_so and path.is_file() and not json_head(path))


def _is_pbf(path: Path) -> bool:
    return b"OSMHeader" in head_of(path)[:20]


def _check_packing(path: Path) -> None:
    """Map data packs about 15 to 1. A file that packs far tighter only wastes time and memory."""
    unpack = _UNPACKERS.get(path.suffix.lower())
    if unpack is None:
        return
    with path.open("rb") as file, suppress(OSError, EOFError, zlib.error):  # osmium names damage
        packing = len(unpack(file).read(_PACKING_SAMPLE_BYTES)) / file.tell()
        if packing > limits.OSM_PACKING and packing * path.stat().st_size > _PACKING_SAMPLE_BYTES:
            raise InputError(
                f"{path} unpacks to over {limits.OSM_PACKING} times its size, which is the limit, "
                "and no map does. Download it again."
            )


class _Stream:
    """One file's nodes and ways in batches. Each is a pass of its own, so order is no matter."""

    def __init__(self, path: Path) -> None:
        _check_packing(path)
        self.path = path
        self.date: str | None = None

    def _batches(self, kind: str) -> Iterator[pa.RecordBatch]:
        script = Path(__file__).with_name("osm_dump.py")
        file_format = "pbf" if _is_pbf(self.path) else _FORMATS.get(self.path.suffix.lower(), "osm")
        command = [sys.executable, "-P", str(script), str(self.path.resolve()), file_format, kind]
        pipe, environment = subprocess.PIPE, os.environ | _LEAN_OSMIUM
        with subprocess.Popen(command, stdout=pipe, stderr=pipe, env=environment) as dump:
            assert dump.stdout is not None and dump.stderr is not None
            while text := dump.stdout.read(1 << 21) + dump.stdout.readline():
                if text.endswith(b"\n"):  # a half line means that osmium failed, and will say why
                    yield from _parse(text, _COLUMNS[kind]).to_batches()
            message = dump.stderr.read().decode(errors="replace").strip()
        if dump.returncode:
            raise InputError(
                f"Cannot read {self.path} as OpenStreetMap data: {message}. "
                "If it is truncated or damaged, download it again."
            )
        stamp = re.search(r"^\d{4}-\d\d-\d\d", message, re.MULTILINE)
        self.date = stamp and stamp.group()

    def nodes(self) -> Generator[Nodes]:
        for batch in self._batches("nodes"):
            located = batch.filter(pc.not_equal(batch["x"], "x"))
            points = np.column_stack([_numbers(located[axis], pa.float64()) for axis in "xy"])
            yield Nodes(_numbers(located["id"], pa.int64()), points)

    def ways(self, network: str) -> Iterator[Ways]:
        for batch in self._batches("ways"):
            tags = _Tags(batch["tags"])
            keep = filters.wanted(tags, network) & (pc.binary_length(batch["nodes"]).to_numpy() > 1)
            kept = batch.filter(keep)
            refs = pc.split_pattern(pc.utf8_slice_codeunits(kept["nodes"], 1), ",")
            yield Ways(
                _numbers(kept["id"], pa.int64()),
                filters.direction(tags, network)[keep],
                _numbers(refs.flatten(), pa.int64()),
                refs.offsets.to_numpy().astype(np.int64),
            )


def _parse(text: bytes, columns: list[str]) -> pa.Table:
    return pyarrow.csv.read_csv(
        pa.BufferReader(text),
        pyarrow.csv.ReadOptions(column_names=columns, use_threads=False, block_size=len(text) + 1),
        pyarrow.csv.ParseOptions(delimiter=" ", quote_char=False),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(columns, pa.string()), check_utf8=False
        ),
    )


def _numbers(fields: pa.Array, number_type: pa.DataType) -> Array:
    """OPL puts one letter before each number."""
    values: Array = pc.utf8_slice_codeunits(fields, 1).cast(number_type).to_numpy()
    return values


class _Tags:
    """The tags of a batch of ways, split once and looked up by key."""

    def __init__(self, tags: pa.Array) -> None:
        listed = pc.split_pattern(pc.utf8_slice_codeunits(tags, 1), ",")
        self._ways, self._way = len(tags), pc.list_parent_indices(listed).to_numpy()
        self._tags = listed.flatten()

    def __call__(self, key: str) -> pd.Series:
        has_key = pc.starts_with(self._tags, f"{key}=")
        values = pc.utf8_slice_codeunits(self._tags.filter(has_key), len(key) + 1)
        row = np.full(self._ways, -1)
        row[self._way[has_key.to_numpy(zero_copy_only=False)]] = np.arange(len(values))
        return values.take(pa.array(row, mask=row < 0)).fill_null("").to_pandas()


def read_osm_file(path: Path, network: str) -> RawStreets:
    stream = _Stream(path)
    parts, steps = [], 0
    with ThreadPoolExecutor(1) as helper, closing(stream.nodes()) as nodes:
        head_start = helper.submit(lambda: list(islice(nodes, _BATCHES_AHEAD)))
        try:
            for part in stream.ways(network):
                parts.append(part)
                steps += len(part.node)
                check_point_count(steps)
        finally:
            wait([head_start])
        ways = Ways.join(parts)
        needed = np.sort(ways.node)
        batches = chain(head_start.result(), nodes)
        used = Nodes.join([part.take(find(part.id, needed) >= 0) for part in batches])
    return assemble(ways, used, stream.date)


class Extracts:
    """Large files cut into boxes, all in one reading. Memory follows the boxes."""

    def __init__(self, paths: Sequence[Path], boxes: Sequence[Box], network: str) -> None:
        streams = [_Stream(path) for path in paths]
        self._boxes = boxes
        self._nodes = _nodes_in(streams, [box.grown(_GAP_MARGIN_M) for box in boxes])
        self._ways: list[list[Ways]] = [[] for _ in boxes]
        for ways in (part for stream in streams for part in stream.ways(network)):
            way = owner_of(ways.offsets)
            for found, nodes in zip(self._ways, self._nodes, strict=True):
                found.append(ways.take(np.unique(way[find(ways.node, nodes.id) >= 0])))
        self._date = min((stream.date for stream in streams if stream.date), default=None)

    def streets(self, index: int) -> RawStreets:
        ways = Ways.join(self._ways[index])
        return assemble(ways, self._nodes[index], self._date, self._boxes[index])


def _nodes_in(streams: Sequence[_Stream], boxes: Sequence[Box]) -> list[Nodes]:
    parts: list[list[Nodes]] = [[] for _ in boxes]
    for nodes in (part for stream in streams for part in stream.nodes()):
        for found, box in zip(parts, boxes, strict=True):
            found.append(nodes.take(box.holds(nodes.points)))
    return [Nodes.join(found) for found in parts]
