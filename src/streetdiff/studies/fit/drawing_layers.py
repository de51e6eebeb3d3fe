"""Which lines of a drawing are streets, and which only bound the site.

The page says which layers were taken as streets, and which were not. The folders of a KML file work
alike.

- Of one layer, or of only numbered ones, all are taken.
- Where some are named for streets, such as `ROADS`, `C-ROAD-CNTR` or `Strassenachse`, those are
  taken, but for their kerbs and texts and what is named as existing. Where some are centrelines,
  only those are.
- Layers that are named for bridges or tunnels are taken too, on their own level.
- With any other names, or those of several options, none is taken. Name one as `FILE:LAYER`, or
  several with `--plan-where "Layer IN ('A', 'B')"`.

The unit in a header is often a template's. It is used where the plan would otherwise span over 10
km. A unit that templates do not have, such as feet, is also used for a drawing from a local origin.
A note then says so.
"""

import re

import numpy as np
import pandas as pd
import shapely

from streetdiff.arrays import Array
from streetdiff.errors import InputError
from streetdiff.notes import Note
from streetdiff.sources.tags.classes import PRIVATE, meanings, plain_words
from streetdiff.sources.tags.filters import wanted_rows
from streetdiff.sources.tags.table import listing

# Patterns for whole words of a layer's name, as `plain_words` writes it.
_CENTRELINE = (
    r"cent(er|re) ?lines?|cl|cntr|ctr|axis|axes?|\w*achsen?|ejes?|eixos?|asse|assi|hartlijn|"
    r"alignments?"
)
_STREET = r"\w*(strassen|straten)|rues|routes|voiries?|calles|vial(es|idad)?|ruas|strade|lanes?"
_BRIDGE = r"bridges?|viaducts?|overpass(es)?|flyovers?|\w*brucken?|ponts?|puentes?|pont[ei]"
_TUNNEL = r"tunnels?|underpass(es)?"
_SITE = r"site|boundary|bndy|red ?line|outline|limite?s?|perimet(er|re|ro)|\w*grenze|ambito"
_SHEET = r"frame|title\w*|ttlb|sheet|border|viewports?|vport|legend|defpoints"
_BESIDE_A_STREET = (
    rf"{_SITE}|{_SHEET}|[ck][eu]rbs?|edges?|eop|eoc|row|right of way|reserves?|verges?|gutters?|"
    r"markings?|mrkg|text|txt|labels?|names?|anno\w*|dim\w*|hatch\w*|patt|signs?|light\w*|"
    r"trees?|furniture|buildings?|bldg|plots?|lots?|parcels?|contours?|sewer|drain\w*|pipes?|"
    r"bord(ure|illo|stein)s?|stan|prof(ile)?|sections?"
)
_NOT_PROPOSED = r"exist\w*|ex|exst|old|demo\w*|removed?|bestand|survey"
_OPTION = r"\b(option|opt|alternative|alt|variante?|scheme) ?\w\b"
_SAYS_NOTHING = r"((untitled|new) )?(layer|folder|ebene|calque|capa|level)? ?\d*"
_HOLDS = 0.75  # of the other lines' length, for a ring to be round them
_MEETS = 1 / 200  # of a ring's width, so that the unit of the drawing does not matter


def _says(pattern: str, name: str) -> bool:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z])(?=\d)", " ", name)
    return any(re.search(rf"\b(?:{pattern})\b", plain_words(one)) for one in (name, spaced))


def _is_on(pattern: str, layers: Array) -> Array:
    """Marks the lines whose layer is named so."""
    return np.isin(layers, [name for name in pd.unique(layers) if _says(pattern, name)])


def rings_round(lines: Array, layers: Array) -> tuple[Array, Array]:
    """Which lines are closed round the others and are no streets, and the polygons that they make.

    Such a ring is a street only if others meet it, and its layer has those or is named for
    streets. A layer that is named for the site may have its ring in several lines.
    """
    names = pd.unique(layers)
    is_of_site = _is_on(_SITE, layers)
    is_of_site &= ~is_of_site.all()
    is_of_sheet = _is_on(_SHEET, layers) & ~is_of_site
    polygons = list(shapely.get_parts(shapely.polygonize([shapely.union_all(lines[is_of_site])])))
    is_ring = is_of_site & bool(polygons)

    is_closed = shapely.is_closed(lines) & (shapely.get_num_points(lines) > 3)
    is_open = ~is_closed & ~is_of_site & ~is_of_sheet
    sizes = shapely.area(shapely.envelope(lines))
    for row in np.flatnonzero(is_closed & ~is_ring & (sizes > sizes.max(initial=0) / 400)):
        polygon = shapely.make_valid(shapely.Polygon(lines[row].coords), method="structure")
        reach = _MEETS * np.sqrt(sizes[row])
        is_held = is_open & shapely.intersects(polygon, lines)
        if shapely.length(lines[is_held]).sum() <= _HOLDS * shapely.length(lines[is_open]).sum():
            if not is_of_sheet[row] and (layers == layers[row]).sum() == 1 < len(names):
                polygons.append(polygon)  # it may yet be round the layers that are taken
            continue
        is_among_streets = _kind(layers[row]) == "street" or layers[row] in layers[is_held]
        if not (is_among_streets and shapely.dwithin(lines[row], lines[is_held], reach).any()):
            is_ring[row] = True
            polygons += [] if is_of_sheet[row] else [polygon]
    return is_ring, np.array(polygons, object)


def _kind(name: str, network: str = "drive") -> str:
    """One of "street" and "other", or empty where the name does not say."""
    if _says(_BESIDE_A_STREET, name) and not (_says("site", name) and _is_named_street(name)):
        return "other"
    if meaning := meanings([name]).get(name):
        is_wanted = wanted_rows(pd.DataFrame({"highway": [meaning]}), network)[0]
        return "street" if is_wanted and meaning != PRIVATE else "other"
    if meaning is not None:  # a railway or a river
        return "other"
    return "street" if _is_named_street(name) else ""


def _is_named_street(name: str) -> bool:
    return _says(f"roads?|streets?|{_CENTRELINE}|{_STREET}|{_BRIDGE}|{_TUNNEL}", name)


def street_layers(names: list[str], network: str, column: str) -> list[str]:
    """The layers that hold the streets, where their names make that plain.

    Those named for streets are taken, and not their kerbs, texts or what exists today. Where some
    are named as centrelines, other layers of roads are their edges. Layers that have only numbers
    are all taken, as is a single one.

    Raises:
        InputError: The names leave it open. The remedy names `column`.
    """
    kinds = {name: _kind(name, network) for name in names}
    taken = [name for name in names if kinds[name] == "street"]
    taken = [name for name in taken if not _says(_NOT_PROPOSED, name)] or taken
    if any(_says(_CENTRELINE, name) for name in taken):
        taken = [name for name in taken if _says(f"{_CENTRELINE}|{_BRIDGE}|{_TUNNEL}", name)]
    unknown = [name for name in names if not kinds[name]]
    if all(_says(f"{_BRIDGE}|{_TUNNEL}", name) for name in taken):
        is_plain = len(unknown) == 1 or all(
            re.fullmatch(_SAYS_NOTHING, plain_words(name)) for name in unknown
        )
        taken = [*unknown, *taken] if is_plain else []
    alternatives = {match[0] for name in taken for match in re.finditer(_OPTION, plain_words(name))}
    if not taken or len(alternatives) > 1:
        raise InputError.of(
            "which_layers",
            "Its lines are in {layers}, and the names do not make plain which hold the streets "
            "of one plan.",
            "Name one, as FILE:LAYER, or several with {--plan-where:\"{column} IN ('A', 'B')\"}.",
            layers=listing(names),
            column=column,
        )
    return taken


def structures(layers: Array) -> dict[str, Array]:
    """The columns `bridge` and `tunnel`, for lines on layers that are named so."""
    return {
        column: np.where(_is_on(words, layers), "yes", "")
        for column, words in (("bridge", _BRIDGE), ("tunnel", _TUNNEL))
    }


def layers_note(taken: list[str], others: list[str], hidden: list[str]) -> Note:
    """Which layers were taken as streets, and which were not."""
    statement = "The streets were taken from {taken}."
    statement += " Not taken as streets: {others}." * bool(others)
    statement += " Off or frozen: {hidden}." * bool(hidden)
    noun = "the layers" if taken[1:] else "the layer"
    return Note(
        "layers_left_out" if others or hidden else "layers_taken",
        statement,
        taken=f"{noun} {listing(taken)}",
        others=listing(others),
        hidden=listing(hidden),
    )
