"""What an atlas holds of an entry beside its streets, and whether this code would agree with it."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.spatial import Delaunay

from streetdiff.arrays import Array, digest
from streetdiff.atlases.streets import EntryStreets, ground_arrays
from streetdiff.cities.described import STORED_GRIDS
from streetdiff.cities.ground import is_used_by_default
from streetdiff.descriptions.description import SHAPE, mean_of_windows
from streetdiff.descriptions.properties import tile_properties
from streetdiff.descriptions.survey import Survey
from streetdiff.geometry.paths import Paths
from streetdiff.inference.distances import Profile
from streetdiff.network.container import Network
from streetdiff.settings import Tiling
from streetdiff.tiles.grid import Grid, block_side_km, blocks_of, centres_of

ATLAS_DESCRIPTION = SHAPE  # by which every atlas is written and read

_PROBE_TILING = Tiling()
_DESCRIBED = "described."
_ROUNDING = 2e-3  # other processors round otherwise, and descriptions are kept as float16


def tiles_in_use(ground: EntryStreets, tile_size_m: float) -> Array:
    """Marks the stored tiles that this code's rule of ground keeps. Another release may differ."""
    return is_used_by_default(ground.network, ground.outlines, tile_size_m, ground.edge)


def describe_entry(ground: EntryStreets, tile_size_m: float) -> dict[str, Array]:
    """Its `summary_of`, and each tile's mean `descriptions`."""
    survey, outlines = Survey(ground.network, ground.edge), ground.outlines
    windows = survey.describe_tiles(outlines, tile_size_m, STORED_GRIDS, ATLAS_DESCRIPTION)
    properties = pd.DataFrame(tile_properties(ground.cut.tiles))
    summary = summary_of(windows, outlines, properties, tile_size_m)
    return summary | {"descriptions": mean_of_windows(windows).astype(np.float16)}


def summary_of(
    windows: Array, outlines: Array, properties: pd.DataFrame, tile_size_m: float
) -> dict[str, Array]:
    """An entry's `vector`, and the `figures` named in `figure_names`, from those of its tiles."""
    side_km = block_side_km(len(outlines), tile_size_m, precut=False)
    profile = Profile.of(windows, blocks_of([centres_of(outlines)], side_km)[0], ATLAS_DESCRIPTION)
    figures = properties.median()
    figures["likeness_within"] = profile.likeness_within
    return {
        "vector": profile.mean.astype(np.float16),
        "figure_names": np.array(figures.index.tolist()),
        "figures": figures.to_numpy(float),
    }


def make_probe() -> dict[str, Array]:
    """A made-up ground with its description. It shows later code how this code described."""
    random = np.random.RandomState(0)
    axis = np.arange(30) / 1000
    points = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    points += random.standard_normal(points.shape) * points[:, :1] / 80  # a grid that melts
    triangles = Delaunay(points).simplices
    links = np.unique(np.sort(np.vstack([triangles[:, :2], triangles[:, 1:]])), axis=0)
    is_short = np.hypot(*np.subtract(*points[links.T]).T) < 0.0013
    links = links[is_short & (random.random_sample(len(links)) < 0.85)]
    network = Network.of_streets(Paths(points, links.ravel(), 2 * np.arange(len(links) + 1)))
    cells, counts = np.unique(Grid().cell_of(network.junctions), return_counts=True)
    outlines = Grid().outlines(cells[counts >= 12])
    arrays = ground_arrays(network, outlines, points[:30], _PROBE_TILING)
    return arrays | {_DESCRIBED + name: value for name, value in _described(arrays).items()}


def is_described_alike(probe: Mapping[str, Array]) -> bool:
    """Whether this code describes an atlas's probe as the code that wrote it did."""
    for name, now in _described(probe).items():
        then = probe.get(_DESCRIBED + name)
        if then is None or then.shape != now.shape:
            return False
        if name.endswith("_names"):
            is_same = then.tolist() == now.tolist()
        else:
            is_same = np.allclose(then, now, _ROUNDING, _ROUNDING / 20, equal_nan=True)
        if not is_same:
            return False
    return True


def description_name(probe: Mapping[str, Array]) -> str:
    """Changes when the description of windows does, or the measures of their patterns."""
    measures = probe[_DESCRIBED + "measures"].astype(np.float16)
    return digest(probe[_DESCRIBED + "descriptions"], measures)[:16]


def _described(probe: Mapping[str, Array]) -> dict[str, Array]:
    ground, size_m = EntryStreets.from_arrays(probe), _PROBE_TILING.tile_size
    measures = Survey(ground.network, ground.edge).measure_tiles(ground.outlines, size_m)
    return describe_entry(ground, size_m) | {
        "is_used": tiles_in_use(ground, size_m),
        "measure_names": np.array(list(measures)),
        "measures": np.array(list(measures.values())),
    }
