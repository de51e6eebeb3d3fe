"""Textbook street patterns, drawn in metres over a square of 3.6 km. Each takes a generator."""

from itertools import product

import numpy as np
import shapely
from made_up import placed
from scipy.spatial import Delaunay
from shapely import affinity

import streetdiff as sd

REACH = 1800


def _axis(step):
    return np.arange(-REACH, REACH + 1, step, dtype=float)


def grid(rng, east=100, north=None):
    rows = [[(-REACH, y), (REACH, y)] for y in _axis(north or east)]
    return rows + [[(x, -REACH), (x, REACH)] for x in _axis(east)]


def bricks(rng):
    long, short = rng.uniform(120, 240), rng.uniform(60, 110)
    rows = _axis(short)
    return [[(-REACH, y), (REACH, y)] for y in rows] + [
        [(x + row % 2 * long / 2, rows[row] - 0.01), (x + row % 2 * long / 2, rows[row + 1] + 0.01)]
        for row, x in product(range(len(rows) - 1), _axis(long))
    ]


def turned_grids(rng):
    lines = []
    for (i, x), (j, y) in product(enumerate(_axis(600)), repeat=2):
        patch = shapely.box(x, y, x + 600, y + 600)
        angle = 30 * ((i + 2 * j) % 3) + rng.uniform(-8, 8)
        turned = affinity.rotate(shapely.MultiLineString(grid(rng, rng.uniform(70, 110))), angle)
        lines += [patch.boundary, affinity.translate(turned, x, y) & patch.buffer(0.01)]
    return lines


def voronoi(rng):
    sites = shapely.multipoints(rng.uniform(-REACH, REACH, (rng.integers(400, 900), 2)))
    return [shapely.voronoi_polygons(sites, only_edges=True)]


def triangles(rng):
    points = rng.uniform(-REACH, REACH, (600, 2))
    return list(points[Delaunay(points).simplices[:, [0, 1, 2, 0]]])


def radial(rng):
    spokes = np.exp(2j * np.pi * np.linspace(0, 1, rng.integers(12, 16)))
    rings = [_xy(radius * spokes) for radius in range(100, 2700, 100)]
    return rings + [_xy(np.array([0, 2700 * spoke])) for spoke in spokes[:-1]]


def _xy(points):
    return np.column_stack([points.real, points.imag])


def loops_and_lollipops(rng):
    """Winding collectors, with crescents on one side and curved closes on the other."""
    swing, phase = rng.uniform(40, 70), rng.uniform(0, 6)
    x, half_turn = _axis(10), np.exp(1j * np.linspace(0, np.pi, 16))
    lines = [[(east, -REACH), (east, REACH)] for east in _axis(1200)]
    for y in _axis(320):
        road = x + 1j * (y + swing * np.sin(x / 170 + phase))
        lines.append(_xy(road))
        for at in range(2, len(x) - 20, 26):
            start, end, mouth = road[at], road[at + 17], road[at + 8]
            crescent = (start + end) / 2 + (end - start) / 2 * half_turn
            outward = -1j * np.exp(1j * np.angle(road[at + 9] - mouth))
            bend = np.exp(1j * rng.choice([-1, 1]) * np.linspace(0, 1, 10))
            close = mouth + np.cumsum([0, *(14 * outward * bend)])
            lines += [_xy(np.array([end, *crescent[1:-1], start])), _xy(close)]
    return lines


def _spines(rng, sides):
    apart, step = rng.uniform(220, 320), rng.uniform(60, 100)
    lines = [[(-REACH, y), (REACH, y)] for y in _axis(apart)]
    lines += [[(x + step / 2, -REACH), (x + step / 2, REACH)] for x in _axis(12 * step)]
    return lines + [
        [(x, y + sides[0] * apart), (x, y + sides[1] * apart)]
        for x, y in product(_axis(step), _axis(apart))
    ]


def comb(rng):
    return _spines(rng, (-0.0001, 0.75))


def fishbone(rng):
    return _spines(rng, (-0.4, 0.4))


def tree(rng):
    """Each new house is joined to the nearest earlier one, from the centre outwards."""
    points = rng.uniform(-REACH, REACH, (1500, 2))
    points = points[np.argsort(np.hypot(*points.T))]
    return [
        [points[np.hypot(*(points[:new] - points[new]).T).argmin()], points[new]]
        for new in range(1, len(points))
    ]


def hamlets(rng):
    """A few short streets at every crossing of some country roads."""
    lanes = shapely.MultiLineString(grid(rng, 60)) & shapely.box(-61, -61, 61, 61)
    return grid(rng, 900) + [affinity.translate(lanes, *at) for at in product(_axis(900), repeat=2)]


def drawn_city(lines, angle_deg=0.0, lon=10.0, lat=45.0, label="Drawn"):
    """The lines, turned and joined where they cross, as the city of their innermost tiles."""
    shapes = [x if isinstance(x, shapely.Geometry) else shapely.LineString(x) for x in lines]
    whole = shapely.union_all(shapes, grid_size=0.001)
    streets = shapely.get_parts(affinity.rotate(whole, angle_deg, origin=(0, 0)))
    city = sd.load(placed(streets, lon, lat), label=label, crs="lon,lat", all_tiles=True)
    east, north = ((city.centres - (lon, lat)) * 111_200 * (np.cos(np.radians(lat)), 1)).T
    return city.take(np.flatnonzero(np.hypot(east, north) < 950))
