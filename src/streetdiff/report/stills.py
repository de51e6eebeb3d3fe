"""A map as a plain picture, for mail and print. Its words are set over it as text."""

import base64
import io
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw

from streetdiff.arrays import Array, offsets_of, owner_of
from streetdiff.report.colours import NO_VALUE, channels_of, round_ticks
from streetdiff.report.maps import Areas
from streetdiff.report.scenes import Scene

_GROUND, _STREET, _BORDER = "#fbfaf7", "#30343b", "#5b3f8c"  # as in report.css
_TILE_OPACITY, _AREA_OPACITY = 184, 50
_LAST_MAIN_ROAD = 2  # of the weights
_MOST_TOWNS = 7
_NARROWEST_PX, _LETTER_PX, _LINE_PX = 300, 7, 18  # for keeping words apart, on a phone too


@dataclass(frozen=True)
class Still:
    source: str
    words: list[tuple[str, str, float, float]]  # a class, the text, and percent from left and top
    ruler: tuple[str, float]  # a length, and its percent of the width


def still_of(scene: Scene, size_px: tuple[int, int]) -> Still:
    size = np.array(size_px)
    px_per_m = (size / scene.span).min()

    def pixels(xy: Array) -> Array:
        return np.asarray((xy - scene.centre) * px_per_m * [1, -1] + size / 2)

    picture = Image.new("RGB", size_px, _GROUND)
    pen = ImageDraw.Draw(picture, "RGBA")
    for shade in scene.map.shades[:1]:
        fills = [(*channels_of(colour), _TILE_OPACITY) for colour in (*shade.colours, NO_VALUE)]
        corners = pixels(scene.boxes.reshape(-1, 2, 2)).round().tolist()
        for ((left, bottom), (right, top)), step in zip(corners, shade.steps, strict=True):
            pen.rectangle((left, top, max(right - 1, left), max(bottom - 1, top)), fills[step])
    segments, weight = scene.ground.streets.segments
    segments, is_main = pixels(segments), weight <= _LAST_MAIN_ROAD
    nearness = float(np.clip(px_per_m * 12, 0.45, 1))  # far off, minor streets would be a blot
    ink = 0.4 if scene.map.has_faint_streets else 1
    wider = int(px_per_m > 0.2)
    for chosen, width, opacity in ((~is_main, 1 + wider, nearness), (is_main, 2 + wider, 0.9)):
        picture.paste(_STREET, mask=_mask(segments[chosen], size, width, opacity * ink))
    for layer, strokes in scene.layers:
        if isinstance(layer, Areas) and layer.is_filled:
            inside = np.zeros(size[::-1], bool)
            for ring in np.split(pixels(strokes.xy), strokes.offsets[1:-1]) * len(strokes.xy[:1]):
                covered = Image.new("1", size_px)
                ImageDraw.Draw(covered).polygon(ring.ravel().tolist(), 1)
                inside ^= np.asarray(covered)
            tint = Image.fromarray(inside.astype(np.uint8) * _AREA_OPACITY)
            picture.paste(layer.colour or _BORDER, mask=tint)
        outline = _mask(pixels(strokes.segments[0]), size, 3, 1)
        picture.paste(layer.colour or _BORDER, mask=outline)
    content = io.BytesIO()
    picture.save(content, "JPEG", quality=80)
    source = f"data:image/jpeg;base64,{base64.b64encode(content.getvalue()).decode()}"

    boxes = scene.ground.box_m([place.outline for place in scene.map.places])
    spots = (boxes[:, :2] + boxes[:, 2:]) / 2
    words = [
        *(("mark", str(number), *spot) for number, spot in enumerate(spots.tolist(), 1)),
        *(("area", *name) for name in scene.names),
        *(("town", *town) for town in scene.ground.towns),
    ]
    shares = pixels(np.array([word[2:] for word in words]).reshape(-1, 2)) / size
    ruler_m = round_ticks([0, size[0] / px_per_m])[1]
    ruler = f"{ruler_m / 1000:g} km" if ruler_m >= 1000 else f"{ruler_m:g} m"
    placed = _apart([(str(word[0]), str(word[1])) for word in words], shares, size[1] / size[0])
    return Still(source, placed, (ruler, round(100 * ruler_m * px_per_m / size[0], 2)))


def _mask(segments: Array, size: Array, width_px: int, opacity: float) -> Image.Image:
    """All segments at once, as a point for each pixel of their length."""
    start, end = segments[:, 0], segments[:, 1]
    is_seen = ((np.maximum(start, end) >= 0) & (np.minimum(start, end) < size)).all(axis=1)
    start, move = start[is_seen], (end - start)[is_seen]
    counts = np.maximum(*np.abs(move).T).astype(int) + 2
    offsets = offsets_of(counts)
    segment = owner_of(offsets)
    along = (np.arange(len(segment)) - offsets[segment]) / (counts[segment] - 1)
    x, y = (start[segment] + move[segment] * along[:, None] - (width_px - 1) / 2).astype(int).T
    inside = (x >= 0) & (y >= 0) & (x <= size[0] - width_px) & (y <= size[1] - width_px)
    mask, x, y = np.zeros(size[::-1], np.uint8), x[inside], y[inside]
    for down, across in np.ndindex(width_px, width_px):
        mask[y + down, x + across] = round(255 * opacity)
    return Image.fromarray(mask)


def _apart(
    words: list[tuple[str, str]], shares: Array, aspect: float
) -> list[tuple[str, str, float, float]]:
    """Every mark, and those names that cover nothing and stay inside the picture."""
    placed: list[tuple[str, str, float, float]] = []
    taken: list[tuple[float, float, float]] = []
    half_height, towns = _LINE_PX / 2 / _NARROWEST_PX / aspect, 0
    for (kind, text), (x, y) in zip(words, shares.tolist(), strict=True):
        half = (len(text) + 2) * _LETTER_PX / 2 / _NARROWEST_PX
        is_clear = all(
            abs(x - other_x) > half + other_half or abs(y - other_y) > 2 * half_height
            for other_x, other_y, other_half in taken
        )
        fits = half < x < 1 - half and half_height < y < 0.9 and is_clear
        if (kind == "mark" and 0 < x < 1 and 0 < y < 1) or (fits and towns < _MOST_TOWNS):
            placed.append((kind, text, round(100 * x, 1), round(100 * y, 1)))
            taken.append((x, y, half))
            towns += kind == "town"
    return placed
