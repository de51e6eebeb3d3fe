"""Cities whose parts are known, for the questions that look inside one."""

from functools import cache

import numpy as np
import shapely
from made_up import grid_lines, placed

import streetdiff as sd
from streetdiff.sources.samples import SAMPLES
from streetdiff.studies.questions import findings

OLD_TOWN = shapely.box(-2400, -2400, 0, 0)


def said(result):
    return " ".join(findings(result))


def moved(lines, east_m, north_m):
    return shapely.transform(lines, lambda xy: xy + np.array([east_m, north_m]))


@cache
def mixed_town(km=6):
    """Blocks of 200 m, an old town with blocks of 100 m, and a hamlet out to the east."""
    coarse = grid_lines(km=km, spacing=200, jitter=6)
    fine = moved(grid_lines(km=2.3, spacing=100, jitter=6, seed=1), -1200, -1200)
    hamlet = moved(grid_lines(km=0.22, spacing=70, jitter=0), 5000, 0)
    lines = [*coarse[~shapely.within(coarse, OLD_TOWN)], *fine, *hamlet]
    return sd.load(placed(lines), label="Mixed", all_tiles=True)


@cache
def sample(label):
    return sd.load(f"sample:{label}")


def samples():
    return [sample(label) for label in SAMPLES]


def reopened(result, tmp_path_factory):
    return sd.open_result(result.save(tmp_path_factory.mktemp("saved"), report=False))
