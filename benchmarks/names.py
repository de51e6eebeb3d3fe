"""How many names, typed as people do, are found, offered as a choice, missed or wrong.

    python benchmarks/names.py [FILE ...]

A file has one `name|lat|lon` on each line. The default is the lists of the test suite.
"""

import re
import sys
from collections import Counter
from pathlib import Path

import numpy as np

from streetdiff.errors import InputError
from streetdiff.geometry.earth import great_circle_m
from streetdiff.settings import Reading
from streetdiff.sources.places.search import find_place
from streetdiff.sources.request import parse_city

NEAR_M = 20_000  # the lists give a tenth of a degree


def outcome(text, point):
    try:
        return "found" if great_circle_m(find_place(text).point, point) < NEAR_M else "wrong"
    except InputError as error:
        choices = re.findall(r'"([^"]+)" \(', str(error))
    places = [parse_city(choice, Reading()).place for choice in choices]
    return "offered" if any(great_circle_m(p.point, point) < NEAR_M for p in places) else "missed"


if __name__ == "__main__":
    lists = sorted((Path(__file__).parents[1] / "tests/sources/places").glob("typed_names*.txt"))
    for path in map(Path, sys.argv[1:] or lists):
        outcomes = Counter()
        for line in path.read_text(encoding="utf-8").splitlines()[1:]:
            text, lat, lon = line.split("|")
            outcomes[result := outcome(text, np.array([float(lon), float(lat)]))] += 1
            if result != "found":
                print(f"  {result}: {text}")
        print(path.name, dict(outcomes))
