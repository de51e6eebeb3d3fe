"""A plan's site: the ground that it covers, and whether that can be judged in a city.

The site is the smallest polygon or closed line that holds three quarters of the lines and is at
most three times their hull. It may lie on another layer. Without one, the ground between the lines:
gaps under 400 m are closed, and holes are filled.

A site is refused under 10 ha (without an outline, if the lines span under 6 ha), over 10,000 ha or
30 km, or about 1 km or more beyond the streets that were given.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import shapely
from scipy.spatial import Delaunay, KDTree

from streetdiff.arrays import Array, components
from streetdiff.cities.city import City
from streetdiff.errors import InputError
from streetdiff.geometry.earth import Box, Plane, great_circle_m, middle, on_sphere_m
from streetdiff.sources.places.nearest import place_names
from streetdiff.studies.fit.drawings import Drawing

LEAST_HA, MOST_HA, MOST_KM = 10, 10_000, 30
_LEAST_SPANNED = 0.6  # of the least site: lines stop short of its corners
_LEAST_COVERED = 0.3
_LEAST_LINE_M = 0.001  # a shorter one is a slip of the pen
_WIDEST_GAP_M = 400  # between lines, that is still a part of the site
_OUTLINE_HOLDS, _OUTLINE_SPANS = 0.75, 3  # of the lines' length, and times their hull at most
_BEYOND_TILES_M = 1000
_SAME_SITE, _LEAST_OF_LARGER = 0.5, 0.25  # of the smaller outline that is shared, and its size
RIM_M = 20.0  # streets this near the outline bound the site, and stay
_CHECK_UNITS = "Check its coordinate system and units, which {--plan-crs} can set."


@dataclass(frozen=True)
class Site:
    """A plan on a flat map, in metres."""

    plane: Plane
    lines: Array
    levels: Array
    classes: Array
    outline: shapely.Geometry
    is_drawn: bool  # the outline came with the plan
    has_misfit: bool  # it did not, though a polygon is large enough to be meant as one

    @property
    def area_ha(self) -> float:
        return float(self.outline.area / 1e4)

    @property
    def centre(self) -> Array:
        """Longitude and latitude."""
        centre: Array = self.plane.to_degrees(shapely.get_coordinates(self.outline.centroid))[0]
        return centre

    @cached_property
    def streets(self) -> shapely.Geometry:
        """Its lines as one shape, in which any that were drawn twice count once."""
        return shapely.line_merge(shapely.union_all(self.lines))

    def on(self, plane: Plane) -> "Site":
        """The same site on another map."""

        def moved(points: Array) -> Array:
            return plane.to_metres(self.plane.to_degrees(points))

        lines, outline = (shapely.transform(one, moved) for one in (self.lines, self.outline))
        return replace(self, plane=plane, lines=lines, outline=outline)


def site_of(drawing: Drawing) -> Site:
    """The outline is a polygon that fits the lines, or else the ground between them.

    Raises:
        InputError: The plan is too small or too large.
    """
    points = shapely.get_coordinates(drawing.lines)
    if (span_km := Box.of(points).sides_km.max()) > MOST_KM:
        raise InputError.of(
            "plan_too_wide",
            "It spans {span_km:,.0f} km, and the limit is {most_km}.",
            f"Remove any stray lines. {_CHECK_UNITS}",
            span_km=span_km,
            most_km=MOST_KM,
        )
    plane = Plane(points)
    lines = shapely.transform(drawing.lines, plane.to_metres)
    is_line = shapely.length(lines) >= _LEAST_LINE_M
    lines, levels, classes = lines[is_line], drawing.levels[is_line], drawing.classes[is_line]
    whole = shapely.multilinestrings(lines) or shapely.MultiLineString()
    polygons = shapely.transform(drawing.polygons, plane.to_metres)
    drawn = _drawn_outline(polygons, whole)
    spanned_ha = (whole.convex_hull if drawn is None else drawn).area / 1e4
    if round(spanned_ha, 1) < LEAST_HA * (_LEAST_SPANNED if drawn is None else 1):
        raise InputError.of(
            "plan_too_small",
            "It spans {area_ha:.1f} ha, and a site under {least_ha} ha has too few streets to "
            "judge.",
            f"Add the streets round it. {_CHECK_UNITS}",
            area_ha=spanned_ha,
            least_ha=LEAST_HA,
        )
    outline = _between(lines) if drawn is None else drawn
    has_misfit = drawn is None and (shapely.area(polygons) > _LEAST_COVERED * outline.area).any()
    site = Site(plane, lines, levels, classes, outline, drawn is not None, has_misfit)
    if site.area_ha > MOST_HA:
        raise InputError.of(
            "plan_too_large",
            "It covers {area_ha:,.0f} ha, and the limit is {most_ha:,}.",
            f"Use compare for a whole town. {_CHECK_UNITS}",
            area_ha=site.area_ha,
            most_ha=MOST_HA,
        )
    if site.area_ha < LEAST_HA * _LEAST_COVERED:
        raise InputError.of(
            "single_roads",
            "Its lines have only {area_ha:.1f} ha between them, so they are single roads and no "
            "layout.",
            "Add the other streets, or the site's outline as a polygon.",
            area_ha=site.area_ha,
        )
    return site


def _drawn_outline(polygons: Array, whole: shapely.Geometry) -> shapely.Geometry | None:
    """Plots and buildings hold too little of the lines, and a town's border is far too large."""
    polygons = shapely.make_valid(polygons, method="structure")
    areas, hull = shapely.area(polygons), whole.convex_hull.area
    polygons = polygons[(areas > hull / 10) & (areas <= _OUTLINE_SPANS * hull)]
    held = shapely.length(shapely.intersection(shapely.buffer(polygons, 10), whole))
    fitting = polygons[held >= _OUTLINE_HOLDS * shapely.union_all(whole).length]
    return fitting[shapely.area(fitting).argmin()] if len(fitting) else None


def _between(lines: Array) -> shapely.Geometry:
    """The lines with their gaps closed. Unlike a hull, it leaves out the notch of an L."""
    reach_m = _WIDEST_GAP_M / 2
    outer = shapely.simplify(lines[_is_beside_open_ground(lines, 0.9 * reach_m)], 1)
    grown = shapely.union_all(shapely.buffer(outer, reach_m, quad_segs=16))
    filled = shapely.polygons(shapely.get_exterior_ring(shapely.get_parts(grown)))
    closed = shapely.union_all(filled).buffer(-reach_m).normalize().simplify(0.5)
    return shapely.set_precision(closed, 0.1).normalize()  # so that an edit inside leaves it equal


def _is_beside_open_ground(lines: Array, radius_m: float) -> Array:
    """Marks the lines that an empty disc of this radius can touch. Only they shape an outline."""
    points, line = shapely.get_coordinates(shapely.segmentize(lines, 50), return_index=True)
    places, place = np.unique((points - points[0]).round(1) @ [1, 1j], return_inverse=True)
    places = np.append(places, (np.abs(places).max() + radius_m) * 4 * 1j ** np.arange(4))
    triangles = Delaunay(np.column_stack([places.real, places.imag])).simplices
    a, b, c = places[triangles.T]
    four_areas = 2 * np.abs(((b - a).conj() * (c - a)).imag)
    is_wide = np.abs((a - b) * (b - c) * (c - a)) > radius_m * four_areas  # its circle is
    return np.bincount(line, np.isin(place, triangles[is_wide]), len(lines)) > 0


def grounds_of(outlines: Array) -> tuple[Array, list[shapely.Geometry]]:
    """For each outline the number of its site, from 0, and for each site all its outlines as one.

    Plans are for one site where they share half of the smaller's ground, and that is at least a
    quarter of the larger's.
    """
    areas = shapely.area(outlines)
    smaller, larger = np.minimum.outer(areas, areas), np.maximum.outer(areas, areas)
    shared = shapely.area(shapely.intersection(outlines[:, None], outlines))
    is_same = (shared > _SAME_SITE * smaller) & (smaller >= _LEAST_OF_LARGER * larger)
    site = components(len(outlines), np.argwhere(is_same))
    return site, [shapely.union_all(outlines[site == number]) for number in range(site.max() + 1)]


def check_in_city(site: Site, city: City) -> None:
    """A site may lie on a green field, but not out of sight of the streets that were given."""
    points_m = shapely.get_coordinates(shapely.segmentize(site.lines, 100))
    check_near_streets(site.plane.to_degrees(points_m), city)


def check_near_streets(points: Array, city: City) -> None:
    """As `check_in_city`, for the points of a drawing in degrees."""
    centres = city.given_centres
    gaps_m, tiles = KDTree(on_sphere_m(centres)).query(on_sphere_m(points))
    if gaps_m.min() > _BEYOND_TILES_M + city.tiling.tile_size / 2:
        centre = middle(points)
        away_km = great_circle_m(centre, centres[tiles[gaps_m.argmin()]]) / 1000
        raise InputError.of(
            "plan_outside_city",
            "It lies outside {city}, {away_km:,.0f} km from its nearest streets, at "
            "{lat:.4f},{lon:.4f} ({place}).",
            "If that is right, name the city there, or take more ground with {--size}. If not, "
            "give its coordinate system with {--plan-crs}.",
            city=city.label,
            away_km=away_km,
            lat=centre[1],
            lon=centre[0],
            place=place_names(centre[None])[0],
        )


def probes_in(outline: shapely.Geometry, count: int) -> Array:
    """About so many points, spread evenly over a polygon."""
    step = np.sqrt(outline.area / count)
    west, south, east, north = outline.bounds
    axes = np.arange(west + step / 2, east, step), np.arange(south + step / 2, north, step)
    points = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
    inside: Array = points[shapely.contains_xy(outline, *points.T)]
    return inside if len(inside) else shapely.get_coordinates(outline.point_on_surface())
