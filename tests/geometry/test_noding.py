"""How drawn lines join: loose ends, bare crossings, and the search for near lines."""

import numpy as np
import pytest
import shapely
from made_up import grid_lines, placed

import streetdiff as sd
from streetdiff.geometry.earth import metres_per_degree
from streetdiff.geometry.loose_ends import join_loose_ends
from streetdiff.geometry.nearby import crossing_segments, near_points, near_segments
from streetdiff.geometry.noding import join_lines
from streetdiff.geometry.paths import Paths, line_counts
from streetdiff.network.simplify import simplify
from streetdiff.notes import Option
from streetdiff.sources.raw import RawStreets
from streetdiff.sources.samples import sample_lines, sample_path

AXIS = np.arange(8) * 100.0
LONG_LINES = [[(x, 0), (x, 700)] for x in AXIS] + [[(0, y), (700, y)] for y in AXIS]
GRID_COUNTS = {3: 24, 4: 36}  # 8 by 8 corners, of which the outer four are mere bends


def paths_of(lines):
    return Paths.of_lines(placed(lines).geometry.to_numpy())


def joined(paths, **options):
    """How many junctions have each street count, and the notes' values by code."""
    network, notes = join_lines(paths, **options)
    assert len(network) == len(paths)
    counts = simplify(RawStreets(network, None, "lines")).street_count
    junctions = dict(zip(*np.unique(counts, return_counts=True), strict=True))
    return junctions, {note.code: note.values for note in notes}


def loosened(paths, most_m, share=0.2):
    """With a share of the line ends moved by up to `most_m` along each axis."""
    rng = np.random.default_rng(0)
    points = paths.points[paths.point_index]
    ends = np.concatenate([paths.offsets[:-1], paths.offsets[1:] - 1])
    ends = ends[rng.random(len(ends)) < share]
    points[ends] += rng.uniform(-most_m, most_m, (len(ends), 2)) / metres_per_degree(points[0, 1])
    return Paths(points, np.arange(len(points)), paths.offsets)


@pytest.mark.parametrize("share", [0.2, 1])
@pytest.mark.parametrize("most_m", [0.3, 1])
def test_loose_ends_find_their_junctions(most_m, share):
    paths = loosened(paths_of(grid_lines(km=0.7, spacing=100, jitter=5)), most_m, share)
    counts, notes = joined(paths)
    assert counts == GRID_COUNTS and "loose_ends_joined" in notes
    assert 1 in joined(paths, exact=True)[0]


def test_undershoots_and_overshoots_join_the_line_and_far_ends_stay_dead():
    sides = [[(100 * n, y), (100 * n, 90)] for n, y in enumerate([0.9, -0.9, 0.4, -0.4, 6], 1)]
    assert joined(paths_of([[(0, 0), (700, 0)], *sides]))[0] == {1: 8, 3: 4}


def with_ends_joined(lines, is_plan):
    paths = Paths.of_lines(np.array([shapely.LineString(line) for line in lines]))
    return join_loose_ends(paths, line_counts(paths) == 1, 10, is_plan=is_plan)


@pytest.mark.parametrize(("is_plan", "meeting"), [(True, (56, 0)), (False, (50, 0))])
def test_a_plans_end_keeps_its_heading_and_a_files_takes_the_shortest_way(is_plan, meeting):
    paths = with_ends_joined([[(0, 0), (100, 0)], [(0, 56), (50, 6)]], is_plan)
    assert paths.points[line_counts(paths) == 3].tolist() == [pytest.approx(meeting)]


@pytest.mark.parametrize("is_plan", [True, False])
def test_only_a_plans_line_loops_back_to_itself(is_plan):
    paths = with_ends_joined([[(0, 0), (200, 0), (200, 80), (100, 80), (100, 4)]], is_plan)
    assert (line_counts(paths) == 3).sum() == is_plan


def test_a_plans_many_ends_make_one_junction_where_a_files_are_a_row():
    headings = np.exp(2j * np.pi * np.arange(10) / 10).view(float).reshape(-1, 1, 2)
    spokes = headings * [[4], [100]]
    assert [line_counts(with_ends_joined(spokes, is_plan)).max() for is_plan in (True, False)] == [
        10,
        1,
    ]


def test_a_tidy_file_keeps_its_rare_near_miss_and_its_bridges():
    bridge = [(-400, -330), (400, -290)]
    counts, notes = joined(paths_of([*grid_lines(0.7, 100, 0), bridge, [(0, 49), (0, 0)]]))
    assert counts == GRID_COUNTS | {1: 4} and not notes


@pytest.mark.parametrize("label", ["Liège", "Bucaramanga"])
def test_a_real_tidy_city_gains_no_junction(label):
    paths = sample_lines(sample_path(label))
    assert joined(paths) == joined(paths, exact=True)


def test_a_city_with_loose_ends_passes_for_itself():
    paths = sample_lines(sample_path("Liège"))
    frames = {
        name: placed([]).reindex(range(len(paths))).set_geometry(drawn.lines(), crs=4326)
        for name, drawn in (("tidy", paths), ("loose", loosened(paths, 1)))
    }
    assert sd.compare(frames).rates["rate"][0] <= 0.55


def test_bare_crossings_are_junctions_where_they_are_the_rule():
    counts, notes = joined(paths_of(LONG_LINES))
    assert counts == GRID_COUNTS and notes == {"crossings_joined": {"bare": 36, "total": 36}}
    assert joined(paths_of(LONG_LINES), exact=True) == ({3: 24}, {})


def test_lines_on_different_levels_do_not_join_where_they_cross():
    levels = np.tile(np.arange(16) == 3, (2, 1)).T.astype(int)
    assert joined(paths_of(LONG_LINES), levels=levels)[0] == {3: 24, 4: 30}


def test_three_lines_through_one_place_and_a_crossing_at_a_vertex_make_one_junction_each():
    lines = [[(0, 0), (700, 700)], [(100, 0), (100, 200), (100, 700)], *LONG_LINES[2:]]
    assert joined(paths_of([*lines, LONG_LINES[0]]))[0] == {3: 26, 4: 30, 6: 6}


@pytest.mark.parametrize("seed", range(3))
def test_the_searches_find_what_shapely_finds(seed):
    rng = np.random.default_rng(seed)
    starts, points = rng.uniform(0, 300, (2, 300, 2))
    steps = rng.normal(size=(300, 2)) * rng.choice([1, 6, 90], (300, 1))
    segments = np.stack([starts, starts + steps], axis=1)
    lines = shapely.linestrings(segments)
    near = np.argwhere(shapely.distance(shapely.points(points)[:, None], lines) <= 7)
    assert np.array_equal(np.column_stack(near_segments(points, segments, 7)), near)

    angle = np.arctan2(*steps.T)
    is_steep = np.abs(np.sin(angle[:, None] - angle)) >= np.sin(np.radians(10))
    crossing = np.argwhere(np.triu(shapely.intersects(lines[:, None].copy(), lines) & is_steep))
    pairs, _ = crossing_segments(segments.reshape(-1, 2), np.arange(600).reshape(-1, 2), 10)
    assert np.array_equal(pairs, crossing)


def test_lines_too_close_for_streets_are_refused_with_a_remedy_that_works():
    mesh = placed(grid_lines(km=0.08, spacing=2, jitter=0))
    with pytest.raises(sd.InputError) as refusal:
        sd.load(mesh)
    assert Option("clean", "basic") in refusal.value.note.options
    assert sd.load(mesh, clean="basic").indicators["junctions"] == 41 * 41 - 4
    weave = [[(2 * n, 0), (2 * n, 600)] for n in range(300)]
    with pytest.raises(sd.InputError) as refusal:
        join_lines(paths_of(weave + [[point[::-1] for point in line] for line in weave] * 4))
    assert (refusal.value.note.code, refusal.value.note.values["most"]) == ("crowded_lines", 120)


@pytest.mark.parametrize("seed", range(5))
def test_near_points_are_all_found_whatever_strays_lie_far_off(seed):
    points, others = np.random.default_rng(seed).uniform(-20, 20, (2, 400, 2))
    points[0], others[:2] = (9e5, -9e5), [(9e5, -9e5 + 0.5), (-9e5, 0)]
    expected = np.argwhere(np.linalg.norm(points[:, None] - others, axis=2) <= 1)
    found = np.unique(np.column_stack(near_points(points, others, 1)), axis=0)
    assert np.array_equal(found, expected)
