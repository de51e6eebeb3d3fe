"""Read with GDAL in a process of its own, which has one driver and no network.

GDAL's drivers and settings belong to a whole process. Apart, they can be cut down without touching
the caller's GDAL, and a file that crashes GDAL is only a file that cannot be read.

A GIS file is read with its companions, such as a Shapefile's `.dbf`, and nothing else. No SQLite
table may read other files, and links are not followed: GML is read without its schema, KML without
its network links, and GeoJSON whose coordinate system is a link needs `--crs` unless it is in
degrees. A database view that calls SpatiaLite's functions cannot be read.
"""

import atexit
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd
import pyogrio
import shapely

_CONFINED = {
    # No such kind of proxy exists, so every request fails before it connects.
    "GDAL_HTTP_PROXY": "none://offline",
    "GDAL_HTTPS_PROXY": "none://offline",
    "CPL_VSIL_CURL_ALLOWED_FILENAME": "none",
    "PROJ_NETWORK": "OFF",
    "GML_DOWNLOAD_SCHEMA": "NO",
    "GML_SKIP_RESOLVE_ELEMS": "ALL",
    "LIBKML_EXTERNAL_STYLE": "NO",
    # These two give SQLite its tables that read other files. Shapes are read without them.
    "SPATIALITE_LOAD": "NO",
    "OGR_SQLITE_STATIC_VIRTUAL_OGR": "NO",
    "OGR_SQLITE_ALLOW_EXTERNAL_ACCESS": "NO",
    "OGR_SQLITE_LOAD_EXTENSIONS": "",
}


@dataclass(frozen=True)
class Dataset:
    """A staged file, with the only driver that may open it."""

    path: Path
    driver: str

    def layers(self) -> dict[str, str]:
        """Each layer's name, and the type of geometry that it declares."""
        return {name: str(kind) for name, kind in self._call(pyogrio.list_layers)}

    def info(self, layer: str) -> dict[str, Any]:
        """What `pyogrio.read_info` says of a layer."""
        return dict(self._call(pyogrio.read_info, layer=layer))

    def read(self, **options: Any) -> pd.DataFrame:
        """The rows by feature id, with any geometry. Takes the options of `pyogrio.raw.read`."""
        about, ids, wkb, cells = self._call(
            pyogrio.raw.read, return_fids=True, datetime_as_string=True, **options
        )
        table = pd.DataFrame(dict(zip(about["fields"], cells, strict=True)), index=ids)
        if wkb is None:
            return table
        shapes = shapely.from_wkb(wkb, on_invalid="ignore")
        return gpd.GeoDataFrame(table, geometry=shapes, crs=about["crs"])

    def _call(self, function: Callable[..., Any], **options: Any) -> Any:
        path = self.path.absolute()
        name = f"CSV:{path}" if self.driver == "CSV" else str(path)  # whatever its suffix
        return _worker.call(self.driver, function, name, options)


class _Worker:
    """The process. It is kept for the next file of its driver, and ends with this one."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        """Start without a process. A forked child must not use its parent's."""
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._driver = ""

    def call(
        self, driver: str, function: Callable[..., Any], path: str, options: dict[str, Any]
    ) -> Any:
        with self._lock:
            if self._process is None or self._process.poll() is not None or driver != self._driver:
                self.stop()
                self._process, self._driver = _start(driver), driver
            try:
                assert self._process.stdin and self._process.stdout
                pickle.dump((function, path, options), self._process.stdin)
                self._process.stdin.flush()
                reply = pickle.load(self._process.stdout)
            except (EOFError, OSError, pickle.UnpicklingError):
                self.stop()
                raise RuntimeError("GDAL crashed on it, or ran out of memory") from None
            except BaseException:  # such as Ctrl-C: the reply must not answer the next call
                self.stop()
                raise
        if isinstance(reply, Exception):
            raise reply
        return reply

    def stop(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            with suppress(OSError), process:  # leaving closes its pipes, and waits
                process.kill()


def _start(driver: str) -> subprocess.Popen[bytes]:
    # With no_proxy, requests to the hosts that it lists would pass the proxy by.
    inherited = {name: value for name, value in os.environ.items() if name.lower() != "no_proxy"}
    others = [name for name in pyogrio.list_drivers() if name != driver]
    unlisted = inherited.get("GDAL_SKIP", "")  # its names are parted by commas, or else by spaces
    own = {
        "GDAL_SKIP": ",".join([*others, *unlisted.split("," if "," in unlisted else None)]),
        "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
        "OPENBLAS_NUM_THREADS": "1",
    }
    return subprocess.Popen(
        [sys.executable, "-P", "-W", "ignore", Path(__file__).with_name("gdal_worker.py")],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=inherited | _CONFINED | own,
    )


_worker = _Worker()
atexit.register(_worker.stop)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_worker.forget)
