"""Places like a site: windows of its own size and shape, laid anywhere on a network."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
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
_SHIFTS_M = 20.0 * np.array([(1, 0.5), (-0.5, 1), (-1, -0.5), (0.5, -1)])
_LEAST_SERVED, _PROBES = 0.75, 32
_SHARED = 0.05  # of their ground: two places with more in common overlap


class SiteWindow:
    """A site's outline, moved so that its centre is at 0."""

    def __init__(self, outline: shapely.Geometry) -> None:
        centre = shapely.get_coordinates(outline.centroid)
        self.shape = shapely.transform(outline, lambda points: points - centre)
        shapely.prepare(self.shape)
        self.side_m = float(np.sqrt(outline.area))  # of the square with its area
        self.radius_m = float(norm(shapely.get_coordinates(self.shape)).max())
        self.probes = probes_in(self.shape, _PROBES)

    def holds(self, offsets_m: Array) -> Array:
        inside: Array = shapely.contains_xy(self.shape, offsets_m[..., 0], offsets_m[..., 1])
        return inside

    def overlaps(self, offsets_m: Array) -> Array:
        """Whether two such windows share ground, when their centres are so far apart, (..., 2)."""
        is_near = norm(offsets_m) < 2 * self.radius_m
        # Places lie on a lattice, so few offsets are distinct.
        distinct, which = np.unique(offsets_m[is_near].round() @ [1, 1j], return_inverse=True)
        steps = np.column_stack([distinct.real, distinct.imag])
        shared = self.holds(steps[:, None] + probes_in(self.shape, 4 * _PROBES)).mean(axis=1)
        is_near[is_near] = (shared > _SHARED)[which]
        return is_near


@dataclass(frozen=True)
class SitePlaces:
    """Described windows of a site's shape. Each is the mean over four positions."""

    centres_m: Array  # (places, 2)
    descriptions: Array  # (places, columns)
    points: Array  # the same, on the scale of the distance between cities
    properties: pd.DataFrame

    def __len__(self) -> int:
        return len(self.descriptions)

    def take(self, rows: Array) -> "SitePlaces":
        return SitePlaces(
            self.centres_m[rows],
            self.descriptions[rows],
            self.points[rows],
            self.properties.iloc[rows],
        )


class SiteSurvey:
    """A `Survey` on a flat map, where windows have the shape of a site."""

    def __init__(self, survey: Survey, plane: Plane, description: Description) -> None:
        self.survey, self.plane, self._description = survey, plane, description
        self._junctions = KDTree(plane.to_metres(survey.network.junctions), balanced_tree=False)

    def is_built(self, window: SiteWindow, centres_m: Array) -> Array:
        """Marks the built-up places that have streets over most of their ground, as a plan has."""
        probes_m = centres_m[:, None] + window.probes
        probes = self.plane.to_degrees(probes_m.reshape(-1, 2)).reshape(probes_m.shape)
        served, cover = self.survey.served.share_at(probes), self._cover(window, centres_m)
        has_junctions = np.diff(cover.junctions.indptr) >= LEAST_JUNCTIONS
        is_filled: Array = (served >= _LEAST_SERVED) & has_junctions
        return is_filled & is_built_up(densities(cover, cover.area_km2) | {"served": served})

    def describe(self, window: SiteWindow, centres_m: Array) -> SitePlaces:
        """The places round these centres."""
        cover = self._cover(window, (centres_m[:, None] + _SHIFTS_M).reshape(-1, 2))

        def by_place(values: Array) -> Array:
            return mean_of_windows(values.reshape(-1, len(_SHIFTS_M), *values.shape[1:]))

        properties = {name: by_place(values) for name, values in plain_properties(cover).items()}
        described = by_place(self._description.of_windows(cover))
        points = self._description.distance_points(described)
        return SitePlaces(centres_m, described, points, pd.DataFrame(properties))

    def _cover(self, window: SiteWindow, centres_m: Array) -> Cover:
        near = KDTree(centres_m).sparse_distance_matrix(
            self._junctions, window.radius_m, output_type="ndarray"
        )
        near = near[window.holds(self._junctions.data[near["j"]] - centres_m[near["i"]])]
        return self.survey.cover(near["i"], near["j"], len(centres_m), window.shape.area / 1e6)


def lattice(origin_m: Array, step_m: float, tiles_m: Array, tile_size_m: float) -> Array:
    """The points of a square lattice that lie in the tiles with these centres."""
    reach = int(np.ceil(tile_size_m / 2 / step_m))
    axis = np.arange(-reach, reach + 1)
    around = (axis[:, None] + 1j * axis).ravel()
    cells = np.unique((np.rint((tiles_m - origin_m) / step_m) @ [1, 1j])[:, None] + around)
    points = origin_m + step_m * np.column_stack([cells.real, cells.imag])
    inside: Array = points[KDTree(tiles_m).query(points, p=np.inf)[0] <= 0.505 * tile_size_m]
    return inside
