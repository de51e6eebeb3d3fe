"""Windows against a direct derivation with pyproj, NetworkX and Shapely."""

from dataclasses import replace
from functools import cache

import networkx as nx
import numpy as np
import pytest
import shapely
from made_up import grid_lines, placed, town
from pyproj import Proj

import streetdiff as sd
from streetdiff.cities.described import windows_of
from streetdiff.descriptions.description import SHAPE
from streetdiff.descriptions.numbers import shape_numbers
from streetdiff.descriptions.survey import Survey
from streetdiff.descriptions.windows import enough_junctions, grid_shifts

LINES = grid_lines(km=2.6, spacing=130, jitter=15, dead_ends=0.3)
CENTRES_M = np.array([[0, 0], [310, -420], [-505, 260], [1200, 1100.0]])


def laid(lines, centres_m, lat=45.0):
    network = sd.load(placed(lines, lat=lat)).networks.cleaned()
    centres = shapely.get_coordinates(placed(shapely.points(centres_m), lat=lat).geometry)
    return network, Survey(network).discs(centres, 1000)


@cache
def at_home():
    return laid(LINES, CENTRES_M)


@pytest.mark.parametrize("window", range(len(CENTRES_M)))
def test_a_window_holds_its_junctions_their_streets_and_the_blocks_between(window):
    network, cover = at_home()
    xy = np.column_stack(Proj(proj="aeqd", lon_0=10, lat_0=45, datum="WGS84")(*network.junctions.T))
    reach = np.linalg.norm(xy - CENTRES_M[window], axis=1) / np.sqrt(1e6 / np.pi)
    inside = cover.junctions[[window]].indices
    # The disc is drawn on a sphere, which is within 0.5% of the ellipsoid.
    assert set(np.flatnonzero(reach < 0.995)) <= set(inside) <= set(np.flatnonzero(reach < 1.005))
    streets = shapely.linestrings(xy[list(nx.Graph(network.ends.tolist()).edges(inside))])
    blocks = shapely.get_parts(shapely.polygonize(streets))
    found = {name: column[window] for name, column in shape_numbers(cover).items()}
    assert np.expm1(found["streets"]) == pytest.approx(len(streets))
    assert found["length"] ** 2 == pytest.approx(shapely.length(streets).sum(), rel=0.005)
    assert found["blocks"] ** 2 == pytest.approx(len(blocks))
    assert found["enclosed"] ** 2 == pytest.approx(shapely.area(blocks).sum(), rel=0.01)


@pytest.mark.parametrize(("angle", "mirror", "lat"), [(0.5, 1, 45), (0, -1, 0), (4.1, -1, -58)])
def test_rotation_mirroring_and_latitude_hardly_move_a_window(angle, mirror, lat):
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]) * [1, mirror]
    _, cover = laid(shapely.transform(LINES, lambda xy: xy @ turn), CENTRES_M @ turn, lat)
    here, there = (SHAPE.rate_points(SHAPE.of_windows(one)) for one in (at_home()[1], cover))
    # Two windows of the world lie about 1 apart. A junction at the very rim may come or go.
    assert np.median(np.linalg.norm(here - there, axis=1)) < 0.05


@pytest.mark.parametrize("grids", range(1, 17))
def test_the_grids_spread_evenly_inside_a_tile(grids):
    shifts = grid_shifts(grids)
    assert len(np.unique(shifts, axis=0)) == grids and np.abs(shifts).max() < 0.5
    assert shifts.mean(axis=0) == pytest.approx([0, 0])


def test_a_nearly_empty_window_is_used_only_as_its_tiles_fullest():
    far, at_the_edge = [5000, 0], [1820, 0]
    _, cover = laid(LINES, np.array([[0, 0], at_the_edge, far, at_the_edge], float))
    assert 0 < cover.junctions[[1]].sum() < 10
    is_used = enough_junctions(cover.junctions.sum(axis=1).reshape(2, 2), np.ones((2, 2), bool))
    assert is_used.tolist() == [[True, False], [False, True]]


def test_another_description_has_its_own_columns_and_cache_entries():
    def counts(cover):
        return {"junctions": np.diff(cover.junctions.indptr)}

    own, city = replace(SHAPE, name="counts", numbers=counts), town("Grid", 10, jitter=3)
    usual, counted = (windows_of([city], 1, description=one)[0] for one in (SHAPE, own))
    assert own.columns == ["junctions"] and usual.shape[2] == len(SHAPE.columns)
    assert counted.shape[2] == 1 and np.median(counted) == pytest.approx(1e6 / 160**2, rel=0.15)
