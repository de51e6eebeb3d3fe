"""One city's districts against each other."""

from typing import Unpack

import numpy as np

from streetdiff.analysis.descriptors import tile_points
from streetdiff.arrays import components
from streetdiff.cities.city import OUTLINE, City
from streetdiff.cities.districts import Districts, as_cities, divide, members, read_districts
from streetdiff.cities.sectors import sectors_note
from streetdiff.errors import InputError, checked, naming_keywords
from streetdiff.keywords import StudyOptions
from streetdiff.models.catalogue import ModelChoice
from streetdiff.progress import SILENT, Progress
from streetdiff.results.result import Result
from streetdiff.studies.assembly.cities import all_pairs
from streetdiff.studies.assembly.rates import train_and_rate
from streetdiff.studies.setup.inputs import CityLike, DistrictsLike
from streetdiff.studies.setup.study import LEAST_TILES, Study
from streetdiff.tiles.cut import LEAST_STREETS
from streetdiff.tiles.grid import Grid, centres_of

_SMALLER_TILES = (0.75, 0.6, 0.5)  # as shares of the side in use
_LEAST_ADVISED_M = 250


@naming_keywords
def within(
    city: CityLike,
    *,
    districts: DistrictsLike | None = None,
    district_column: str | None = None,
    model: ModelChoice = None,
    progress: Progress = SILENT,
    **options: Unpack[StudyOptions],
) -> Result:
    """The rates between one city's districts, and how unusual each of its tiles is.

    Args:
        city: In any form that `load` takes.
        districts: Polygons, as a path or a GeoDataFrame. Default: a centre and four sectors.
        district_column: The column with the districts' names.
        model: A model's name, your own `Model`, or a list of them. Default: "morphology".
        progress: Is told of each long step. By default nothing is shown.
        **options: The command line's options as keywords, such as `tile_size=500` or `seed=1`.

    Returns:
        A `Result` whose cities are the districts. Its table "unusual" says how far each tile's
        description lies from the city's median tile.

    Raises:
        InputError: A city or an option cannot be used.
        IncompleteStudyError: Some cities or fits failed. Its `result` holds the rest.

    Example:
        >>> result = sd.within("sample:auckland")
        >>> least_usual = result.tables["unusual"].nlargest(3, "unusualness")
    """
    if district_column is not None:
        checked("--district-column", district_column, str)
    if districts is None and district_column is not None:
        raise InputError(
            "--district-column names a column of the districts' file. "
            "Give that file with --districts FILE, or leave the option out."
        )
    polygons = None if districts is None else read_districts(districts, district_column)
    study = Study([city], model, options, progress, uses_atlas=True)
    if len(study.entries) > 1:
        raise InputError(f"within takes one city, and got {len(study.entries)}. Name one.")
    study.prepare(1, LEAST_TILES)
    whole = study.cities[0]
    parts = divide(whole, polygons)
    small = {name: len(rows) for name, rows in parts.items() if len(rows) < LEAST_TILES}
    listed = ", ".join(f"{name} ({count})" for name, count in small.items())
    if len(parts) - len(small) < 2:
        size_m = _tile_size_for(whole, polygons, 2)
        raise InputError(
            f"Two districts need {LEAST_TILES} tiles each. Too few tiles in: "
            f"{listed or 'the only one'}. "
            + (
                f"Use --tile-size {size_m:g}."
                if size_m
                else f"{whole.label} has {len(whole.tiles):,} tiles in all. Take a larger area, or "
                "give --districts FILE with larger districts that cover it."
            )
        )
    if polygons is None:
        study.note(sectors_note(whole))
    if small:
        size_m = _tile_size_for(whole, polygons, len(parts) - len(small) + 1)
        advice = f" More districts have enough with --tile-size {size_m:g}." if size_m else ""
        study.note(f"Left out, with under {LEAST_TILES} tiles: {listed}.{advice}")
    if outside := len(whole.tiles) - len(np.unique(np.concatenate(list(parts.values())))):
        study.note(f"{outside:,} tiles of {whole.label} lie in no district.")

    (descriptions,) = tile_points([whole], study.settings.evaluation.grids)
    median_tile = np.median(descriptions, axis=0)
    unusualness = np.linalg.norm(descriptions - median_tile, axis=1).astype(float)
    study.cities = as_cities(whole, polygons, [name for name in parts if name not in small])
    draft = train_and_rate(study, all_pairs(study.cities))
    rows = np.concatenate([parts[district.label] for district in study.cities])
    draft.tables["tiles"]["unusualness"] = unusualness[rows]
    draft.tables["unusual"] = whole.table[["tile", *OUTLINE]].assign(unusualness=unusualness)
    return draft.result("within", subject=whole.label)


def _tile_size_for(city: City, districts: Districts | None, count: int) -> float | None:
    """A smaller tile size at which `count` districts have enough tiles, if there is one.

    It counts from the streets of the present tiles, which leaves a few out, so it errs low.
    """
    tiling, links = city.tiling, city.tiles.edges
    if city.facts.precut:
        return None
    for share in _SMALLER_TILES:
        grid = Grid(round(tiling.tile_size * share), tiling.degrees, tiling.grid_offset)
        if grid.size_m < _LEAST_ADVISED_M:
            break
        cell = grid.cell_of(city.points)
        inner = links[np.equal(*cell[links.T])]
        part = components(len(cell), inner)[inner[:, 0]]
        cells = np.unique(cell[inner[np.bincount(part)[part] >= LEAST_STREETS, 0]])
        if not len(cells):
            break
        inside = members(city, districts, centres_of(grid.outlines(cells))).values()
        if sum(tiles.sum() >= LEAST_TILES for tiles in inside) >= count:
            return grid.size_m
    return None
