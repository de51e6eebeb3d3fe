"""The large tables of a result, as Parquet with a row group per city."""

import json
import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from streetdiff.arrays import Array
from streetdiff.cities.city import City
from streetdiff.cities.described import STORED_GRIDS
from streetdiff.errors import InputError
from streetdiff.inference.trials import Verdicts
from streetdiff.results.migration import present_rows
from streetdiff.sources.tags.values import STANDARD
from streetdiff.tiles.container import Tiles
from streetdiff.tiles.cut import pack

_TEXT = pa.dictionary(pa.int32(), pa.string())
_GEO = {
    "version": "1.0.0",
    "primary_column": "geometry",
    "columns": {"geometry": {"encoding": "WKB", "geometry_types": ["LineString"]}},
}
_STREETS = pa.schema(
    {"city": _TEXT, "tile": _TEXT, "u": pa.int32(), "v": pa.int32()}
    | {"street_count_u": pa.int16(), "street_count_v": pa.int16()}
    | {"highway": _TEXT, "name": _TEXT, "geometry": pa.binary()},
    metadata={"geo": json.dumps(_GEO)},
)
_SCORES = pa.schema(
    dict.fromkeys(("city", "tile", "opponent", "model"), _TEXT)
    | {"fold": pa.int32(), "score": pa.float32(), "node_share": pa.float32()}
    | {"block": pa.int64(), "hit": pa.float32()}
)
_WINDOWS = pa.schema({"city": _TEXT, "tile": _TEXT, "descriptions": pa.list_(pa.float32())})
# Well-known binary for a line of two points. Shapely would make an object of each of millions.
_WKB_LINE = np.dtype([("order", "u1"), ("type", "<u4"), ("count", "<u4"), ("ends", "<f8", (2, 2))])


class CityParquet:
    """Compressed in memory or on disk, and read one city at a time."""

    def __init__(self, source: pa.Buffer | Path) -> None:
        self._source = source
        self._stamp = self._current_stamp()

    @classmethod
    def of(cls, schema: pa.Schema, tables: Iterable[pa.Table]) -> Self:
        sink = pa.BufferOutputStream()
        _write_by_city(sink, schema, tables)
        return cls(sink.getvalue())

    def _current_stamp(self) -> object:
        found = self._source.stat() if isinstance(self._source, Path) else None
        return found and (found.st_size, found.st_mtime_ns)

    def _checked_source(self) -> pa.Buffer | Path:
        if self._current_stamp() != self._stamp:
            raise InputError(
                f"{self._source} has changed since it was opened. Open the result again."
            )
        return self._source

    def read(self, cities: Iterable[int]) -> pa.Table:
        try:
            with pq.ParquetFile(self._checked_source()) as file:
                table = file.read_row_groups(list(cities), use_threads=False)
        except (pa.ArrowException, OSError, IndexError) as error:
            raise InputError(
                f"Cannot read {self._source} ({error}). Run the study again."
            ) from None
        return present_rows(table)

    def tiles_of(
        self, city: int, names: Sequence[str], outlines: Array, radius_m: Array
    ) -> tuple[Tiles, Array]:
        """Of the streets: a city's tiles, and their junctions in degrees."""
        return _tiles_from(self.read([city]), names, outlines, radius_m)

    def write(self, path: Path) -> None:
        if isinstance(source := self._checked_source(), Path):
            shutil.copyfile(source, path)
        else:
            path.write_bytes(source)

    def saved_as(self, path: Path) -> "CityParquet":
        """Saving may have replaced the very file that this was read from."""
        is_same = isinstance(self._source, Path) and self._source == path.resolve()
        return CityParquet(path.resolve()) if is_same else self


def _coded(codes: Array, texts: Sequence[str]) -> pa.Array:
    return pa.DictionaryArray.from_arrays(codes.astype(np.int32), pa.array(texts, pa.string()))


def _texts_or_nulls(texts: Array | None, size: int) -> pa.Array:
    if texts is None:
        return pa.nulls(size, _TEXT)
    return pa.array(texts, pa.string(), mask=texts == "").dictionary_encode()


class Unsaved:
    """A large table of a study's cities, tabulated only when it is read or saved."""

    def __init__(
        self, cities: Sequence[City], schema: pa.Schema, table_of: Callable[[City], pa.Table]
    ) -> None:
        self._cities, self._schema, self._table_of = cities, schema, table_of

    def read(self, cities: Iterable[int]) -> pa.Table:
        return pa.concat_tables(self._table_of(self._cities[number]) for number in cities)

    def tiles_of(self, city: int, *_: object) -> tuple[Tiles, Array]:
        return self._cities[city].tiles, self._cities[city].points

    def write(self, path: Path) -> None:
        with path.open("wb") as file:
            _write_by_city(file, self._schema, map(self._table_of, self._cities))

    def saved_as(self, path: Path) -> Self:
        return self


def tables_of_cities(cities: Sequence[City]) -> dict[str, CityParquet | Unsaved]:
    """Their "streets" and, if some have none, the "windows" that stand in for those."""
    cities = [replace(city, request=None) for city in cities]
    tables: dict[str, CityParquet | Unsaved] = {
        "streets": Unsaved(cities, _STREETS, _streets_table)
    }
    if streetless := [city for city in cities if not city.has_streets]:
        measures = [(name, pa.float64()) for name in streetless[0].surveyed if name != "place"]
        schema = pa.schema([*_WINDOWS, *measures])
        tables["windows"] = Unsaved(cities, schema, partial(_windows_table, schema))
    return tables


def _windows_table(schema: pa.Schema, city: City) -> pa.Table:
    if city.windows is None:
        return schema.empty_table()
    tiles = len(city.windows)
    starts = np.arange(tiles + 1, dtype=np.int32) * city.windows[0].size
    columns = [
        _coded(np.zeros(tiles), [city.label]),
        _coded(np.arange(tiles), city.table["tile"].tolist()),
        pa.ListArray.from_arrays(starts, city.windows.ravel()),
        *(city.surveyed[name] for name in schema.names[len(_WINDOWS) :]),
    ]
    return pa.table(columns, schema=schema)


def windows_in(table: pa.Table) -> tuple[dict[str, Array], Array]:
    """From one city's rows of "windows": its `surveyed` measures, and its `windows`."""
    measures = {name: table[name].to_numpy() for name in table.column_names[len(_WINDOWS) :]}
    values = pc.list_flatten(table["descriptions"]).to_numpy()
    return measures, values.reshape(len(table), STORED_GRIDS, -1)


def _write_by_city(sink: object, schema: pa.Schema, tables: Iterable[pa.Table]) -> None:
    texts = [field.name for field in schema if field.type == _TEXT]
    with pq.ParquetWriter(sink, schema, compression="zstd", use_dictionary=texts) as writer:
        for table in tables:
            writer.write_table(table, max(len(table), 1))


def _streets_table(city: City) -> pa.Table:
    if not city.has_streets:
        return _STREETS.empty_table()
    edges, attributes = city.tiles.edges, city.street_attributes()
    lines = np.zeros(len(edges), _WKB_LINE)
    lines["order"], lines["type"], lines["count"], lines["ends"] = 1, 2, 2, city.points[edges]
    wkb = pa.Array.from_buffers(
        pa.binary(lines.itemsize), len(lines), [None, pa.py_buffer(lines.tobytes())]
    )
    columns = [
        _coded(np.zeros(len(edges)), [city.label]),
        _coded(city.tiles.street_tile, city.table["tile"].tolist()),
        *edges.T.astype(np.int32),
        *city.tiles.street_count[edges].T,
        *(_texts_or_nulls(attributes.get(name), len(edges)) for name in STANDARD),
        wkb.cast(pa.binary()),
    ]
    return pa.table(columns, schema=_STREETS)


def _tiles_from(
    streets: pa.Table, names: Sequence[str], outlines: Array, radius_m: Array
) -> tuple[Tiles, Array]:
    """Exactly the tiles that were saved, and their junctions in degrees."""
    edges = np.column_stack([streets[end].to_numpy() for end in "uv"])
    size = edges.max(initial=-1) + 1
    points, counts, tile = np.zeros((size, 2)), np.zeros(size, np.int16), np.zeros(size, np.int64)
    points[edges] = np.frombuffer(b"".join(streets["geometry"].to_pylist()), _WKB_LINE)["ends"]
    counts[edges] = np.column_stack([streets[f"street_count_{end}"].to_numpy() for end in "uv"])
    place = pc.index_in(streets["tile"].cast(pa.string()), pa.array(names, pa.string()))
    tile[edges] = place.to_numpy()[:, None]
    return pack(points, counts, edges, tile, outlines, radius_m), points


def scores_parquet(
    cities: Sequence[City], verdicts: Iterable[Mapping[tuple[str, str], Verdicts]]
) -> CityParquet:
    """`verdicts` has, for each city in turn, its verdicts by opponent and model."""
    return CityParquet.of(_SCORES, map(_scores_table, cities, verdicts))


def _scores_table(city: City, verdicts: Mapping[tuple[str, str], Verdicts]) -> pa.Table:
    if not verdicts:
        return _SCORES.empty_table()
    tiles, found = len(city.tiles), verdicts.values()
    margin = np.concatenate([side.margin for side in found])
    absent = np.full(tiles, np.nan, np.float32)
    share = np.concatenate(
        [absent if side.node_share is None else side.node_share for side in found]
    )
    group = np.arange(len(found)).repeat(tiles)
    opponents, models = (
        pa.array(texts).dictionary_encode() for texts in zip(*verdicts, strict=True)
    )
    columns = [
        _coded(np.zeros(len(margin)), [city.label]),
        _coded(np.tile(np.arange(tiles), len(found)), city.table["tile"].tolist()),
        opponents.take(group),
        models.take(group),
        np.concatenate([side.split.fold for side in found]).astype(np.int32),
        pa.array(margin, mask=np.isnan(margin)),
        pa.array(share, mask=np.isnan(share)),
        np.concatenate([side.split.block for side in found]).astype(np.int64),
        pa.array(np.concatenate([side.hit for side in found]), mask=np.isnan(margin)),
    ]
    return pa.table(columns, schema=_SCORES)
