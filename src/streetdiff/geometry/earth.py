"""Distances on the globe. Points are (..., 2) arrays of longitude and latitude in degrees."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from streetdiff.arrays import Array

_EQUATOR_RADIUS_M = 6_378_137.0
_ECCENTRICITY_SQUARED = 0.00669437999014
_MEAN_RADIUS_M = 6_371_009.0  # OSMnx's sphere, so that lengths equal its own


def metres_per_degree(lat: Array | float) -> Array:
    """The length of a degree of longitude and of latitude on WGS 84, as (..., 2)."""
    phi = np.radians(lat)
    squash = 1 - _ECCENTRICITY_SQUARED * np.sin(phi) ** 2
    east = np.cos(phi) / np.sqrt(squash)
    north = (1 - _ECCENTRICITY_SQUARED) / squash**1.5
    metres: Array = np.stack([east, north], axis=-1) * (_EQUATOR_RADIUS_M * np.pi / 180)
    return metres


def northing_m(lat: Array) -> Array:
    """Distance from the equator along a meridian, by the usual series."""
    phi = np.radians(lat)
    arc: Array = 6367449.1458 * phi - 16038.5087 * np.sin(2 * phi) + 16.8326 * np.sin(4 * phi)
    return arc


def latitude_at(northing: Array) -> Array:
    lat: Array = northing / 111_133.0
    for _ in range(3):
        lat = lat + (northing - northing_m(lat)) / metres_per_degree(lat)[..., 1]
    return lat


def unwrap(points: Array, near_lon: Array | float) -> Array:
    """The same points, with whole turns added so that they lie within 180 degrees of `near_lon`."""
    moved = np.array(points, dtype=np.float64)
    moved[..., 0] += 360 * np.round((near_lon - moved[..., 0]) / 360)
    return moved


def offset_m(points: Array, origin: Array) -> Array:
    """Metres east and north of a nearby origin."""
    offset: Array = (unwrap(points, origin[..., 0]) - origin) * metres_per_degree(origin[..., 1])
    return offset


def mercator(points: Array) -> tuple[Array, Array]:
    """Positions on a conformal map of WGS 84, and the metres in one of its units at each."""
    eccentricity, sine = np.sqrt(_ECCENTRICITY_SQUARED), np.sin(np.radians(points[:, 1]))
    north = np.degrees(np.arctanh(sine) - eccentricity * np.arctanh(eccentricity * sine))
    east = unwrap(points, points[:1, 0])[:, 0]
    return np.column_stack([east, north]), metres_per_degree(points[:, 1])[:, 0]


def middle(points: Array) -> Array:
    """The median point, also across the 180th meridian."""
    return unwrap(np.median(unwrap(points, points[0, 0]), axis=0), 0)


def on_sphere_m(points: Array) -> Array:
    """Positions in space, (..., 3), for neighbour searches that need no projection."""
    lon, lat = np.radians(points[..., 0]), np.radians(points[..., 1])
    from_axis = np.cos(lat)
    unit = [from_axis * np.cos(lon), from_axis * np.sin(lon), np.sin(lat)]
    positions: Array = np.stack(unit, axis=-1) * _MEAN_RADIUS_M
    return positions


def great_circle_m(start: Array, end: Array) -> Array:
    across, up = (np.sin(np.radians(end[..., at] - start[..., at]) / 2) ** 2 for at in (0, 1))
    cosines = np.cos(np.radians(start[..., 1])) * np.cos(np.radians(end[..., 1]))
    haversine = np.minimum(up + cosines * across, 1)
    distance: Array = 2 * _MEAN_RADIUS_M * np.arcsin(np.sqrt(haversine))
    return distance


def bearing_deg(start: Array, end: Array) -> Array:
    lat1, lat2 = np.radians(start[:, 1]), np.radians(end[:, 1])
    turn = np.radians(end[:, 0] - start[:, 0])
    north = np.cos(lat1) * np.sin(lat2) - np.sin(lat1) * np.cos(lat2) * np.cos(turn)
    bearing: Array = np.degrees(np.arctan2(np.sin(turn) * np.cos(lat2), north)) % 360
    return bearing


@dataclass(frozen=True)
class Box:
    """A box in degrees. Across the 180th meridian, `west` or `east` runs past 180."""

    west: float
    south: float
    east: float
    north: float

    @classmethod
    def of(cls, points: Array) -> Self:
        lon, lat = unwrap(points, points[0, 0]).T
        return cls(*map(float, (lon.min(), lat.min(), lon.max(), lat.max())))

    @property
    def centre(self) -> Array:
        return np.array([(self.west + self.east) / 2, (self.south + self.north) / 2])

    @property
    def sides_km(self) -> Array:
        degrees = np.array([self.east - self.west, self.north - self.south])
        sides: Array = degrees * metres_per_degree(self.centre[1]) / 1000
        return sides

    def grown(self, metres: float) -> "Box":
        across, up = (metres / metres_per_degree(self.centre[1])).tolist()
        return Box(self.west - across, self.south - up, self.east + across, self.north + up)

    def meets(self, other: "Box") -> bool:
        across = (other.west - self.west) % 360 <= self.east - self.west or (
            self.west - other.west
        ) % 360 <= other.east - other.west
        return across and self.south <= other.north and other.south <= self.north

    def holds(self, points: Array) -> Array:
        lon, lat = points[:, 0], points[:, 1]
        inside: Array = (lat >= self.south) & (lat <= self.north)
        inside[inside] = (lon[inside] - self.west) % 360 <= self.east - self.west
        return inside


class Plane:
    """A conformal map in metres, centred on some points."""

    def __init__(self, points: Array) -> None:
        from pyproj import Proj

        # Rounded, so that a few streets more or fewer leave the projection as it is.
        lon, lat = np.round(middle(points), 1)
        self.projection = Proj(proj="tmerc", lon_0=lon, lat_0=lat, datum="WGS84")

    def to_metres(self, points: Array) -> Array:
        return np.column_stack(self.projection(points[:, 0], points[:, 1]))

    def to_degrees(self, points: Array) -> Array:
        return np.column_stack(self.projection(points[:, 0], points[:, 1], inverse=True))
