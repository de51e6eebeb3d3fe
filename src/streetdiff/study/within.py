"""One city's districts against each other."""

from typing import Any

import numpy as np

from streetdiff.errors import InputError
from streetdiff.models.catalogue import ModelChoice
from streetdiff.progress import SILENT, Progress
from streetdiff.study.city import OUTLINE
from streetdiff.study.compare import all_pairs, complete, rated
from streetdiff.study.descriptors import scaled_descriptions
from streetdiff.study.districts import district_of, divide, read_districts
from streetdiff.study.result import Result
from streetdiff.study.study import LEAST_TILES, Study


def within(
    city: Any,
    *,
    districts: Any = None,
    district_column: str | None = None,
    model: ModelChoice = None,
    progress: Progress = SILENT,
    **options: Any,
) -> Result:
    """Rates between districts: those of a polygon file or, without one, a centre and four sectors.

    The table "unusual" says how far each tile's description lies from the city's median tile.
    """
    polygons = None if districts is None else read_districts(districts, district_column)
    study = Study([city], model, options, progress)
    if len(study.entries) > 1:
        raise InputError(f"within takes one city, and got {len(study.entries)}. Name one.")
    study.prepare(1, LEAST_TILES, keep_network=True)
    whole = study.cities[0]
    parts = divide(whole, polygons)
    small = {name: len(rows) for name, rows in parts.items() if len(rows) < LEAST_TILES}
    listed = ", ".join(f"{name} ({count})" for name, count in small.items())
    if len(parts) - len(small) < 2:
        raise InputError(
            f"Two districts need {LEAST_TILES} tiles each. Too few tiles in: "
            f"{listed or 'the only one'}. "
            "Use a smaller --tile-size or larger districts, and check that they cover the city."
        )
    if small:
        study.note(
            f"Left out, with under {LEAST_TILES} tiles: {listed}. A smaller --tile-size gives more."
        )
    if outside := len(whole.tiles) - len(np.unique(np.concatenate(list(parts.values())))):
        study.note(f"{outside:,} tiles of {whole.label} lie in no district.")

    (described,) = scaled_descriptions([whole])
    unusualness = np.linalg.norm(described - np.median(described, axis=0), axis=1).astype(float)
    study.cities = [district_of(whole, name, polygons) for name in parts if name not in small]
    result = rated(study, "within", all_pairs(study.cities))
    rows = np.concatenate([parts[district.label] for district in study.cities])
    result.tables["tiles"]["unusualness"] = unusualness[rows]
    result.tables["unusual"] = whole.table[["tile", *OUTLINE]].assign(unusualness=unusualness)
    result.run["subject"] = whole.label
    return complete(result)
