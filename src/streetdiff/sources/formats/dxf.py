"""Read a DXF file as CAD shows it: model space and visible layers, with blocks in place.

GDAL cannot tell a frozen layer from a visible one, and merges each block into one shape.

Text, dimensions and hatches are left out. The column `Layer` names each line's layer. A layer that
is named is read even if it is off or frozen.
"""

from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

import geopandas as gpd
import shapely

from streetdiff import limits
from streetdiff.errors import InputError

CAD_LAYER = "Layer"  # the column of each row's layer
HIDDEN, UNIT = "hidden layers", "unit of the drawing"  # keys of the frame's `attrs`
_COLUMNS = [CAD_LAYER, "Linetype", "EntityHandle", "geometry"]
_LINES = ("LINE", "LWPOLYLINE", "POLYLINE", "ARC", "CIRCLE", "ELLIPSE", "SPLINE")
_FILLS = ("HATCH", "MPOLYGON")
_OF_ITS_BLOCK = "0"  # in a block, this layer stands for the one that the block is placed on
_SAG = 1e-3  # of a curve's size: how far its straight pieces may stray
_DEEPEST = 32


def read_drawing(path: Path, name: Path, shown: Collection[str] = ()) -> gpd.GeoDataFrame:
    """A row for each line and curve, and a polygon for each hatch. Text and dimensions have none.

    `attrs[HIDDEN]` lists the layers whose shapes were left out, and `attrs[UNIT]` is the name of
    the unit that the header states, with its metres, or None. No other file is ever opened.

    Args:
        path: The file.
        name: What messages call it.
        shown: Layers to read even if they are off or frozen.

    Raises:
        InputError: It is damaged, or holds too many shapes.
    """
    import ezdxf  # slow to import

    try:
        document = ezdxf.filemanagement.readfile(path)
        view = _View(document, shown, name)
        view.check_size(document.modelspace())
        rows = list(view.rows(document.modelspace()))
    except (ezdxf.lldxf.const.DXFError, OSError, StopIteration, IndexError) as error:
        cause = str(error).replace(str(path), name.name).rstrip(".") or "it ends too soon"
        raise InputError(f"Cannot read {name}: {cause}. Export it again, as DXF.") from None
    frame = gpd.GeoDataFrame(rows, columns=_COLUMNS, geometry="geometry")
    frame.attrs[HIDDEN] = sorted(view.left_out)
    frame.attrs[UNIT] = _unit(document.units)
    return frame


def _unit(code: int) -> tuple[str, float] | None:
    from ezdxf import units

    if code not in range(1, len(units.METER_FACTOR)) or not (per_m := units.METER_FACTOR[code]):
        return None
    return units.unit_name(code).lower(), 1 / per_m


class _View:
    """What is on the screen. Names of layers match in any case, as in CAD."""

    def __init__(self, document: Any, shown: Collection[str], name: Path) -> None:
        layers = [layer for layer in document.layers if layer.dxf.name not in shown]
        self._frozen = {layer.dxf.name.lower() for layer in layers if layer.is_frozen()}
        self._hidden = self._frozen | {one.dxf.name.lower() for one in layers if one.is_off()}
        self._name = name
        self._sizes: dict[str, int] = {}
        self.left_out: set[str] = set()

    def check_size(self, entities: Iterable[Any], depth: int = 0) -> int:
        """Count before any block is placed, since blocks within blocks multiply."""
        count = 0
        for entity in entities:
            count += 1
            if entity.dxftype() == "INSERT" and (block := entity.block()) is not None:
                if block.name not in self._sizes and depth < _DEEPEST:
                    self._sizes[block.name] = self.check_size(block, depth + 1)
                count += entity.mcount * self._sizes.get(block.name, limits.DRAWING_SHAPES)
        if count > limits.DRAWING_SHAPES:
            raise InputError(
                f"{self._name} holds over {limits.DRAWING_SHAPES:,} shapes, which is the limit, "
                "or a block that holds itself. Export only the streets and the site."
            )
        return count

    def rows(self, entities: Iterable[Any], placed_on: str = _OF_ITS_BLOCK) -> Iterator[Any]:
        for entity in entities:
            kind = entity.dxftype()
            if kind not in (*_LINES, *_FILLS, "INSERT") or entity.dxf.invisible:
                continue
            layer = placed_on if entity.dxf.layer == _OF_ITS_BLOCK else entity.dxf.layer
            # Freezing a block's layer hides all of it. Turning that off spares its other layers.
            if layer.lower() in (self._frozen if kind == "INSERT" else self._hidden):
                self.left_out.add(layer)
            elif kind != "INSERT":
                for shape in _shapes(entity):
                    yield layer, entity.dxf.linetype, entity.dxf.handle, shape
            elif entity.block() is not None:
                for one in entity.multi_insert() if entity.mcount > 1 else [entity]:
                    yield from self.rows(one.virtual_entities(), layer)


def _shapes(entity: Any) -> Iterator[shapely.Geometry]:
    from ezdxf.path import from_hatch, make_path

    kind = entity.dxftype()
    if kind == "POLYLINE" and not (entity.is_2d_polyline or entity.is_3d_polyline):
        return  # a mesh
    for path in from_hatch(entity) if kind in _FILLS else [make_path(entity)]:
        if not len(path) or not (size := path.bbox().size.magnitude):
            continue
        points = [(point.x, point.y) for point in path.flattening(_SAG * size)]
        if kind not in _FILLS:
            yield shapely.LineString(points)
        elif len(points) > 3:
            yield shapely.Polygon(points)
