"""An `Atlas`: search it by name, by vector or by tile, and take any entry as a `City`."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache as remembered
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from streetdiff import cache
from streetdiff.arrays import Array, digest, offsets_of, under_prefix
from streetdiff.atlases.archive import ENTRIES, PROBE, VECTORS, Archive, windows_from
from streetdiff.atlases.lookup import find_entry
from streetdiff.atlases.probe import (
    ATLAS_DESCRIPTION,
    describe_entry,
    description_name,
    is_described_alike,
    tiles_in_use,
)
from streetdiff.atlases.streets import EntryStreets
from streetdiff.cities.city import City, city_of_figures, on_less_ground
from streetdiff.cities.facts import Facts
from streetdiff.cities.ground import COUNTRYSIDE, left_out_note
from streetdiff.descriptions.closest import Places
from streetdiff.descriptions.description import mean_of_windows
from streetdiff.descriptions.properties import tile_properties
from streetdiff.errors import InputError
from streetdiff.keywords import FilePath
from streetdiff.network.packed import PackedNetworks
from streetdiff.notes import Note, log
from streetdiff.settings import Tiling
from streetdiff.sources.atlas_names import PREFIX
from streetdiff.tiles.grid import LEAST_TILES, OUTLINE, cell_names

WORLD = Path(__file__).parents[1] / "data" / "world.atlas"
_COLUMNS = [
    *("key", "name", "title", "country", "continent", "lat", "lon", "date", "kind", "source"),
    *("origin", "area", "is_part", "tiles", *OUTLINE),
]


def open_atlas(path: FilePath | None = None) -> "Atlas":
    """The atlas in this file, or the packaged one.

    Raises:
        InputError: The file is absent, damaged, no atlas, of a newer format, or out of date.
    """
    return Atlas(Archive(WORLD if path is None else Path(path).expanduser()))


@remembered
def present_description() -> str:
    """Names the way in which this release describes, which is that of its packaged atlas."""
    return description_name(Archive(WORLD).arrays(PROBE))


def check_described_now(city: City) -> None:
    """Refuse a saved city whose descriptions are out of date, and cannot be made again."""
    if not city.has_streets and city.facts.described_as != present_description():
        raise InputError(
            f"{city.label} was saved without streets, by a release that described them in another "
            f"way. Run the study again with {city.facts.source} in its place."
        )


class Atlas:
    """Described cities. Entries are numbered from 0, and each part is read when it is first used.

    Vectors, figures and descriptions are always those of the running code: where the file's
    differ, they are made again from its streets and kept in the cache. So is the choice of tiles,
    unless it would leave an entry too few for a rate. An atlas without streets is then refused.

    Attributes:
        tiling: How every entry was cleaned and cut.
        reading: The options of `Reading` that every entry was read under.
        credit: Whose the streets are, and their licence.
        description: By which its entries are given.
        has_streets: False for one of figures only.
        identity: The same only for an atlas of the same content.
    """

    description = ATLAS_DESCRIPTION

    def __init__(self, archive: Archive) -> None:
        self._archive, manifest = archive, archive.manifest
        self.identity = archive.identity
        with archive.reading():
            self.tiling = Tiling(**manifest["tiling"])
            self.reading: dict[str, Any] = dict(manifest["reading"])
            self.credit: str = manifest["credit"]
            self.has_streets = bool(manifest.get("has_streets", True))  # format 1 always has
            self._chunk_offsets = offsets_of(np.array(manifest["entries_by_chunk"], np.int64))
            self._table = pd.DataFrame(archive.json(ENTRIES))
            self._names = self._table[_COLUMNS]
            if self._chunk_offsets[-1] != len(self._table):
                raise ValueError("its lists of entries differ")
        if not (self.has_streets or self._is_current):
            raise InputError(
                f"The atlas {archive.path} is out of date: streetdiff "
                f"{manifest.get('streetdiff_version')} described streets in another way, and it "
                "has none to describe again. Build it again from its sources with the command "
                "atlas build, or use it with that release."
            )

    def __len__(self) -> int:
        return len(self._table)

    def __repr__(self) -> str:
        return f"<Atlas {self._archive.path.name}: {len(self):,} entries>"

    def find(self, name: str) -> int:
        """The row of an entry, by its key, its title, its name, or "name, country".

        Raises:
            InputError: No entry has that name, or several do. The message offers a choice.
        """
        return find_entry(self._names, name)

    @cached_property
    def entries(self) -> pd.DataFrame:
        """A row per entry: its facts, its classic indicators, and its median tile's properties."""
        with self._archive.reading():
            classic = pd.DataFrame(self._table["indicators"].tolist()).apply(pd.to_numeric)
            figures = pd.DataFrame(self._described["figures"], columns=self._described["names"])
            names = self._names.assign(tiles=self._described.get("tiles", self._names["tiles"]))
            return pd.concat([names, classic, figures], axis=1)

    @cached_property
    def vectors(self) -> Array:
        """(entries, features) each one's `Profile.mean`, as float32."""
        return self._described["vectors"].astype(np.float32)

    @property
    def likeness_within(self) -> Array:
        """(entries,) each one's `Profile.likeness_within`."""
        return np.asarray(self.entries["likeness_within"], float)

    @cached_property
    def tiles(self) -> pd.DataFrame:
        """A row per tile of every entry, in their order: `entry`, `tile` and its outline."""
        return pd.concat(map(self._tiles_in, self._chunks), ignore_index=True)

    def tile_chunks(self) -> Iterator[tuple[pd.DataFrame, Array]]:
        """The rows of `tiles` with their mean descriptions, (tiles, columns), in little memory.

        A chunk holds whole entries.
        """
        for chunk in self._chunks:
            with self._archive.reading():
                descriptions = self._descriptions_in(chunk).astype(np.float32, copy=False)
            yield self._tiles_in(chunk), descriptions

    def tile_places(self, entries: Array | None = None) -> Iterator[Places]:
        """The tiles of these entries, or of all, to search for the closest."""
        for table, described in self.tile_chunks():
            is_kept = np.isin(table["entry"], table["entry"] if entries is None else entries)
            if is_kept.any():
                yield Places(table[is_kept], self.description.match_points(described[is_kept]))

    def _descriptions_in(self, chunk: int) -> Array:
        if not self.has_streets:
            rows = range(*self._chunk_offsets[chunk : chunk + 2])
            return np.vstack([mean_of_windows(self._windows_of(row)) for row in rows])
        if self._is_current:
            return self._archive.arrays(f"descriptions/{chunk}")["descriptions"]
        return self._afresh(chunk)["descriptions"]

    def _windows_of(self, row: int) -> Array:
        return windows_from(self._archive.arrays(f"windows/{row}"))

    def city(self, row: int, *, all_tiles: bool = False) -> City:
        """An entry as a `City`. It has at most cleaned streets, so its `network` is None.

        With `all_tiles`, it also has any countryside that another release stored with it.
        """
        row = range(len(self))[row]
        city = self._with_streets(row, all_tiles) if self.has_streets else self._of_figures(row)
        return city.with_facts(reading=self.reading | {"all_tiles": all_tiles})

    def stored_measures(self, row: int) -> dict[str, Array]:
        """What the patterns of an entry's tiles are read from, in an atlas without streets."""
        return _named("surveyed.", self._archive.arrays(f"tile_figures/{row}"))

    def _of_figures(self, row: int) -> City:
        entry, arrays = self._table.iloc[row], self._archive.arrays(f"tile_figures/{row}")
        with self._archive.reading():
            table, surveyed = _table_of(arrays), _named("surveyed.", arrays)
            windows = self._windows_of(row)
            if len(windows) != len(table):
                raise ValueError("an entry's windows are not those of its tiles")
            facts = replace(self._facts(entry), described_as=present_description())
            left_out = arrays["left_out"]
        return city_of_figures(entry["title"], table, left_out, facts, surveyed, windows)

    def _with_streets(self, row: int, all_tiles: bool) -> City:
        entry, arrays = self._table.iloc[row], self._archive.arrays(f"streets/{row}")
        with self._archive.reading():
            ground = EntryStreets.from_arrays(arrays)
            table = _table_of(arrays).assign(**tile_properties(ground.cut.tiles))
            networks = PackedNetworks.of(None, ground.network, ground.edge)
            tiles, points, facts = ground.cut.tiles, ground.cut.points, self._facts(entry)
            city = City(entry["title"], tiles, points, table, arrays["left_out"], facts, networks)
            is_used = None if self._is_current else tiles_in_use(ground, self.tiling.tile_size)
        if is_used is None or is_used.all():
            return city
        if all_tiles or is_used.sum() < LEAST_TILES:
            return city.with_facts(keeps_countryside=True)
        notes = [*left_out_note(np.full((~is_used).sum(), COUNTRYSIDE)), *facts.notes]
        return on_less_ground(city, is_used).with_facts(notes=notes)

    def _facts(self, entry: pd.Series) -> Facts:
        origin = entry["origin"] or entry["source"]
        held = "it" if self.has_streets else "only its figures, made"
        statement = "From the atlas {atlas}, which has {held} from {origin}."
        note = Note(
            "from_atlas", statement, atlas=self._archive.path.name, held=held, origin=origin
        )
        return Facts(
            entry["indicators"],
            entry["bearings"],
            float(entry["lat"]),
            float(entry["lon"]),
            kind=entry["kind"],
            date=None if pd.isna(entry["date"]) else entry["date"],
            area=entry["area"],
            network=self.reading["network"],
            tiling=self.tiling,
            precut=False,
            notes=[note],
            area_kind="urban",
            keeps_countryside=False,
            source=PREFIX + entry["key"],
            attributes={name: entry[name] for name in ("country", "continent")},
        )

    @property
    def _chunks(self) -> range:
        return range(len(self._chunk_offsets) - 1)

    def _tiles_in(self, chunk: int) -> pd.DataFrame:
        stored = self._archive.arrays(f"tiles/{chunk}")
        with self._archive.reading():
            table = pd.DataFrame({"entry": stored["entry"], "tile": cell_names(stored["cells"])})
            table = table.join(pd.DataFrame(stored["outlines"], columns=OUTLINE))
        if self._is_current:
            return table
        return table[self._afresh(chunk)["is_used"]].reset_index(drop=True)

    @cached_property
    def _is_current(self) -> bool:
        """Nearly every command asks, for its percentiles, so the answer is cached."""
        probe = self._archive.arrays(PROBE)

        def check() -> dict[str, Array]:
            with self._archive.reading():
                return {"is_current": np.array(is_described_alike(probe))}

        key = cache.key_for("probe", self.description.key, digest(*probe.values()))
        try:
            return bool(cache.fetch_or_compute("features", key, check)["is_current"])
        except OSError:  # reading an atlas needs no cache
            return bool(check()["is_current"])

    @cached_property
    def _described(self) -> dict[str, Array]:
        if self._is_current:
            stored = self._archive.arrays(VECTORS)
            with self._archive.reading():
                if not len(stored["vectors"]) == len(stored["figures"]) == len(self):
                    raise ValueError("its vectors are not those of its entries")
            return stored
        by_entry = ("vectors", "figures", "tiles")
        parts = [
            {name: fresh[name] for name in (*by_entry, "names")}
            for fresh in map(self._afresh, self._chunks)
        ]
        stacked = {name: np.concatenate([part[name] for part in parts]) for name in by_entry}
        return stacked | {"names": parts[0]["names"]}

    def _afresh(self, chunk: int) -> dict[str, Array]:
        """A chunk's entries as this code describes them."""
        with self._archive.reading():
            streets = self._archive.manifest["streets_sha256"]
        key = cache.key_for("atlas", self.description.key, streets, self.tiling, chunk)
        return cache.fetch_or_compute("features", key, partial(self._describe_again, chunk))

    def _describe_again(self, chunk: int) -> dict[str, Array]:
        cache.check_writable()
        if chunk == 0:
            log.info(f"Describing {self._archive.path.name} again: another release built it.")
        entries = []
        for row in range(*self._chunk_offsets[chunk : chunk + 2]):
            with self._archive.reading():
                ground = EntryStreets.from_arrays(self._archive.arrays(f"streets/{row}"))
                is_used = tiles_in_use(ground, self.tiling.tile_size)
                is_used |= is_used.sum() < LEAST_TILES
                described = describe_entry(ground.take(is_used), self.tiling.tile_size)
                entries.append(described | {"is_used": is_used})
        return {
            "vectors": np.array([entry["vector"] for entry in entries]),
            "figures": np.array([entry["figures"] for entry in entries]),
            "tiles": np.array([entry["is_used"].sum() for entry in entries]),
            "is_used": np.concatenate([entry["is_used"] for entry in entries]),
            "names": entries[0]["figure_names"],
            "descriptions": np.vstack([entry["descriptions"] for entry in entries]),
        }


def _table_of(arrays: dict[str, Array]) -> pd.DataFrame:
    """An entry's tiles, with their names, outlines and stored figures."""
    outlines = dict(zip(OUTLINE, arrays["outlines"].T, strict=True))
    return pd.DataFrame({"tile": cell_names(arrays["cells"])} | outlines | _named("table.", arrays))


def _named(prefix: str, arrays: dict[str, Array]) -> dict[str, Array]:
    return {
        name: values.astype(float) if values.dtype.kind == "f" else values
        for name, values in under_prefix(prefix, arrays).items()
    }
