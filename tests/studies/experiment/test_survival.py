"""Claims against variants whose outcomes can be read off by eye."""

import pandas as pd

from streetdiff.studies.experiment.survival import Claims, survival

PAIRS = pd.MultiIndex.from_tuples([("A", "B"), ("A", "C"), ("B", "C")])


def claims(ranks, differs=True, distinctive=((1, 3),) * 3, groups=(None,) * 3):
    pairs = pd.DataFrame(ranks, PAIRS, ["rank_low", "rank_high"], "Int64").assign(differs=differs)
    cities = pd.DataFrame(
        distinctive, list("ABC"), ["distinctive_rank_low", "distinctive_rank_high"]
    )
    return Claims(pairs, cities.assign(street_group=pd.array(groups, "Int64")))


def test_each_claim_holds_or_is_no_longer_shown_or_is_contradicted():
    given = claims([(1, 1), (2, 2), (3, 3)], True, [(2, 3), (2, 3), (1, 1)], [1, 1, 2])
    variants = {
        "same": given,
        "blurred": claims([(1, 3)] * 3, [False, True, True]),
        "reversed": claims([(3, 3), (2, 2), (1, 1)], True, [(1, 1), (2, 3), (2, 3)], [1, 2, 2]),
        "without A": Claims(claims([(1, 1)] * 3).pairs.tail(1), pd.DataFrame(index=["B", "C"])),
    }
    table = survival(given, variants).set_index("claim")
    counts = table[["holds", "no_longer_shown", "contradicted"]]
    assert dict(zip(table.index, counts.to_numpy().tolist(), strict=True)) == {
        "A and B can be told apart": [2, 2, 0],
        "A and C can be told apart": [3, 1, 0],
        "B and C can be told apart": [4, 0, 0],
        "A and B are the most alike": [1, 2, 1],
        "A and C are more alike than B and C": [1, 2, 1],
        "B and C are the least alike": [1, 2, 1],
        "C is the most distinctive": [1, 2, 1],
        "A; B form a group": [1, 2, 1],
        "C forms a group": [1, 3, 0],  # joining another is only a coarser cut
    }
    under = table.loc["A and B are the most alike", "no_longer_shown_under":].tolist()
    assert under == ["blurred; without A", "reversed"]


def test_a_study_that_claims_nothing_has_nothing_to_survive():
    nothing = claims([(1, 3)] * 3, False)
    assert survival(nothing, {"other": claims([(1, 1), (2, 2), (3, 3)])}).empty
