"""The page of `resemble` in Chromium, against its saved tables."""

from dataclasses import replace

import pytest
from known_parts import mixed_town, reopened
from made_up import town
from page_reader import HOSTILE, check_with_brief_and_still

import streetdiff as sd

pytestmark = pytest.mark.xdist_group("page")
ALIKE = "How much each tile"


@pytest.fixture(scope="module")
def resemble(tmp_path_factory):
    target = replace(town("Fine", 20, km=5, spacing=100, jitter=6), label=HOSTILE[0])
    return reopened(sd.resemble(mixed_town(km=7), target), tmp_path_factory)


def test_the_page_is_plain_and_accessible_and_its_brief_is_short(read_page, resemble):
    check_with_brief_and_still(read_page, resemble)


def test_the_parts_that_resemble_lead_to_their_scores(read_page, resemble):
    reader, tiles = read_page(resemble), resemble.tables["resemblance"]
    counts = f"Of the {tiles['score'].count()} built-up tiles of Mixed, {tiles.looks_alike.sum()} "
    assert reader.lead.startswith(counts) and HOSTILE[0] in reader.lead
    best = resemble.tables["best_parts"].query("looks_alike")
    assert reader.figure(ALIKE).locator(".places button").count() == len(best) > 0
    for part in best.itertuples():
        assert reader.choose_place(ALIKE, part.rank) == part.tile
        assert reader.card["Score"] == f"{part.score:.0f}"
    assert "Fringe: no score" in reader.figure(ALIKE).inner_text()


def test_where_nothing_resembles_nothing_is_marked(read_page):
    coarse, fine = town("Coarse", 30, spacing=230), town("Fine", 20, km=5, spacing=100)
    reader = read_page(sd.resemble(coarse, fine))
    assert reader.lead.startswith("No part of Coarse looks like Fine")
    assert not reader.figure(ALIKE).locator(".places button").count()
