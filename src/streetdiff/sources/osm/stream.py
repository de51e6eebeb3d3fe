"""Stream the nodes and ways of one OpenStreetMap file through osmium, in batches."""

import os
import re
import subprocess
import sys
import zlib
from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from streetdiff import limits
from streetdiff.arrays import Array
from streetdiff.errors import InputError
from streetdiff.sources.formats.content import head_of, packing_of, unpacked
from streetdiff.sources.osm.way_tags import OplTags
from streetdiff.sources.osm.ways import Nodes, OsmWays
from streetdiff.sources.tags import filters

_BLOCK_BYTES = 1 << 22
_LONGEST_TAG_BYTES = 1 << 20
_FREE_BYTES = 1 << 25  # up to this size, the limit on packing does not apply
_DELETED = re.compile(rb"""<(node|way)\s(?=[^<]*?\baction\s*=\s*["']delete["'])([^<]*)""")
_ID = re.compile(rb"""\bid\s*=\s*["'](-?\d{1,18})["']""")
_FAILURE = re.compile(rb"<(?:remark>\s*(?=runtime error)|error>)([^<]{0,300})")
_LOCATED_STEP = re.compile(rb"<nd\s[^<]*?lat\s*=")
_DATE = re.compile(rb"""<meta\s+osm_base=["'](\d{4}-\d\d-\d\d)""")

_COLUMNS = {"nodes": ["tags", "x", "y"], "ways": ["tags", "nodes"]}
# Short queues keep osmium's memory flat when it decodes faster than we read.
_LEAN_OSMIUM = {"OSMIUM_POOL_THREADS": "2"} | {
    f"OSMIUM_MAX_{queue}_QUEUE_SIZE": "3" for queue in ("INPUT", "OSMDATA", "OUTPUT", "WORK")
}


@dataclass
class XmlSurvey:
    """An editor's deletions, by "nodes" and "ways", and what Overpass adds to a reply."""

    deleted_ids: dict[str, list[int]] = field(default_factory=lambda: {"nodes": [], "ways": []})
    has_locations_on_ways: bool = False
    date: str | None = None


def survey_xml(path: Path) -> XmlSurvey:
    """Read a file through once. The reply to a failed query is refused."""
    stamp = _DATE.search(head_of(path))
    survey = XmlSurvey(date=stamp[1].decode() if stamp else None)
    for text in _whole_tags(path):
        if failure := _FAILURE.search(text):
            cause = failure[1].decode(errors="replace").strip()
            raise InputError(f"{path} is the reply to a failed query ({cause}). Download it again.")
        for kind, attributes in _DELETED.findall(text) if b"delete" in text else ():
            survey.deleted_ids[f"{kind.decode()}s"] += map(int, _ID.findall(attributes)[:1])
        if not survey.has_locations_on_ways:
            survey.has_locations_on_ways = _LOCATED_STEP.search(text) is not None
    return survey


def _whole_tags(path: Path) -> Iterator[bytes]:
    """The file in blocks that are cut before a "<", which no value can hold."""
    # Map data packs about 15 to 1. A file that packs far tighter only wastes time and memory.
    room_bytes = max(limits.OSM_PACKING * path.stat().st_size, _FREE_BYTES)
    rest = b""
    with unpacked(path) as file, suppress(OSError, EOFError, zlib.error):  # osmium names damage
        while block := file.read(_BLOCK_BYTES):
            if file.tell() > room_bytes:
                raise InputError(
                    f"{path} unpacks to over {limits.OSM_PACKING} times its size, which is the "
                    "limit, and no map does. Download it again."
                )
            text, bracket, tail = (rest + block).rpartition(b"<")
            yield text
            rest = bracket + tail[:_LONGEST_TAG_BYTES]
    yield rest


def is_pbf(path: Path) -> bool:
    """Whether a file starts as OpenStreetMap's PBF does."""
    return b"OSMHeader" in head_of(path)[:20]


class OsmStream:
    """One file's nodes and ways in batches. Each is read in a separate pass, in any order."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._is_xml = not is_pbf(path)
        self._format = f"osm.{packing_of(path)}".rstrip(".") if self._is_xml else "pbf"
        self._survey = survey_xml(path) if self._is_xml else XmlSurvey()
        self._has_locations_on_ways = self._survey.has_locations_on_ways
        self.date = self._survey.date

    def _dump(self, kind: str) -> Iterator[bytes]:
        script = Path(__file__).with_name("osmium_worker.py")
        command = [sys.executable, "-P", str(script), self._format, kind]
        pipe, environment = subprocess.PIPE, os.environ | _LEAN_OSMIUM
        with (
            self.path.open("rb") as file,
            subprocess.Popen(
                command, stdin=file, stdout=pipe, stderr=pipe, env=environment
            ) as dump,
        ):
            assert dump.stdout is not None and dump.stderr is not None
            while text := dump.stdout.read(1 << 21) + dump.stdout.readline():
                if text.endswith(b"\n"):  # a half line means that osmium failed, and will say why
                    yield text
            message = dump.stderr.read().decode(errors="replace").strip()
        if "HasHistory" in message:
            raise self._history_error()
        if dump.returncode:
            raise InputError(
                f"Cannot read {self.path} as OpenStreetMap data: {message}. "
                "If it is truncated or damaged, download it again."
            )
        if stamp := re.search(r"^\d{4}-\d\d-\d\d", message, re.MULTILINE):
            self.date = stamp.group()
        if "LocationsOnWays" in message:
            self._has_locations_on_ways = True

    def _history_error(self) -> InputError:
        return InputError(
            f"{self.path} holds the map's history or changes, not the map of one day. "
            "Give an ordinary extract, or cut one day from a history with `osmium time-filter`."
        )

    def _batches(self, kind: str) -> Iterator[pa.RecordBatch]:
        entity = kind.removeprefix("located ")
        metadata = ["version", "visible"] if self._is_xml else []
        last_row = np.zeros((0, 2), np.int64)
        for text in self._dump(kind):
            for batch in _parse(text, ["id", *metadata, *_COLUMNS[entity]]).to_batches():
                if not self._is_xml:
                    yield batch
                    continue
                ids, versions = (_numbers(batch[name], pa.int64()) for name in ("id", "version"))
                rows = np.concatenate([last_row, np.column_stack([ids, versions])])
                if _has_two_versions(rows):
                    raise self._history_error()
                last_row = rows[-1:]
                is_visible = pc.equal(batch["visible"], "dV").to_numpy(zero_copy_only=False)
                yield batch.filter(is_visible & ~np.isin(ids, self._survey.deleted_ids[entity]))

    def nodes(self) -> Generator[Nodes]:
        """Every node with a position, also those whose position is stored only in a highway."""
        for batch in self._batches("nodes"):
            yield _located_nodes(batch)
        if self._has_locations_on_ways:  # known once the pass above has seen the header
            for batch in self._batches("located ways"):
                steps = pc.split_pattern(pc.utf8_slice_codeunits(batch["nodes"], 1), ",").flatten()
                fields = pc.extract_regex(steps, "(?P<id>n[^x]+)(?P<x>x[^y]*)(?P<y>y.*)")
                yield _located_nodes(pa.RecordBatch.from_struct_array(fields.drop_null()))

    def ways(self, network: str) -> Iterator[OsmWays]:
        """The ways that belong to a network."""
        for batch in self._batches("ways"):
            tags = OplTags(batch["tags"])
            keep = filters.wanted(tags, network) & (pc.binary_length(batch["nodes"]).to_numpy() > 1)
            kept = batch.filter(keep)
            refs = pc.split_pattern(pc.utf8_slice_codeunits(kept["nodes"], 1), ",")
            yield OsmWays(
                _numbers(kept["id"], pa.int64()),
                filters.direction(tags, network)[keep],
                _numbers(refs.flatten(), pa.int64()),
                refs.offsets.to_numpy().astype(np.int64),
                kept["tags"].to_numpy(zero_copy_only=False),
            )


def _has_two_versions(ids_and_versions: Array) -> bool:
    stated = ids_and_versions[ids_and_versions[:, 1] > 0]
    ids, versions = stated[np.argsort(stated[:, 0], kind="stable")].T
    return bool(((np.diff(ids) == 0) & (np.diff(versions) != 0)).any())


def _located_nodes(batch: pa.RecordBatch) -> Nodes:
    located = batch.filter(pc.not_equal(batch["x"], "x"))
    points = np.column_stack([_numbers(located[axis], pa.float64()) for axis in "xy"])
    return Nodes(_numbers(located["id"], pa.int64()), points)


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
