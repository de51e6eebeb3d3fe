"""The ground that counts as a city.

A tile is in an area when its centre is, and is then used whole. A boundary is the union of its
file's polygons. With `--size` or `--area`, a file's centre is its median point. Under the paper's
protocol, the square is 0.2°.

`--size` and `--area` do not go with `--boundary`. A boundary belongs to one place, and must lie in
it or beside it: within 1 km of a `lat,lon`, and up to 30 km from the centre of a large city.
Several places take theirs from a table. Under `similar`, it is the subject's alone.
"""

from dataclasses import dataclass, replace

import numpy as np
import shapely

from streetdiff import limits
from streetdiff.arrays import Array
from streetdiff.errors import InputError
from streetdiff.geometry.earth import Box, Plane, great_circle_m, metres_per_degree, unwrap
from streetdiff.settings import DEFAULT_SIZE_KM, Reading, Tiling
from streetdiff.sources.boundary import holds, read_polygons
from streetdiff.sources.places import gazetteer
from streetdiff.sources.places.towns import Place

_OUTLYING_M = 100_000  # Tokyo's boundary has islands 1,000 km out
_REACH_M_PER_ROOT_HEAD = 12  # the radius of a round town of about 2,000 people per km²


@dataclass(frozen=True)
class Area:
    kind: str  # urban, square, admin or boundary
    polygon: shapely.Geometry  # in degrees
    description: str

    @property
    def box(self) -> Box:
        return Box(*self.polygon.bounds)

    def reading_box(self, tiling: Tiling) -> Box:
        """With room for the tiles on the edge, and for cleaning to see past them."""
        return self.box.grown(1000 + tiling.tile_size)

    def holds(self, points: Array) -> Array:
        return holds(self.polygon, points)

    def grown(self, metres: float) -> "Area":
        plane = Plane(self.box.centre[None])
        wider = shapely.transform(self.polygon, plane.to_metres).buffer(metres)
        polygon = shapely.transform(wider, lambda xy: unwrap(plane.to_degrees(xy), self.box.west))
        return replace(self, polygon=polygon)


def choose_area(reading: Reading, tiling: Tiling, place: Place | None) -> Area | None:
    """None for a file that is used whole, or whose centre is known only once it is read."""
    if reading.boundary is not None:
        polygon = shapely.union_all(read_polygons(reading.boundary).geometry.to_numpy())
        if place is not None:
            _check_near(polygon, place)
        return _checked(Area("boundary", polygon, "inside the given boundary"))
    if place is None:
        if reading.area == "admin":
            raise InputError.of(
                "admin_needs_place",
                "{--area:admin} needs a place, not a file.",
                "Use {--boundary:FILE}.",
            )
        return None
    if reading.area == "admin":
        from streetdiff.sources.places.nominatim import admin_boundary  # slow to import

        named = (
            place
            if place.name
            else replace(place, name=gazetteer.nearest_city(place.point)[0].name)
        )
        parts = shapely.get_parts(admin_boundary(named))
        polygon = shapely.union_all(parts[_gaps_m(parts, place) < _OUTLYING_M])
        return _checked(Area("admin", polygon, "inside the administrative boundary"))
    kind = reading.area or ("square" if tiling.degrees else "urban")
    return area_round(place.point, kind, reading, tiling)


def _gaps_m(polygons: Array, place: Place) -> Array:
    """How far each polygon lies from the place's centre."""
    centre = unwrap(place.point, shapely.total_bounds(polygons)[0])
    nearest = shapely.shortest_line(polygons, shapely.Point(centre))
    return great_circle_m(shapely.get_coordinates(nearest)[::2], centre)


def _check_near(polygon: shapely.Geometry, place: Place) -> None:
    """A boundary may be one district of a city, so a larger city reaches further."""
    reach_m = np.clip(_REACH_M_PER_ROOT_HEAD * np.sqrt(place.population), 1000, 30_000)
    gap_m = _gaps_m(np.array([polygon]), place)[0]
    if gap_m > reach_m:
        lon, lat = unwrap(shapely.get_coordinates(polygon.representative_point())[0], 0)
        raise InputError.of(
            "boundary_elsewhere",
            "The boundary lies {gap_km:,.0f} km from its centre, so it is another place's.",
            "Drop {--boundary}, or give each city its own in a table with {--cities}. For the "
            "ground inside the boundary, give the city as {lat:.4f},{lon:.4f}.",
            gap_km=gap_m / 1000,
            lat=lat,
            lon=lon,
        )


def area_round(centre: Array, kind: str, reading: Reading, tiling: Tiling) -> Area:
    size_km = reading.size or DEFAULT_SIZE_KM
    kind = "square" if reading.all_tiles else kind
    if tiling.degrees:
        half, side = np.full(2, size_km / 200), f"{size_km / 100:g}°"
    else:
        half, side = size_km * 500 / metres_per_degree(centre[1]), f"{size_km:g} km"
    square = f"a {side} square round {centre[1]:.4f},{centre[0]:.4f}"
    description = f"the built-up area in {square}" if kind == "urban" else square
    return Area(kind, shapely.box(*(centre - half), *(centre + half)), description)


def _checked(area: Area) -> Area:
    side_km = area.box.sides_km.max()
    if side_km > limits.AREA_SIDE_KM:
        raise InputError(
            f"The boundary is {side_km:,.0f} km across, and the limit is {limits.AREA_SIDE_KM}. "
            "Give a boundary file with the city alone."
        )
    return area
