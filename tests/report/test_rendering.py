"""What lies behind the page: packed streets, scales, plain words, and the brief."""

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from made_up import grid_city, three_towns

import streetdiff as sd
from streetdiff.geometry.earth import offset_m
from streetdiff.notes import Note
from streetdiff.report.cautions import cautions_among
from streetdiff.report.colours import COOL, DIVERGING, WARM, ink_on, round_ticks
from streetdiff.report.figures.labels import Room
from streetdiff.report.strokes import Strokes
from streetdiff.report.wording import short_apart
from streetdiff.results.result import with_record

pytestmark = pytest.mark.xdist_group("page")


@pytest.fixture(scope="module")
def result():
    return sd.compare(three_towns())


def test_the_page_draws_each_street_within_three_metres(read_page):
    """The browser's own unpacking, against the network that was saved."""
    result = sd.compare(["sample:auckland", "sample:bucaramanga"], distance_only=True)
    unpack = """async (panel) => {
        const source = document.querySelector("script[type=module]").textContent;
        return [source.slice(0, source.indexOf("// The address is")), panel.dataset.scene];
    }"""
    page = read_page(result).page
    script, scene = page.locator(".panel").first.evaluate(unpack)
    x, y, offsets, origin = page.evaluate(
        f"""async () => {{ {script}
            const {{ streets, ground }} = await readScene({scene});
            const {{ x, y, offsets }} = streets;
            return [...[x, y, offsets].map(numbers => numbers.join()), ground.origin];
        }}"""
    )
    x, y, offsets = (np.array(text.split(","), float) for text in (x, y, offsets))
    network = result.city("Auckland").network
    assert len(offsets) - 1 == len(network.ends)
    line = np.arange(len(offsets) - 1).repeat(np.diff(offsets).astype(int))
    drawn = shapely.STRtree(shapely.linestrings(x, y, indices=line))
    true = shapely.points(offset_m(network.paths.points[::5], np.array(origin)))
    assert drawn.query_nearest(true, return_distance=True)[1].max() < 3


@given(st.integers(0, 999))
def test_thinning_keeps_the_ends_and_the_shape(seed):
    walk = np.random.default_rng(seed).normal([2, 0], 1.5, (60, 2)).cumsum(axis=0)
    thin = Strokes(walk, np.array([0, 25, 60]), np.zeros(2), np.zeros(2)).thinned(0.5)
    assert len(thin.xy) < len(walk)
    for before, after in zip(
        np.split(walk, [25]), np.split(thin.xy, thin.offsets[1:2]), strict=True
    ):
        assert np.array_equal(before[[0, -1]], after[[0, -1]])
        assert shapely.LineString(before).hausdorff_distance(shapely.LineString(after)) <= 4 * 0.5


@given(st.lists(st.integers(-(10**7), 10**7), min_size=1, max_size=5), st.integers(-6, 3))
def test_ticks_span_their_values_evenly(integers, power):
    values = np.array(integers) * 10.0**power
    ticks = round_ticks(values)
    steps = np.diff(ticks)
    assert 1 <= len(steps) <= 7 and steps == pytest.approx(steps[0], rel=1e-3)
    assert (
        ticks[0] <= values.min() + 1e-6 * steps[0] and ticks[-1] >= values.max() - 1e-6 * steps[0]
    )


def test_text_on_a_colour_takes_the_ink_with_more_contrast():
    """WCAG's own examples: #767676 is the lightest grey that passes under white."""
    assert [ink_on("#747474"), ink_on("#777777")] == ["#fff", "#000"]
    assert all(min(bytes.fromhex(colour[1:])) < 230 for colour in (*WARM, *COOL, *DIVERGING))


def test_long_names_that_start_and_end_alike_stay_apart():
    labels = [
        f"Municipality of the {side} bank, Province of Somewhere" for side in ("left", "right")
    ]
    assert short_apart([*labels, "x" * 40])[:2] == labels and len(short_apart(["x" * 40])[0]) < 30


def test_the_brief_leaves_the_result_alone_and_overwrites_no_edit(cli, result, tmp_path):
    folder = result.save(tmp_path / "out", report=False)
    (folder / "report.html").write_text("the full report")
    before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    assert cli("report", folder, "--brief").code == cli("report", folder, "--brief").code == 0
    assert all(path.read_bytes() == content for path, content in before.items())
    brief = folder / "brief.html"
    assert "Fine and Twin are clearly the most alike" in brief.read_text("utf-8")
    brief.write_text(edited := brief.read_text("utf-8").replace("Fine", "Mine"), "utf-8")
    run = cli("report", folder, "--brief")
    assert run.code == 2 and "would be lost" in run.err and brief.read_text("utf-8") == edited
    with pytest.raises(sd.InputError, match="would be lost"):
        result.save_brief(folder / "report.html")
    with pytest.raises(sd.InputError, match=r"ends in \.html"):
        result.save_brief("brief.pdf")


def test_a_brief_keeps_to_two_pages(read_page, result):
    wordy = with_record(result, notes=[f"Note {n} has much to say. " * 6 for n in range(40)])
    reader = read_page(wordy.with_pair("Fine", "Coarse"), brief=True)
    assert reader.printed_pages <= 2 and "has more notes" in reader.text
    assert (
        reader.page.locator(".still img").count() == 2 and not reader.page.locator("script").count()
    )


@given(st.integers(0, 999))
def test_labels_move_apart_and_stay_in_the_frame(seed):
    """Twelve labels on nearly one spot, which may lie at the frame's edge."""
    rng, room, half = np.random.default_rng(seed), Room([400, 300]), np.array([30, 6])
    spots = rng.uniform(0, [400, 300]) + rng.normal(0, 3, (12, 2))
    centres = np.array([room.place(spot, half, range(0, 300, 8)) for spot in spots])
    boxes = shapely.box(*(centres - half).T, *(centres + half).T)
    assert shapely.union_all(boxes).area == pytest.approx(12 * 60 * 12)
    assert shapely.covers(shapely.box(0, 0, 400, 300), boxes).all()


def test_two_cautions_are_the_gravest_and_notes_on_one_matter_count_as_one():
    codes = ["few_tiles", "automatic_sectors", "less_ground", "less_ground", "classes_missing"]
    notes = [Note(code, f"Note {at}.") for at, code in enumerate(codes)]
    assert cautions_among(notes) == (["Note 4.", "Note 2. Note 3."], ["Note 1.", "Note 0."])
    assert cautions_among(notes[:1]) == ([], ["Note 0."])


def test_a_failure_keeps_its_cause_on_the_page(read_page):
    with pytest.raises(sd.IncompleteStudyError) as failure:
        sd.compare([*three_towns()[::2], {"Tiny": grid_city(50, km=2)}])
    caution = read_page(failure.value.result).page.inner_text(".caution")
    assert "Missing from this study: Tiny. Too few tiles" in caution and "--" not in caution
