"""Places like a site: windows of about its size and shape, laid anywhere on a network.

The plan's own streets are described within its site. A rectangle of about that size and shape is
laid on a lattice over the city's tiles. Each description is the mean over four positions 22 m off
centre. A place is left out if it overlaps the site, is not built up, is cut by the data's edge, or
has over a quarter of its ground more than 100 m from a street. The surroundings are the places on
any of the ground that was given, within 1.5 km of the site's centre, or 2.5 times the root of its
area if that is more. On a green field, that reach grows up to four times, until it holds 30 places.
"""

from dataclasses import dataclass

import numpy as np
import shapely
from scipy.spatial import KDTree

from streetdiff.arrays import Array, norm
from streetdiff.descriptions.cover import Cover
from streetdiff.descriptions.description import Description, mean_of_windows
from streetdiff.descriptions.properties import plain_properties
from streetdiff.descriptions.survey import Survey, densities
from streetdiff.geometry.earth import Plane
from streetdiff.patterns.rules import is_built_up
from streetdiff.studies.fit.site import probes_in

LEAST_JUNCTIONS = 3
# A site's edge often runs along streets, and that of a place does not. Over these four positions,
# a junction on the edge counts half.
SHIFTS_M = 20.0 * np.array([(1, 0.5), (-0.5, 1), (-1, -0.5), (0.5, -1)])
_LEAST_SERVED, _PROBES = 0.75, 32
_SHARED = 0.05  # of their ground: two places with more in common overlap
_SIZES_PER_DOUBLING, _DIRECTIONS = 4, 4


@dataclass(frozen=True)
class Window:
    """A rectangle round 0, from a short series, so that an edit of a plan seldom changes it."""

    area_m2: float
    aspect: float
    turn: float  # of its long side from east, in radians

    @classmethod
    def like(cls, outline: shapely.Geometry) -> "Window":
        """Within 9% of the outline's area, and about as long and turned as its ground is."""
        (narrow, wide), axes = np.linalg.eigh(np.cov(probes_in(outline, 400).T))
        aspect = 2 ** round(np.log2(wide / max(narrow, wide / 256)) / 2)
        direction = round(np.arctan2(*axes[::-1, 1]) / np.pi * _DIRECTIONS) % _DIRECTIONS
        size = round(np.log2(outline.area) * _SIZES_PER_DOUBLING) / _SIZES_PER_DOUBLING
        return cls(2**size, aspect, direction * np.pi / _DIRECTIONS if aspect > 1 else 0)

    @property
    def side_m(self) -> float:
        """Of the square with its area."""
        return float(np.sqrt(self.area_m2))

    @property
    def sides_m(self) -> Array:
        return np.sqrt([self.area_m2 * self.aspect, self.area_m2 / self.aspect])

    def at(self, centre_m: Array) -> shapely.Polygon:
        corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * self.sides_m / 2 @ [1, 1j]
        return shapely.Polygon(
            (corners * np.exp(1j * self.turn)).view(float).reshape(-1, 2) + centre_m
        )

    def overlaps(self, offsets_m: Array) -> Array:
        """Whether two such windows share ground, when their centres are so far apart, (..., 2)."""
        along = offsets_m @ [1, 1j] * np.exp(-1j * self.turn)
        length_m, width_m = self.sides_m
        shared = (1 - np.abs(along.real) / length_m).clip(0) * (
            1 - np.abs(along.imag) / width_m
        ).clip(0)
        is_shared: Array = shared > _SHARED
        return is_shared

    def lies_on(self, centres_m: Array, ground: shapely.Geometry) -> Array:
        """Whether the window at each centre shares ground with a site."""
        probes_m = probes_in(self.at(np.zeros(2)), 4 * _PROBES)
        low, high = np.reshape(ground.bounds, (2, 2)) + np.abs(probes_m).max() * np.array(
            [[-1], [1]]
        )
        is_on: Array = ((centres_m > low) & (centres_m < high)).all(axis=1)
        shapely.prepare(ground)
        is_held = shapely.contains_xy(ground, *(centres_m[is_on, None] + probes_m).T)
        is_on[is_on] = is_held.mean(axis=0) > _SHARED
        return is_on


@dataclass(frozen=True)
class SitePlaces:
    """Described windows. Each is the mean over four positions."""

    centres_m: Array  # (places, 2)
    descriptions: Array  # (places, columns)
    points: Array  # the same, on the scale of the distance between cities
    match_points: Array  # and on that of a mismatch
    properties: Array  # (places, properties) in the order of `PROPERTIES`

    def __len__(self) -> int:
        return len(self.descriptions)


class SiteSurvey:
    """A `Survey` on a flat map, where windows have any shape.

    Args:
        survey: Of the streets.
        plane: The map.
        description: By which windows are known.
        is_counted: Marks the junctions that a window may hold. By default all.
    """

    def __init__(
        self,
        survey: Survey,
        plane: Plane,
        description: Description,
        is_counted: Array | None = None,
    ) -> None:
        self.survey, self.plane, self._description = survey, plane, description
        junctions = survey.network.junctions
        self._counted = (
            np.arange(len(junctions)) if is_counted is None else np.flatnonzero(is_counted)
        )
        self._junctions = KDTree(plane.to_metres(junctions[self._counted]), balanced_tree=False)

    def near(self, shape: shapely.Geometry) -> "SiteSurvey":
        """Of only the streets that a window of this shape holds where it is, which is quicker."""
        network = self.survey.network
        radius_m = norm(shapely.get_coordinates(_centred(shape))).max() + norm(SHIFTS_M).max()
        is_kept = np.zeros(len(network.junctions), bool)
        is_kept[self._counted[self._junctions.query_ball_point(centre_of(shape)[0], radius_m)]] = (
            True
        )
        is_kept[network.ends[is_kept[network.ends[:, 0]] | is_kept[network.ends[:, 1]]]] = True
        return SiteSurvey(Survey(network.within(is_kept)), self.plane, self._description)

    def is_built(self, shape: shapely.Geometry, centres_m: Array) -> Array:
        """Marks the built-up places that have streets over most of their ground, as a plan has."""
        served, cover = self.served(shape, centres_m), self.cover(shape, centres_m)
        has_junctions = np.diff(cover.junctions.indptr) >= LEAST_JUNCTIONS
        is_filled: Array = (served >= _LEAST_SERVED) & has_junctions
        return is_filled & is_built_up(densities(cover, cover.area_km2) | {"served": served})

    def served(self, shape: shapely.Geometry, centres_m: Array) -> Array:
        """The share of each window's ground that lies near a street."""
        probes_m = centres_m[:, None] + probes_in(_centred(shape), _PROBES)
        probes = self.plane.to_degrees(probes_m.reshape(-1, 2)).reshape(probes_m.shape)
        return self.survey.served.share_at(probes)

    def describe(self, shape: shapely.Geometry, centres_m: Array) -> SitePlaces:
        """The places of this shape round these centres."""
        cover = self.cover(shape, (centres_m[:, None] + SHIFTS_M).reshape(-1, 2))

        def by_place(values: Array) -> Array:
            return mean_of_windows(values.reshape(-1, len(SHIFTS_M), *values.shape[1:]))

        properties = by_place(np.column_stack(list(plain_properties(cover).values())))
        description = self._description
        described = by_place(description.of_windows(cover))
        points = description.distance_points(described), description.match_points(described)
        return SitePlaces(centres_m, described, *points, properties)

    def cover(self, shape: shapely.Geometry, centres_m: Array) -> Cover:
        """What the windows of this shape round these centres hold."""
        shape = _centred(shape)
        radius_m = norm(shapely.get_coordinates(shape)).max()
        near = KDTree(centres_m).sparse_distance_matrix(
            self._junctions, radius_m, output_type="ndarray"
        )
        shapely.prepare(shape)
        near = near[
            shapely.contains_xy(shape, *(self._junctions.data[near["j"]] - centres_m[near["i"]]).T)
        ]
        return self.survey.cover(
            near["i"], self._counted[near["j"]], len(centres_m), shape.area / 1e6
        )


def centre_of(shape: shapely.Geometry) -> Array:
    """Its centre of gravity, as (1, 2)."""
    centre: Array = shapely.get_coordinates(shape.centroid)
    return centre


def _centred(shape: shapely.Geometry) -> shapely.Geometry:
    centre = centre_of(shape)
    return shapely.transform(shape, lambda points: points - centre)


def lattice(step_m: float, tiles_m: Array, tile_size_m: float) -> Array:
    """The points of a square lattice that lie in the tiles with these centres."""
    reach = int(np.ceil(tile_size_m / 2 / step_m))
    axis = np.arange(-reach, reach + 1)
    around = (axis[:, None] + 1j * axis).ravel()
    cells = np.unique((np.rint(tiles_m / step_m) @ [1, 1j])[:, None] + around)
    points = step_m * np.column_stack([cells.real, cells.imag])
    inside: Array = points[KDTree(tiles_m).query(points, p=np.inf)[0] <= 0.505 * tile_size_m]
    return inside
