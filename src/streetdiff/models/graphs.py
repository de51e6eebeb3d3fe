"""Tiles as graphs, for the models that read them whole."""

from dataclasses import replace

import numpy as np

from streetdiff.arrays import group_sum
from streetdiff.models.features import Encoder
from streetdiff.tiles.container import Tiles


def _as_they_are(tiles: Tiles) -> Tiles:
    return tiles


def _turned(tiles: Tiles) -> Tiles:
    """Each tile by an arbitrary angle that follows from its own coordinates."""
    tile = tiles.junction_tile
    angle = group_sum(tile, np.abs(tiles.xy).sum(axis=1), len(tiles)) % (2 * np.pi)
    turned = (tiles.xy[:, 0] + 1j * tiles.xy[:, 1]) * np.exp(1j * angle[tile])
    return replace(tiles, xy=np.column_stack([turned.real, turned.imag]).astype(np.float32))


GRAPHS = Encoder("graphs", _as_they_are, is_cached=False)
TURNED_GRAPHS = Encoder("turned graphs", _turned, is_cached=False)
