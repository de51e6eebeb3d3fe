"""Get each requested city, from the cache or from its source. One failure spares the rest."""

import errno
import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache as remembered
from pathlib import Path
from typing import Any

from streetdiff import cache
from streetdiff.arrays import Array, digest
from streetdiff.cities.build import build_city
from streetdiff.cities.city import City, pack_city, unpack_city
from streetdiff.cities.described import with_places
from streetdiff.errors import InputError, StreetdiffError
from streetdiff.notes import Note, warn
from streetdiff.progress import tracked
from streetdiff.settings import Reading, Tiling
from streetdiff.sources import files, samples
from streetdiff.sources.area import Area, choose_area
from streetdiff.sources.osm.extracts import Extracts, check_extract
from streetdiff.sources.raw import RawStreets
from streetdiff.sources.request import Request, with_fitting_where
from streetdiff.workers import Workers

Outcome = City | StreetdiffError
_FAIR_DOWNLOADS = 50
_CITIES_PER_PASS = 100  # through an extract: their streets are all held at once
_OVERPASS = "Overpass"  # never its address, which may hold a private key


@dataclass(frozen=True)
class _Order:
    """A request with its ground settled."""

    index: int
    request: Request
    tiling: Tiling
    area: Area | None
    extracts: tuple[Path, ...]  # that it is cut from by streaming
    source: str
    content: str | None  # a hash, where one can be had without reading the streets
    paths: tuple[Path, ...] = ()  # that the hash is of


@dataclass(frozen=True)
class Product:
    """What the workers make of each city, and the cache keeps."""

    make: Callable[[City], dict[str, Array]]
    version: str  # changes with whatever shapes it, other than the source code


@dataclass(frozen=True)
class Prepared:
    """A city's product, and where its streets came from."""

    arrays: dict[str, Array]
    source: str
    content: str | None


def _pack_surveyed(city: City) -> dict[str, Array]:
    return pack_city(with_places(city))


_PACKED_CITY = Product(_pack_surveyed, "city")


class Preparation:
    """Makes each request under each tiling, all in one batch, so that no worker waits.

    Outcomes are numbered through the requests, for each tiling in turn. `elsewhere` runs tasks as
    `Workers.run` does, on machines that cannot read the files.
    """

    def __init__(
        self,
        tilings: Sequence[Tiling],
        workers: Workers,
        product: Product = _PACKED_CITY,
        elsewhere: Callable[..., Iterator[tuple[_Order, Any]]] | None = None,
    ) -> None:
        self._tilings, self._workers = tilings, workers
        self._product, self._elsewhere = product, elsewhere
        self._digest_of = remembered(files.content_digest)
        self._first_stamp_of = remembered(_stamp)
        self._outcomes: dict[int, Prepared | StreetdiffError] = {}  # not yet handed on

    def run(self, requests: Sequence[Request]) -> list[Outcome]:
        """Each request's city, or why there is none."""
        requests = with_fitting_where(requests)
        found = {
            index: _city_of(requests[index % len(requests)], outcome)
            if isinstance(outcome, Prepared)
            else outcome
            for index, outcome in self.outcomes(requests)
        }
        return [found[index] for index in range(len(found))]

    def outcomes(
        self, requests: Sequence[Request]
    ) -> Iterator[tuple[int, Prepared | StreetdiffError]]:
        """Each request's number and product, as it is finished, so that few are held at once."""
        cache.check_writable()
        missing = []
        wanted = itertools.product(self._tilings, with_fitting_where(requests))
        for index, (tiling, request) in enumerate(wanted):
            with self._noting_failure(index):
                order = self._order(index, request, tiling)
                if not self._from_cache(order):
                    missing.append(order)
            yield from self._finished()
        downloads = {order.request.label for order in missing if order.source == _OVERPASS}
        if len(downloads) > _FAIR_DOWNLOADS:
            warn(
                Note(
                    "many_downloads",
                    "Overpass is a shared service.",
                    "For this many cities, prefer {--osm:FILE}.",
                )
            )
        step, tasks, progress = "Preparing cities", self._tasks(missing), self._workers.progress
        if self._elsewhere:
            built = tracked(self._elsewhere(_build, tasks, progress), len(missing), step, progress)
        else:
            built = self._workers.run(step, _build, tasks, len(missing))
        for order, outcome in built:
            if self._has_changed(order):
                self._outcomes[order.index] = InputError(
                    f"{order.source} changed while it was read. Run again once it is written."
                )
            elif isinstance(outcome, StreetdiffError):
                self._outcomes[order.index] = outcome
            else:
                cache.store("cities", self._key(order), outcome)
                self._accept(order, outcome)
            yield from self._finished()
        yield from self._finished()

    def _finished(self) -> list[tuple[int, Prepared | StreetdiffError]]:
        finished, self._outcomes = self._outcomes, {}
        return list(finished.items())

    def _has_changed(self, order: _Order) -> bool:
        """Whether the streets that were read may be other than those that were hashed."""
        try:
            return any(
                _stamp(path) != self._first_stamp_of(path)
                # The hash also covers sidecars. An extract has none, and takes long to hash.
                or (not order.extracts and files.content_digest(path) != self._digest_of(path))
                for path in order.paths
            )
        except (OSError, StreetdiffError):
            return True

    @contextmanager
    def _noting_failure(self, index: int) -> Iterator[None]:
        try:
            yield
        except StreetdiffError as error:
            self._outcomes[index] = error

    def _order(self, index: int, request: Request, tiling: Tiling) -> _Order:
        source, reading = request.source, request.reading
        area = choose_area(reading, tiling, request.place)
        extracts = reading.osm if source is None else ()
        if isinstance(source, Path) and area is not None and files.format_of(source) == "osm":
            extracts = (source,)
        for path in extracts:
            check_extract(path)
        if paths := extracts or ((source,) if isinstance(source, Path) else ()):
            for path in filter(Path.exists, paths):
                self._first_stamp_of(path)
            digests = [self._digest_of(path) for path in paths]
            is_sample = files.format_of(paths[0]) == "sample"
            name = (
                f"sample:{samples.slug(paths[0].stem)}"
                if is_sample
                else ", ".join(p.name for p in paths)
            )
            return _Order(
                index, request, tiling, area, extracts, name, "+".join(digests), tuple(paths)
            )
        name = _OVERPASS if source is None else type(source).__name__
        return _Order(index, request, tiling, area, (), name, None)

    def _key(self, order: _Order) -> str:
        reading = replace(order.request.reading, boundary=None, osm=(), atlas=None)
        area = order.area and (order.area.kind, order.area.polygon.wkb_hex)
        return cache.key_for(self._product.version, order.content, area, reading, order.tiling)

    def _from_cache(self, order: _Order) -> bool:
        stored = order.content and cache.fetch("cities", self._key(order))
        if stored:
            self._accept(order, stored)
        return bool(stored)

    def _accept(self, order: _Order, arrays: dict[str, Array]) -> None:
        self._outcomes[order.index] = Prepared(arrays, order.source, order.content)

    def _tasks(self, orders: list[_Order]) -> Iterator[tuple[_Order, tuple[Any, ...]]]:
        """Files are read by the workers. Servers and extracts are read here, one at a time."""
        streamed: dict[object, list[_Order]] = {}
        for order in sorted(orders, key=_largest_first):
            request = order.request
            if order.extracts:
                streamed.setdefault((order.extracts, request.reading.network), []).append(order)
            elif isinstance(request.source, Path) and self._elsewhere:
                with self._noting_failure(order.index):
                    yield self._task(order, files.read_file(request.source, request.reading))
            elif isinstance(request.source, Path):
                yield self._task(order, request.source)
            else:
                with self._noting_failure(order.index):
                    raw = self._fetch(order)
                    order = replace(order, content=_digest_of_streets(raw))
                    if not self._from_cache(order):
                        yield self._task(order, raw)
        for group in streamed.values():
            for start in range(0, len(group), _CITIES_PER_PASS):
                yield from self._tasks_from_extracts(group[start : start + _CITIES_PER_PASS])

    def _fetch(self, order: _Order) -> RawStreets:
        request = order.request
        if request.source is not None:
            return files.read_object(request.source, request.reading)
        from streetdiff.sources.osm import overpass  # its HTTP client is slow to import

        assert order.area is not None
        overpass.check_download_size(order.area.box)
        box = order.area.reading_box(order.tiling)
        return overpass.download(box, request.reading)

    def _tasks_from_extracts(
        self, orders: list[_Order]
    ) -> Iterator[tuple[_Order, tuple[Any, ...]]]:
        boxes = [order.area.reading_box(order.tiling) for order in orders if order.area]
        try:
            extracts = Extracts(orders[0].extracts, boxes, orders[0].request.reading.network)
        except StreetdiffError as error:
            self._outcomes |= {order.index: error for order in orders}
            return
        for number, order in enumerate(orders):
            with self._noting_failure(order.index):
                yield self._task(order, extracts.streets(number, order.request.reading))

    def _task(self, order: _Order, source: Path | RawStreets) -> tuple[_Order, tuple[Any, ...]]:
        reading = replace(order.request.reading, boundary=None)
        return order, (source, order.area, reading, order.tiling, self._product)


def _city_of(request: Request, prepared: Prepared) -> City:
    city = unpack_city(request.label, prepared.arrays).with_facts(
        source=prepared.source, sha256=prepared.content, attributes=dict(request.attributes)
    )
    return replace(city, request=request)


def _largest_first(order: _Order) -> int:
    """So that no worker is left with a large file at the end. Other sources keep their order."""
    return -sum(
        path.stat().st_size for path in order.paths if path.is_file() and not order.extracts
    )


def _stamp(path: Path) -> tuple[int, ...]:
    """Changes when a file is written or replaced, even if its content is then put back."""
    if path.is_dir():  # its own times also move with files that are not read
        return ()
    status = path.stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _digest_of_streets(raw: RawStreets) -> str:
    arrays = [*vars(raw.paths).values(), *(vars(raw.graph).values() if raw.graph else ())]
    arrays += raw.attributes.columns.values()
    texts = {name: values.tolist() for name, values in raw.attributes.texts.items()}
    optional = [None if array is None else digest(array) for array in (raw.directions, raw.tile)]
    return cache.key_of(
        digest(*arrays),
        optional,
        list(raw.attributes),
        texts,
        raw.kind,
        raw.date,
        raw.notes,
        raw.keep_repeats,
    )


def _build(
    source: Path | RawStreets, area: Area | None, reading: Reading, tiling: Tiling, product: Product
) -> dict[str, Array] | StreetdiffError:
    try:
        raw = files.read_file(source, reading) if isinstance(source, Path) else source
        return product.make(
            build_city(replace(raw, date=raw.date or reading.date), area, reading, tiling)
        )
    except StreetdiffError as error:
        return error
    except Exception as error:
        if getattr(error, "errno", None) == errno.ENOSPC:
            raise
        return StreetdiffError(f"It could not be prepared ({error!r}). Please report this.")
