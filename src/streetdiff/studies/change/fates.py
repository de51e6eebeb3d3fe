"""What became of the streets that changed. With three dates, one may be built and lost again."""

import numpy as np
import pandas as pd
import shapely

from streetdiff.geometry.earth import metres_per_degree
from streetdiff.studies.change.matching import REDRAWN_M

ADDED, REMOVED, PASSING = "added", "removed", "built and lost again"


def with_fates(streets: pd.DataFrame) -> pd.DataFrame:
    """The changed streets with Shapely's lines, where `change` may also be `PASSING`.

    A stretch that one step added and a later one removed is then neither of those.
    """
    streets = streets.assign(geometry=shapely.from_wkb(streets["geometry"].to_numpy(object)))
    streets = streets.reset_index(drop=True)
    if streets["step"].nunique() < 2:
        return streets
    scale = metres_per_degree(shapely.get_coordinates(streets["geometry"].iloc[0])[0, 1])
    lines = shapely.transform(streets["geometry"].to_numpy(), lambda degrees: degrees * scale)
    strips = shapely.buffer(lines, REDRAWN_M, cap_style="flat")
    built, lost = shapely.STRtree(strips).query(lines, "intersects")
    step, is_added = streets["step"].to_numpy(int), (streets["change"] == ADDED).to_numpy()
    is_later = is_added[built] & ~is_added[lost] & (step[built] < step[lost])
    built, lost = built[is_later], lost[is_later]
    shared_m = shapely.length(shapely.intersection(lines[built], strips[lost]))
    # A street that only crosses the strip shares about its width.
    is_same = shared_m > np.minimum(3 * REDRAWN_M, 0.9 * shapely.length(lines[built]))
    built, lost = built[is_same], lost[is_same]
    covers = (
        pd.Series(strips[np.r_[lost, built]]).groupby(np.r_[built, lost]).agg(shapely.union_all)
    )
    rows, covered = covers.index.to_numpy(), covers.to_numpy(object)
    passing = shapely.intersection(lines[rows], covered)[is_added[rows]]
    lines[rows] = shapely.difference(lines[rows], covered)
    fates = pd.concat([streets, streets.iloc[rows[is_added[rows]]].assign(change=PASSING)])
    lines = np.r_[lines, passing]
    return fates.assign(
        geometry=shapely.transform(lines, lambda metres: metres / scale),
        length_m=shapely.length(lines),
    ).query("length_m >= 1")
