"""Automatic districts: a centre and four sectors round it."""

import numpy as np
import shapely
from scipy.spatial import KDTree

from streetdiff.arrays import Array, norm
from streetdiff.cities.city import City
from streetdiff.cities.town import town_of
from streetdiff.geometry.earth import (
    great_circle_m,
    metres_per_degree,
    middle,
    offset_m,
    on_sphere_m,
    unwrap,
)

_SECTORS = ("North", "East", "South", "West")
_CENTRE_SHARE = 0.2  # of the tiles
_DENSITY_RADIUS_M = 1_500
_AS_DENSE = 0.9  # of the peak: in an even grid the peak itself is chance


def in_sectors(city: City, points: Array) -> dict[str, Array]:
    """Which points lie in the centre, and in each sector."""
    centre, _ = centre_of(city)
    offset = offset_m(points, centre)
    central = norm(offset) <= _centre_radius_m(city, centre)
    sector = np.round(np.arctan2(*offset.T) / (np.pi / 2)) % 4
    return {"Centre": central} | {name: ~central & (sector == k) for k, name in enumerate(_SECTORS)}


def _centre_radius_m(city: City, centre: Array) -> float:
    return float(np.quantile(norm(offset_m(city.centres, centre)), _CENTRE_SHARE))


def sector_borders(city: City) -> dict[str, shapely.Geometry]:
    """The same districts as polygons in degrees, which end at the hull of the city's tiles."""
    centre, _ = centre_of(city)
    corners = offset_m(city.outlines[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 2), centre)
    hull, far_m = shapely.convex_hull(shapely.multipoints(corners)), 2 * norm(corners).max()
    disc = shapely.Point(0, 0).buffer(_centre_radius_m(city, centre) + 1, quad_segs=64)
    diagonals = far_m * np.array([(-1, 1), (1, 1), (1, -1), (-1, -1), (-1, 1)])
    flat = {"Centre": disc} | {
        name: shapely.Polygon([(0, 0), *diagonals[k : k + 2]]) - disc
        for k, name in enumerate(_SECTORS)
    }
    scale_m = metres_per_degree(centre[1])
    return {
        name: shapely.transform(shape & hull, lambda xy: centre + xy / scale_m)
        for name, shape in flat.items()
    }


def sectors_note(city: City) -> str:
    """Says that the districts are automatic, and where their centre is."""
    (lon, lat), reason = centre_of(city)
    return (
        f"The districts are automatic sectors, not those of {city.label} itself. Centre is the "
        f"fifth of the tiles nearest to {lat:.4f},{lon:.4f} ({reason}). "
        "For real districts, give --districts FILE."
    )


def centre_of(city: City) -> tuple[Array, str]:
    """The place asked for, the town that is known among its streets, or its densest ground."""
    if city.request and city.request.place:
        return city.request.place.point, "the place asked for"
    if town := town_of(city):
        return town.point, f"the centre of {town.name}, in GeoNames"
    return _densest_ground(city), "where the junctions are densest"


def _densest_ground(city: City) -> Array:
    """The middle of the tiles round the peak that are nearly as dense as it is."""
    places = on_sphere_m(city.centres)
    if city.has_streets:
        junctions = KDTree(on_sphere_m(city.points), balanced_tree=False)
        density = junctions.query_ball_point(places, _DENSITY_RADIUS_M, return_length=True)
    else:
        counts = city.table["junction_count"].to_numpy()
        near = KDTree(places).query_ball_point(places, _DENSITY_RADIUS_M)
        density = np.array([counts[tiles].sum() for tiles in near])
    dense = city.centres[density >= _AS_DENSE * density.max()]
    centre: Array = unwrap(dense[great_circle_m(dense, middle(dense)).argmin()], 0)
    return centre
