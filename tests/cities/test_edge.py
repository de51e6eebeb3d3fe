"""The data's edge is found where streets are cut, and nowhere else."""

import numpy as np
import pytest
import shapely
from atlas_towns import cut_out_lines, towns
from made_up import grid_lines, placed

import streetdiff as sd
from streetdiff.cities.city import survey_of
from streetdiff.cities.described import windows_of
from streetdiff.cities.edge import data_edge
from streetdiff.descriptions.windows import window_centres
from streetdiff.geometry.earth import offset_m

HOME = np.array([10.0, 45])


def test_a_town_that_ends_by_itself_has_no_edge():
    assert not len(data_edge(sd.load(towns()["Comb"]).networks.cleaned()))


@pytest.mark.parametrize("half_m", [2750, 3050, 3350])
def test_no_window_of_a_cut_out_reaches_far_over_its_border(half_m):
    city = sd.load(placed(cut_out_lines(half_m, spacing=100, jitter=3)))
    laid = survey_of(city).lay(city.outlines, 1000, 4)
    is_used = ~np.isnan(windows_of([city], 4)[0][:, :, 0])
    assert np.abs(offset_m(laid.centres[is_used], HOME)).max() < half_m - 350
    unmoved = window_centres(city.outlines, 4)
    is_inner = np.abs(offset_m(unmoved, HOME)).max(axis=2) < half_m - 650
    assert is_used[is_inner].all() and np.array_equal(laid.centres[is_inner], unmoved[is_inner])
    corners = city.outlines[:, None]
    assert ((corners[..., :2] <= laid.centres) & (laid.centres <= corners[..., 2:])).all()
    for grids in (1, 9):  # other windows than those that chose the tiles
        assert (~np.isnan(windows_of([city], grids)[0][:, :, 0])).any(axis=1).all()


def test_a_border_that_bends_inwards_is_found():
    bite = shapely.box(50, 50, 4000, 4000)
    lines = shapely.get_parts(shapely.difference(cut_out_lines(spacing=100, jitter=3), bite))
    edge = offset_m(sd.load(placed(lines[~shapely.is_empty(lines)])).networks.edge(), HOME)
    for on_the_border in ([50, 1500], [1500, 50]):
        assert np.hypot(*(edge - on_the_border).T).min() < 200
    assert np.hypot(*(edge + 1500).T).min() > 1200


def test_the_edge_is_the_same_in_small_sheets_and_a_far_town_adds_none(monkeypatch):
    far = shapely.transform(grid_lines(km=1), lambda xy: xy + 300_000)
    network = sd.load(placed([*cut_out_lines(spacing=100), *far])).networks.cleaned()
    edge = data_edge(network)
    assert len(edge) > 200 and np.abs(offset_m(edge, HOME)).max() < 3200
    monkeypatch.setattr("streetdiff.cities.edge._SHEET_M", 4000)
    assert np.array_equal(*(np.unique(one, axis=0) for one in (edge, data_edge(network))))
