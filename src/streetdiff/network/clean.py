"""Clean a network, so that a rate measures the streets and not the way they were mapped.

- `none` only simplifies, as OSMnx does. A graph keeps its own nodes.
- `basic` drops duplicate, overlapping and zero-length streets, loops, and fragments of under 5
  streets. It contracts junctions of degree 2.
- `merge` then does this twice. It ties each junction to a near-parallel street within 25 m,
  contracts those ties and streets under 30 m into clusters at most 70 m across, and drops the
  longer of two streets that now join the same junctions within 40 m of each other.
- `centerlines` runs neatnet between `basic` and `merge`. It takes minutes even for a small area,
  and is cached.

Cleaning depends on positions alone, so one city gives the same tiles from any file format.
"""

import warnings
from dataclasses import replace
from importlib.metadata import version

import geopandas as gpd
import numpy as np
import shapely
from scipy.spatial import KDTree

from streetdiff import cache
from streetdiff.arrays import Array, components, digest, pair_key
from streetdiff.errors import InputError
from streetdiff.geometry.earth import Plane
from streetdiff.geometry.nearby import CrowdedLinesError
from streetdiff.geometry.paths import Paths, Ruler
from streetdiff.geometry.straighten import marked_bends
from streetdiff.network.container import Network
from streetdiff.network.lineage import Chains
from streetdiff.network.merge import merge_junctions
from streetdiff.sources.formats.lines import line_parts

_OVERLAP_M = 1.0
_SLIGHT_BEND_M = 3.0
_CARRIAGEWAY_GAP_M = 40.0
_FRAGMENT_STREETS = 5
_MERGE_PASSES = 2


def clean(network: Network, cleaning: str) -> Network:
    """The result depends on positions alone: not on ids, order, directions or file format."""
    if cleaning == "none" or not len(network.paths):
        return network
    welded = network.paths.welded()
    plane = Plane(welded.points)
    streets = cleaned_chains(
        replace(welded, points=plane.to_metres(welded.points)), cleaning, plane
    )
    streets = streets.take(~is_fragment(streets.paths))
    paths = streets.paths.compact()
    in_degrees = replace(paths, points=plane.to_degrees(paths.points).round(7))
    return Network.of_streets(in_degrees, None, streets.attributes(network.attributes))


def cleaned_chains(paths: Paths, cleaning: str, plane: Plane) -> Chains:
    """As `clean`, but with the fragments, for lines in a plane's metres that share their points."""
    if cleaning == "none":
        return Chains.of(paths).rechained()
    streets = _tidy(Chains.of(paths), _OVERLAP_M)
    if cleaning == "centerlines" and len(streets.paths):
        streets = _tidy(streets.redrawn(_centerlines(streets.paths, plane)), _OVERLAP_M)
    if cleaning != "basic" and len(streets.paths):
        streets = replace(streets, paths=_straightened(streets.paths))
        for _ in range(_MERGE_PASSES):
            try:
                merged = replace(streets, paths=merge_junctions(streets.paths))
            except CrowdedLinesError as error:
                raise InputError.of(
                    "too_tangled",
                    "{cause}",
                    "To take them as drawn, use {--clean:basic}.",
                    cause=error.note,
                ) from None
            streets = _tidy(merged, _CARRIAGEWAY_GAP_M)
    return streets


def _straightened(paths: Paths) -> Paths:
    """Without the slight bends, which are most of the points and do not affect merging."""
    kept = paths.with_steps(marked_bends(paths, _SLIGHT_BEND_M))
    bends, offsets = paths.points.take(kept.point_index, axis=0), kept.offsets
    junctions, ends = np.unique(paths.ends, return_inverse=True)
    point = np.arange(len(bends)) + len(junctions)
    point[offsets[:-1]], point[offsets[1:] - 1] = ends.T
    return Paths(np.concatenate([paths.points[junctions], bends]), point, offsets)


def _tidy(streets: Chains, gap_m: float) -> Chains:
    """Drop loops and doubles, and contract the junctions of degree 2 that this leaves."""
    streets = streets.rechained()
    while len(paths := streets.paths):
        keep = np.not_equal(*paths.ends.T)
        keep[_doubles(paths, gap_m)] = False
        if keep.all():
            break
        streets = streets.take(keep).contracted()
    return streets


def _doubles(paths: Paths, gap_m: float) -> Array:
    """The longer of each two streets that join the same junctions and run close together."""
    _, pair, counts = np.unique(pair_key(paths.ends), return_inverse=True, return_counts=True)
    parallel = np.flatnonzero(counts[pair] > 1)
    if not len(parallel):
        return parallel
    ruler = Ruler(paths.take(parallel))
    # A third axis keeps the streets between other junctions out of the search.
    middles = np.column_stack([ruler.points_at(ruler.length_m / 2), pair[parallel] * 2 * gap_m])
    doubles = KDTree(middles).query_pairs(gap_m, output_type="ndarray")
    longer: Array = parallel[np.where(np.greater(*ruler.length_m.round(2)[doubles.T]), *doubles.T)]
    return longer


def is_fragment(paths: Paths) -> Array:
    """Marks the streets of parts that have under five."""
    part = components(len(paths.points), paths.ends)[paths.ends[:, 0]]
    return np.bincount(part)[part] < _FRAGMENT_STREETS


def _centerlines(paths: Paths, plane: Plane) -> Paths:
    """In the plane's metres, as the paths are. neatnet takes minutes a city, so they are cached."""
    content = digest(paths.points[paths.point_index], paths.offsets)
    key = cache.key_for(version("neatnet"), content)
    drawn = Paths(
        **cache.fetch_or_compute("centerlines", key, lambda: vars(_neatify(paths, plane)))
    )
    welded = replace(drawn, points=plane.to_degrees(drawn.points)).welded()
    return replace(welded, points=plane.to_metres(welded.points))


def _neatify(paths: Paths, plane: Plane) -> Paths:
    import neatnet

    streets = gpd.GeoDataFrame(geometry=paths.lines(), crs=plane.projection.crs)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # it remarks on each spot that it leaves as it is
            neat = neatnet.neatify(streets)
    except (ValueError, KeyError, IndexError, shapely.errors.ShapelyError) as error:
        raise InputError.of(
            "neatnet_failed",
            "neatnet failed on these streets ({cause}).",
            "Use {--clean:merge}.",
            cause=error,
        ) from None
    return Paths.of_lines(line_parts(neat.geometry.to_numpy())[0])
