import numpy as np
import pandas as pd
import pytest
from scipy import stats

from streetdiff.patterns.mixes import Mix, difference_in_words, mix_of, pattern_mix
from streetdiff.patterns.rules import PATTERNS

NAMES = np.array(list(PATTERNS))
CHANCES = np.array([0.3, 0.1, 0.2, 0.25, 0.05, 0.02, 0.03, 0.05])


def clustered(rng, blocks=20, city="A"):
    """Blocks of up to 12 tiles, each with its own leaning round `CHANCES`."""
    sizes = rng.integers(2, 13, blocks)
    patterns = [rng.choice(NAMES, size, p=rng.dirichlet(2 * CHANCES)) for size in sizes]
    block = np.arange(blocks).repeat(sizes)
    return pd.DataFrame({"city": city, "pattern": np.concatenate(patterns), "block": block})


def mix(label, basis="shapes", **counts):
    patterns = np.repeat(list(counts), list(counts.values()))
    return Mix.of(label, basis, pd.DataFrame({"pattern": patterns, "block": range(len(patterns))}))


def test_single_tiles_give_nearly_the_exact_binomial_interval():
    patterns = ["web"] * 300 + ["comb"] * 700
    tiles = pd.DataFrame({"city": "A", "pattern": patterns, "block": range(1000)})
    web = mix_of(tiles, "pattern", ["web", "comb"]).iloc[0]
    exact = stats.binomtest(300, 1000).proportion_ci()
    assert [web.share, web.low, web.high] == pytest.approx([0.3, *exact], abs=2e-4)


def test_intervals_hold_the_truth_when_blocks_cluster():
    rng = np.random.default_rng(0)
    tiles = pd.concat([clustered(rng, city=str(number)) for number in range(200)])
    table, truth = mix_of(tiles, "pattern", list(NAMES)), np.tile(CHANCES, 200)
    holds = ((table["low"] <= truth) & (truth <= table["high"])).groupby(table["pattern"]).mean()
    assert holds.min() > 0.92
    assert (table["high"] - table["low"]).mean() < 0.3


def test_one_block_says_nothing_and_straight_lines_nothing_of_curves():
    tiles = pd.DataFrame({"city": "A", "pattern": ["web", "web", "comb"], "block": 7})
    table = pattern_mix(tiles, {"A": "straight"}).set_index("pattern")
    assert table.loc["web", ["share", "low", "high"]].tolist() == [2 / 3, 0, 1]
    assert table.index[table["share"].isna()].tolist() == ["curvilinear"]


def test_two_draws_of_one_mix_are_seldom_said_to_differ():
    rng = np.random.default_rng(1)
    mixes = [Mix.of("A", "shapes", clustered(rng)) for _ in range(200)]
    assert sum(map(bool, map(difference_in_words, mixes[::2], mixes[1::2]))) <= 5


def test_the_sentence_names_only_what_is_shown():
    grid = mix("A", gridiron=76, web=4, comb=20)
    assert difference_in_words(grid, mix("B", web=64, gridiron=16, comb=20)) == (
        "A is 76% gridiron, against 16% in B. B is 64% web, against 4% in A"
    )
    sparse = mix("B", gridiron=36, web=4, comb=20, fringe=40)
    assert difference_in_words(sparse, grid) == "A is 76% gridiron, against 36% in B"
    assert not difference_in_words(grid, mix("B", gridiron=66, web=10, comb=24))


def test_the_way_of_drawing_is_no_difference():
    curving = mix("A", curvilinear=80, web=20)
    assert difference_in_words(curving, mix("B", web=60, branching=40))
    assert not difference_in_words(curving, mix("B", "straight", web=60, branching=40))
    assert not difference_in_words(curving, mix("B", "tiles", gridiron=100))
    assert difference_in_words(curving, mix("B", "straight", gridiron=100)).count("gridiron") == 1
