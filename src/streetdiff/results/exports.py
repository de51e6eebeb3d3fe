"""The copies of a result's tables that other programs open, and the credits that go with them."""

import io
import re
from collections.abc import Collection, Mapping
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError

from streetdiff.arrays import Array
from streetdiff.cities.city import with_outlines
from streetdiff.results.migration import UNEXPORTED_TABLES
from streetdiff.results.record import Record
from streetdiff.results.schema import Schema
from streetdiff.sources.licences import GEONAMES_CREDIT, street_credits
from streetdiff.sources.raw import OPENSTREETMAP

_FORMULA = re.compile(r"[=+\-@\t\r](?![\d.]+, ?-?[\d.]+$)")  # a southern lat,lon is no formula


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def exports_of(tables: Collection[str], schemas: Mapping[str, Schema]) -> dict[str, list[str]]:
    """The files that these tables are exported to, each with its tables in the order of layers."""
    unknown = [Schema(name) for name in tables if name not in (*schemas, *UNEXPORTED_TABLES)]
    files: dict[str, list[str]] = {}
    for schema in (*schemas.values(), *unknown):
        if schema.name in tables and schema.export:
            files.setdefault(schema.export, []).append(schema.name)
    return files


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """With ten significant digits, and no cell that a spreadsheet would run."""
    text = csv_text(table, "{:.10g}")
    # Excel reads UTF-8 only after a byte-order mark.
    path.write_text(text, "ascii" if text.isascii() else "utf-8-sig")


def csv_text(table: pd.DataFrame, form: str) -> str:
    """With its decimal numbers in this form."""
    columns = [_as_cells(column, form) for _, column in table.items()]
    safe = pd.DataFrame(dict(enumerate(columns))).set_axis(list(map(_as_text, table)), axis=1)
    return str(safe.to_csv(index=False, lineterminator="\n"))


def _as_cells(column: pd.Series, form: str) -> Array:
    """Each distinct value is formatted once, since a table of pairs repeats most of them."""
    codes, values = pd.factorize(column)
    as_cell = form.format if column.dtype.kind == "f" else _as_text
    cells: Array = np.array([*map(as_cell, values.tolist()), ""], object)[codes]
    return cells


def with_shapes(table: pd.DataFrame) -> gpd.GeoDataFrame:
    """A table as a map: from its `geometry`, which is WKB in degrees, or from its outlines."""
    if "geometry" not in table:
        return with_outlines(table)
    shapes = shapely.from_wkb(table["geometry"].to_numpy(object))
    return gpd.GeoDataFrame(table.drop(columns="geometry"), geometry=shapes, crs=4326)


def write_geopackage(tables: Mapping[str, pd.DataFrame], path: Path, credit: str) -> None:
    """A layer for each table, under its name and in this order, with the credit in its metadata."""
    (name, first), *others = tables.items()
    content = io.BytesIO()  # GDAL's errors carry no errno, so Python does the writing
    _write_layer(first, name, content, credit)
    path.write_bytes(content.getbuffer())
    for name, table in others:
        try:
            _write_layer(table, name, path, credit)  # GDAL adds no layer to a file in memory
        except (DataLayerError, DataSourceError) as error:
            raise OSError(f"Cannot add the layer {name} to {path.name}: {error}") from error


def _write_layer(table: pd.DataFrame, name: str, file: Path | io.BytesIO, credit: str) -> None:
    kind = None if "geometry" in table else "Polygon"
    pyogrio.write_dataframe(
        with_shapes(table),
        file,
        name,
        "GPKG",
        geometry_type=kind,
        layer_metadata={"COPYRIGHT": credit},
    )


def credits_of(record: Record) -> list[str]:
    """A line each for the cities' streets, for any atlas or targets, and for the place names."""
    kinds = [facts.kind for facts in record.sources.values()]
    # OpenStreetMap's credit alone does not say of what it is.
    of_the_map = street_credits([OPENSTREETMAP])
    credits = [f"Map data {one}" if one in of_the_map else one for one in street_credits(kinds)]
    if others := record.other_kinds:
        credits.append(f"The atlas and other cities: {' '.join(street_credits(others))}")
    return [*credits, GEONAMES_CREDIT]
