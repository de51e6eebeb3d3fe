"""Describe a city's windows by the attributes that its study uses."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from streetdiff.arrays import Array
from streetdiff.cities.city import City, cleaned_network
from streetdiff.descriptions.attribute_columns import (
    category_columns,
    hierarchy_columns,
    number_columns,
)
from streetdiff.descriptions.attributes import AttributeUse
from streetdiff.descriptions.cover import Cover
from streetdiff.descriptions.edge import lay_windows
from streetdiff.descriptions.windows import Fabric
from streetdiff.sources.attributes import Attributes


def with_values(city: City, windows: Array, *, on_windows: bool) -> Array:
    """Its descriptions, (tiles, grids, columns), and after them the columns of its attributes."""
    if not city.facts.attribute_uses or city.networks is None:
        return windows
    if on_windows:
        network = cleaned_network(city.networks)
        fabric = Fabric(network)
        size_m, edge = city.tiling.tile_size, city.networks.edge()
        centres = lay_windows(fabric, city.outlines, windows.shape[1], edge, size_m).centres
        cover = fabric.cover(centres.reshape(-1, 2), size_m)
        streets = np.arange(len(fabric.link))
        links = len(fabric.shape.ends)
        attributes = network.attributes.blend(streets, fabric.link, network.length_m, links)
    else:
        cover, attributes = Cover.of_tiles(city.tiles, disc=True), city.street_attributes()
    columns = _columns(cover, attributes, city.facts.attribute_uses)
    columns = columns.reshape(*windows.shape[:2], columns.shape[1])
    columns[np.isnan(windows[:, :, 0])] = np.nan
    return np.concatenate([windows, columns], axis=2)


def _columns(cover: Cover, attributes: Attributes, uses: Sequence[AttributeUse]) -> Array:
    parts = []
    for use in uses:
        values = use.values(attributes)
        if use.kind == "hierarchy":
            parts.append(hierarchy_columns(cover, values))
        elif use.kind == "number":
            parts.append(number_columns(cover, values))
        else:
            code, categories = pd.factorize(values)
            parts.append(category_columns(cover, np.where(values == "", -1, code), categories))
    return np.hstack(parts).astype(np.float32)
