"""Pair the names in a table of indicators with a study's labels."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping

from streetdiff.errors import InputError
from streetdiff.sources.places.search import find_place
from streetdiff.sources.places.spelling import fold
from streetdiff.sources.places.towns import Place

# The US census writes "Chicago city, Illinois", and Eurostat "Paris (greater city)".
_LEGAL_FORM = re.compile(
    r" (city|town|village|borough|municipality|CDP|\(greater city\))( \(balance\))?(?=,|$)"
)


def partners(names: Mapping[str, str], labels: Mapping[str, str]) -> dict[str, str]:
    """The name for each label. Both map to their descriptions, with any state and country.

    Exact matches come first. Looser ones count where they are the only choice on both sides.
    """
    partner = {
        label: label
        for label in labels
        if label in names and not _are_different_places(names[label], labels[label])
    }
    by_town = defaultdict(list)
    for name in names.keys() - partner.keys():
        for form in {fold(name), _town(name)}:
            by_town[form].append(name)
    choices = {}
    for label in labels.keys() - partner.keys():
        namesakes = {*by_town[fold(label)], *by_town[_town(label)]}
        possible = [n for n in namesakes if _may_be(n, names[n], label, labels[label])]
        choices[label] = [name for name in possible if fold(name) == fold(label)] or possible
    wanted = Counter(name for options in choices.values() for name in options)
    return partner | {
        label: options[0]
        for label, options in choices.items()
        if [wanted[n] for n in options] == [1]
    }


def _may_be(name: str, name_in_full: str, label: str, label_in_full: str) -> bool:
    """Portland may be "Portland, US", and so may "Portland, Oregon", but "Portland, ME" is not."""
    if (
        fold(_LEGAL_FORM.sub("", name)) == fold(label)
        or "," not in name
        or "," not in label_in_full
    ):
        return not _are_different_places(name_in_full, label_in_full)
    if fold(_LEGAL_FORM.sub("", name_in_full)) == fold(label_in_full):
        return True
    place = _place(name_in_full)
    return place is not None and place == _place(label_in_full)


def _are_different_places(first: str, second: str) -> bool:
    if first == second or "," not in first or "," not in second:
        return False
    return len({_place(first), _place(second)} - {None}) == 2


def _place(text: str) -> Place | None:
    try:
        return find_place(_LEGAL_FORM.sub("", text))
    except InputError:
        return None


def _town(name: str) -> str:
    return fold(_LEGAL_FORM.sub("", name).split(",")[0])
