"""The data's edge is found where streets are cut, and nowhere else."""

import numpy as np
import shapely
from atlas_towns import cut_out_lines, towns
from made_up import placed

import streetdiff as sd
from streetdiff.atlases.entry import by_atlas_rule
from streetdiff.cities.edge import data_edge
from streetdiff.cities.windows import windows_of
from streetdiff.geometry.earth import offset_m
from streetdiff.tiles.windows import window_centres


def test_a_town_that_ends_by_itself_keeps_every_tile():
    town = sd.load(towns()["Comb"], area="urban")
    assert not len(data_edge(town.networks.cleaned()))
    assert by_atlas_rule(town).table["tile"].tolist() == town.table["tile"].tolist()


def test_no_window_of_a_cut_out_reaches_far_over_its_border():
    city = by_atlas_rule(sd.load(towns()["Cutout"]))
    is_used = ~np.isnan(windows_of([city], 4)[0][:, :, 0])
    out_m = np.abs(offset_m(window_centres(city.outlines, 4), np.array([2.0, 47]))).max(axis=2)
    assert out_m[is_used].max() < 3050 - 350
    assert is_used[out_m < 3050 - 700].all() and not is_used.all()
    for grids in (1, 9):  # other windows than those that chose the tiles
        assert (~np.isnan(windows_of([city], grids)[0][:, :, 0])).any(axis=1).all()


def test_a_border_that_bends_inwards_is_found():
    bite = shapely.box(50, 50, 4000, 4000)
    lines = shapely.get_parts(shapely.difference(cut_out_lines(spacing=100, jitter=3), bite))
    city = sd.load(placed(lines[~shapely.is_empty(lines)]))
    edge = offset_m(data_edge(city.networks.cleaned()), np.array([10.0, 45]))
    for on_the_border in ([50, 1500], [1500, 50]):
        assert np.hypot(*(edge - on_the_border).T).min() < 200
    assert np.hypot(*(edge + 1500).T).min() > 1200
