"""Tell ground that a source leaves out from ground where streets were built or removed.

`change` takes two downloads of one place, or two sources with one `--boundary`, to cover the same
ground. Otherwise it looks at each source beside the other, in the same way whichever is the
earlier. A street that only one has lies beyond the other's edge if any of these holds:

- It lies outside the convex hull of the other's junctions of three streets or more.
- It lies in a mass where the other lacks over half of the streets, and a fifth of that mass is
  outside the hull. That is the inside of a bent border, or the ground between the long ways that an
  extract keeps whole. For a mass of 20 km or more, the last 500 m inside the hull count as outside.
- It leads on from such a street, without crossing one that both have.

Those streets are not compared, if they are over a tenth of their source, or if five of them meet
the common streets and they have 2 km or 0.5% of its length. Otherwise they are taken for a new
district, and count. A note gives their length, and says which was assumed.

A tile on the edge is compared for its common part. It has no descriptor distance, and the rate
leaves out every tile whose windows see past the edge.

This is inferred from the streets alone. Growth all along a town's rim looks like a cut, and a hole
in one source looks like change. `--boundary` settles it.

A source that was filtered, say without motorways, looks like change as well. Where over a tenth of
the added or removed length is of classes that the other date has none of, a note names them and
their length. They still count, because a town's first motorway looks the same.
"""

from dataclasses import dataclass

import numpy as np
import shapely
from scipy import ndimage

from streetdiff.arrays import Array, group_mean, group_sum
from streetdiff.geometry.earth import middle, offset_m
from streetdiff.network.container import Network
from streetdiff.studies.change.matching import REDRAWN_M, Stretches

_PIXEL_M, _MOST_PIXELS_ACROSS = 100.0, 2_000
_AROUND_PIXELS = 5  # across the square in which a street's surroundings are judged
_LEAST_SHARE_BEYOND = 0.2  # of a mass of streets, for its part within the outline to go with it
_LARGE_MASS_M, _RIM_M = 20_000, 500
_FRAYED_STREETS = 8  # deep: a cut takes whole streets, or leaves them
# With fewer ways out and less length, what lies beyond is as likely a new district.
_LEAST_WAYS_OUT, _MOST_DISTRICT_SHARE = 5, 0.1
_LEAST_CUT_M, _LEAST_CUT_SHARE = 2000, 0.005  # under both, it is a few streets at the rim


@dataclass(frozen=True)
class Overhang:
    """What one drawing has on ground beyond the edge of another."""

    is_beyond: Array  # (stretches,) of those that the other drawing lacks
    is_cut: bool  # whether the other was cut short there. If not, they were built or removed


def overhang(network: Network, lacking: Stretches, other: Network) -> Overhang:
    """Which of the stretches of `network` that `other` lacks lie on ground that it does not cover.

    That is ground outside the convex hull of its junctions, and ground inside where it lacks most
    streets, in one mass with enough of that: the inside of a bent border, or the fields between
    the long ways that an extract keeps whole.
    """
    origin = middle(network.junctions)
    points = offset_m(lacking.middles(network), origin)
    outline = _outline(other, origin)
    is_outside = ~shapely.contains_xy(outline, *points.T)
    if not is_outside.any():
        return Overhang(is_outside, is_cut=False)

    street, ends = network.paths.segments()[1][lacking.segment], network.ends
    is_lacking = np.isin(np.arange(len(ends)), street)
    shared_streets = np.bincount(ends[~is_lacking].ravel(), minlength=len(network.junctions))
    is_at_rim = ~shapely.contains_xy(outline.buffer(-_RIM_M), *points.T)
    mass = _masses(network, origin, points, lacking.length_m)
    total_m, outside_m, rim_m = (
        np.bincount(mass, lacking.length_m * is_counted)
        for is_counted in (1, is_outside, is_at_rim)
    )
    # A coast keeps a missing district from reaching outside, so a large one need only come near.
    is_open = np.where(total_m < _LARGE_MASS_M, outside_m, rim_m) >= _LEAST_SHARE_BEYOND * total_m
    is_beyond = group_mean(street, is_open[mass] & (mass > 0), len(ends), 0) > 0.5
    is_beyond[street[is_outside]] = True
    for _ in range(_FRAYED_STREETS):  # but not across a street that both have
        is_reached = np.zeros(len(shared_streets), bool)
        is_reached[ends[is_beyond]] = True
        is_beyond |= is_lacking & (is_reached & (shared_streets < 2))[ends].any(axis=1)

    ways_out = (is_beyond & (shared_streets > 0)[ends].any(axis=1)).sum()
    beyond_m, whole_m = lacking.length_m[is_beyond[street]].sum(), network.length_m.sum()
    is_frayed = ways_out >= _LEAST_WAYS_OUT
    is_long = beyond_m >= min(_LEAST_CUT_M, _LEAST_CUT_SHARE * whole_m)
    is_cut = (is_frayed and is_long) or beyond_m > _MOST_DISTRICT_SHARE * whole_m
    return Overhang(is_beyond[street], bool(is_cut))


def _outline(network: Network, origin: Array) -> shapely.Geometry:
    """Of the junctions where streets meet. A long way that was kept whole has none."""
    corners = network.junctions[network.street_count >= 3]
    corners = corners if len(corners) >= 3 else network.paths.points
    return shapely.linestrings(offset_m(corners, origin)).convex_hull.buffer(REDRAWN_M)


def _masses(network: Network, origin: Array, points: Array, length_m: Array) -> Array:
    """Numbers the patches in which most length is lacking. Gives each point's, or 0 for none."""
    drawn = offset_m(network.paths.points, origin)
    corner = drawn.min(axis=0) - 1
    pixel_m = max(_PIXEL_M, np.ptp(drawn, axis=0).max() / _MOST_PIXELS_ACROSS)
    shape = tuple(((drawn.max(axis=0) - corner) // pixel_m).astype(np.int64) + 2)

    def pixels(places: Array) -> Array:
        cells = ((places - corner) // pixel_m).astype(np.int64)
        return np.asarray(np.ravel_multi_index(tuple(cells.T), shape))

    def around(places: Array, metres: Array) -> Array:
        image = group_sum(pixels(places), metres, int(np.prod(shape))).reshape(shape)
        return np.asarray(ndimage.uniform_filter(image, _AROUND_PIXELS, mode="constant"))

    links = network.paths.segments()[0]
    segment_m = np.linalg.norm(np.subtract(*drawn[links.T]), axis=1)
    along, segment = network.points_every(_PIXEL_M)
    all_m = around(offset_m(along, origin), segment_m[segment] / np.bincount(segment)[segment])
    is_mostly_lacking = around(points, length_m) > all_m / 2 + 1e-6
    mass: Array = ndimage.label(is_mostly_lacking, np.ones((3, 3)))[0].ravel()[pixels(points)]
    return mass
