"""What a reader needs of every kind of page, in Chromium."""

import re
from dataclasses import replace
from functools import cache

import pytest
from known_parts import mixed_town
from made_up import town
from page_reader import DESK, PHONE
from results_of import result_of

import streetdiff as sd
from streetdiff.notes import Note
from streetdiff.results.result import with_record
from streetdiff.studies.questions import QUESTIONS, findings, report_of

pytestmark = pytest.mark.xdist_group("kinds")
KINDS = sorted(set(QUESTIONS) - {"relate"})
WITH_TILES = [kind for kind in KINDS if kind not in ("experiment", "fit")]
SCREENS = pytest.mark.parametrize("screen", [DESK, PHONE], ids=["desk", "phone"])
MODELS = ["morphology", "wl"]
PICTURE = ".frame, .matrix table, .field, .range"


def share_in_view(part, screen):
    """Of its height."""
    box, height = part.bounding_box(), screen["viewport"]["height"]
    assert box["x"] >= 0 and box["x"] + box["width"] <= screen["viewport"]["width"]
    return (min(box["y"] + box["height"], height) - max(box["y"], 0)) / box["height"]


@SCREENS
@pytest.mark.parametrize("kind", KINDS)
def test_the_first_screen_has_the_answer_and_its_picture(read_page, kind, screen):
    notes = [Note(f"matter_{n}", f"Matter {n} could change the answer.") for n in range(6)]
    result = result_of(kind)
    reader = read_page(with_record(result, notes=[*result.record.notes, *notes]), **screen)
    page = reader.page
    assert reader.lead == findings(result)[0] and not reader.lead.startswith("No single")
    assert share_in_view(page.locator(".lead"), screen) == pytest.approx(1)
    assert share_in_view(page.locator("#answer").locator(PICTURE).first, screen) > 0.9
    reader.unfold()
    assert page.locator(".caution:visible").count() == 2
    assert all(reader.text.count(note) == 1 for note in notes)
    assert sum(note in page.inner_text("#method-fold") for note in notes) >= 4


@pytest.mark.parametrize(
    ("how", "screen"), [("tap", PHONE), ("click", DESK), ("key", DESK), ("key", PHONE)]
)
@pytest.mark.parametrize("kind", WITH_TILES)
def test_the_map_and_the_card_are_in_view_together(read_page, kind, how, screen):
    reader = read_page(result_of(kind), **screen)
    frame, card = reader.page.locator(".map:visible").first, reader.page.locator(".card:visible")
    if how == "key":
        frame.evaluate("map => map.focus({ preventScroll: true })")
        reader.page.keyboard.press("ArrowRight")
    else:
        frame.evaluate("map => map.scrollIntoView({ block: 'center' })")
        before = frame.bounding_box()
        for across in (0.45, 0.52, 0.4, 0.6):  # some ground has no tile
            if not card.count():
                spot = {"x": across * before["width"], "y": 0.45 * before["height"]}
                getattr(frame, how)(position=spot)
                reader.wait()
        assert frame.bounding_box() == before
    reader.wait()
    assert share_in_view(frame, screen) > 0.99 and share_in_view(card, screen) > 0.99
    one, other = frame.bounding_box(), card.bounding_box()
    covered = [
        max(
            min(one[start] + one[side], other[start] + other[side]) - max(one[start], other[start]),
            0,
        )
        for start, side in (("x", "width"), ("y", "height"))
    ]
    assert covered[0] * covered[1] < 0.35 * one["width"] * one["height"]


@pytest.mark.parametrize("kind", KINDS)
def test_the_brief_has_every_finding(read_page, kind):
    brief = read_page(result_of(kind), brief=True)
    said = [brief.lead, *brief.page.locator("#findings li").all_inner_texts()]
    assert said == findings(result_of(kind)) and brief.printed_pages <= 2


@pytest.mark.parametrize("kind", KINDS)
def test_the_papers_figures_come_with_its_protocol_describe_and_the_replication(kind):
    def names(result):
        return {exhibit.name for exhibit in report_of(result).exhibits(result)}

    result = result_of(kind)
    assert ("radar" in names(result)) == (kind in ("describe", "replication"))
    if kind == "compare":
        of_tests = {"effects", "groups", "matrix-by-group-1", "likeness-map-by-group-1"}
        assert names(result) == {"matrix", "likeness-map", *of_tests}
        under_it = with_record(result, options={**result.record.options, "protocol": "paper"})
        assert {"radar", "cosine", "spearman", "network"} < names(under_it)


@cache
def by_two_models(kind):
    towns = [
        replace(town("Any", 10 * n, spacing=160 + 9 * n, dead_ends=n / 15), label=label)
        for n, label in enumerate("ABCD", 1)
    ]
    return {
        "compare": lambda: sd.compare(towns, model=MODELS),
        "similar": lambda: sd.similar(towns[0], towns[1:], model=MODELS),
        "within": lambda: sd.within(mixed_town(km=10), model=MODELS),
        "change": lambda: sd.change(towns[0], town("Later", 10, spacing=169), model=MODELS),
    }[kind]()


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("kind", ["compare", "similar", "within", "change"])
def test_every_figure_that_is_shown_twice_is_the_same(read_page, kind, model):
    result = by_two_models(kind)
    reader = read_page(result, f"#model={model}")
    reader.unfold()
    page, rates = reader.page, result.rates[result.rates["model"] == model].sort_values("distance")
    assert len({tuple(own) for _, own in result.rates.groupby("model")["rate"]}) == 2
    title = "Every candidate" if kind == "similar" else "The figures of each pair"
    shown, saved = reader.table(title), reader.saved_table(title)
    cells = [f"{row.rate:.2f} ({row.low:.2f} to {row.high:.2f})" for row in rates.itertuples()]
    assert shown["Rate (95% interval)"].tolist() == cells and set(saved["Model"]) == {model}
    assert saved["Rate (95% interval)"].tolist() == pytest.approx(rates["rate"].tolist())

    # Whatever a sentence gives with an interval stands in a table of this model.
    tables = page.locator(".table:visible").filter(has_not_text="Each model's rate")
    in_tables = " ".join(tables.all_inner_texts())
    sentences = " ".join(page.locator(".lead:visible, #findings, #pair-figures").all_inner_texts())
    stated = re.findall(r"(-?[\d.]+) \(95% interval (.*?)\)", sentences)
    assert all(f"{value} ({ends})" in in_tables for value, ends in stated)
    if kind == "change":
        return
    assert stated and cells[0] in page.inner_text("#pair-rate")
    if kind != "similar":
        matrix = reader.table("The rate of each pair").set_index("")
        for row in rates.itertuples():
            assert matrix.loc[row.city_a, row.city_b] == f"{row.rate:.2f}"

    # A place has one mix of patterns, and a district one median of each property.
    mixes = page.locator(".share:visible").evaluate_all(
        "all => all.map(({ children: [label, bar] }) => [label.textContent, bar.ariaLabel])"
    )
    by_place = {}
    for label, mix in mixes:
        by_place.setdefault(label, []).append(
            re.sub(r", [a-z ]+ 0%|^[a-z ]+ 0%, ", "", mix.replace(":", ""))
        )
    twice = [shares for shares in by_place.values() if len(shares) > 1]
    assert len(twice) == 2 and all(len(set(shares)) == 1 for shares in twice)
    if kind == "within":
        profiles = reader.table("middling place in plain figures").set_index("District")
        for reason in page.locator(".reason").all():
            column = profiles[reason.locator("strong").inner_text().removesuffix(".")]
            texts = [reason.locator(part).all_inner_texts() for part in (".label", ".figure")]
            for district, figure in zip(*texts, strict=True):
                values = [
                    float(re.match(r"[\d.]+", text)[0]) for text in (figure, column[district])
                ]
                assert values[0] == pytest.approx(
                    values[1], abs=0.5 if "%" in figure or values[1] >= 10 else 0.051
                )
