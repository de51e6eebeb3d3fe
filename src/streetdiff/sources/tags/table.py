"""Turn any table of lines, whatever its layout, into OpenStreetMap's tags."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from streetdiff.arrays import Array
from streetdiff.sources.raw import OPENSTREETMAP
from streetdiff.sources.tags import classes, overture
from streetdiff.sources.tags.cells import LIST_SEPARATOR, as_map, as_text

OWN_LINES = "lines of another source"
KEYS = (
    *("highway", "name", "oneway", "junction", "area", "service", "bridge", "tunnel", "layer"),
    *("access", "motor_vehicle", "motorcar", "bicycle", "foot"),
    *("sidewalk", "sidewalk:both", "sidewalk:left", "sidewalk:right"),
)
# All that is believed of a file that is not OpenStreetMap's: its `access` may mean anything.
_PLAIN_KEYS = ("name", "oneway", "junction", "bridge", "tunnel", "layer")
NAME_COLUMNS = (
    "name",
    "fullname",
    "full_name",
    "street_name",
    "streetname",
    "st_name",
    "nom",
    "nombre",
)
_OTHER_NAMES = {
    "oneway": ("one_way",),
    "layer": ("level",),
    "name": NAME_COLUMNS[1:],
}
MAPS = ("tags", "other_tags", "all_tags")
OSM_IDS = ("osm_id", "osmid", "osm_way_id", "@id")
_OTHER_FEATURES = ("waterway", "railway", "barrier", "building", "power", "natural")
_FEATURE_IDS = ("osm_id", "feature_id", "@id", "element", "element_type")  # of any OSM object
_GEOFABRIK_CLASSES = {"unknown": "road"} | {f"track_grade{n}": "track" for n in range(1, 6)}
_ONE_WAY = (
    dict.fromkeys(("yes", "y", "true", "1", "1.0", "ft", "f"), "yes")
    | dict.fromkeys(("-1", "-1.0", "reverse", "tf", "t"), "-1")
    | dict.fromkeys(("no", "n", "false", "0", "0.0", "b", "reversible", "alternating", ""), "no")
)
_UNTRUE = ("", "no", "n", "f", "false", "0", "0.0", "none")


@dataclass(frozen=True)
class Tags:
    """OpenStreetMap's tags for a table of lines, a row per line.

    Attributes:
        table: A column of text for each of `KEYS` and each extra key, empty where a line lacks
            the tag. A line with no `highway` is no street or path, and one of unknown class is a
            `road`. `oneway` is yes, -1 or no. An edge merged from several ways lists `a|b`.
        kind: Who mapped the lines.
        has_directions: Whether the source says which streets are one-way.
        translated_column: The column whose own words were translated into `highway`, if any.
            The table holds it too, as `source_class`.
    """

    table: pd.DataFrame
    kind: str
    has_directions: bool
    translated_column: str | None = None

    def __call__(self, key: str) -> pd.Series:
        return self.table[key]

    def translated_words(self, rows: Array) -> str:
        """What the translated column calls these rows, the commonest first."""
        words = self("source_class").iloc[rows].value_counts().index.tolist()
        return ", ".join(words[:8]) + (" and more" if len(words) > 8 else "")

    def levels(self) -> Array | None:
        """Each line's level, with 0 for the ground, or None if no line is said to leave it."""
        layer = pd.to_numeric(self("layer"), errors="coerce").fillna(0).to_numpy(float)
        if layer.all() or (np.abs(layer) > 9).any():  # with no ground, it is some other code
            layer = np.zeros(len(layer))
        bridge, tunnel = (~self(key).str.lower().isin(_UNTRUE) for key in ("bridge", "tunnel"))
        stated = np.where(layer != 0, layer, bridge.to_numpy(int) - tunnel.to_numpy(int))
        return stated.astype(np.int64) if stated.any() else None


class Columns:
    """Finds a tag in the column of its name, under a Shapefile's cut name, or in a map."""

    def __init__(self, table: pd.DataFrame) -> None:
        self.table = table
        maps = ([as_map(cell) for cell in table[name].tolist()] for name in MAPS if name in table)
        self.maps = [cells for cells in maps if any(cells)]

    def _name_of(self, key: str) -> str | None:
        whole = (key.lower(), key.lower().replace(":", "_"), *_OTHER_NAMES.get(key, ()))
        names = (*whole, *(name[:10] for name in whole))
        return next((name for name in names if name in self.table), None)

    def names(self) -> list[str]:
        """The columns, and then the keys in the maps."""
        keys = (key for cells in self.maps for cell in cells for key in cell)
        hidden = ("index", "geometry", *MAPS)
        return [name for name in dict.fromkeys([*self.table, *keys]) if name not in hidden]

    def has(self, key: str) -> bool:
        return self._name_of(key) is not None

    def __call__(self, key: str) -> pd.Series:
        name = self._name_of(key)
        text = _constant("", len(self.table)) if name is None else as_text(self.table[name])
        for cells in self.maps:
            in_map = as_text(pd.Series([cell.get(key) for cell in cells], dtype=object))
            text = text.where(text != "", in_map)
        return text


def _constant(text: str, rows: int) -> pd.Series:
    return pd.Series(text, index=range(rows), dtype=str)


def with_plain_names(table: pd.DataFrame) -> pd.DataFrame:
    """The table with its columns in lower case, each once, and its rows numbered from 0."""
    table = pd.DataFrame(table).rename(columns=lambda name: str(name).lower())
    return table.loc[:, ~table.columns.duplicated()].reset_index(drop=True)


def tags_of(table: pd.DataFrame, network: str, extra: Iterable[str] = ()) -> Tags:
    """The tags of each row of a GIS layer, of a graph's edges, of GMNS links or of Overture.

    Args:
        table: The lines' attributes.
        network: Whose directions are wanted, where the source gives them by mode of travel.
        extra: More tags to fetch, each from a column or from a map of tags.
    """
    columns = Columns(with_plain_names(table))
    translated_column = None
    if overture.is_overture(columns.table):
        kind, stated = overture.KIND, overture.tags(columns.table, network)
        has_directions = overture.has_rules(columns.table)
    else:
        kind, highway, translated_column = _highway(columns)
        stated = {key: columns(key) for key in (KEYS if kind == OPENSTREETMAP else _PLAIN_KEYS)}
        oneway = _oneway(stated["oneway"], columns, kind)
        has_directions = oneway is not None
        stated["oneway"] = _constant("", len(table)) if oneway is None else oneway
        stated["highway"] = highway
        if translated_column is not None:
            is_private = highway == classes.PRIVATE
            stated["highway"] = highway.mask(is_private, "road")
            stated["source_class"] = as_text(columns.table[translated_column])
            stated["access"] = highway.where(is_private, "")
    absent = dict.fromkeys(KEYS, _constant("", len(table)))
    more = {key: columns(key) for key in extra if key not in stated}
    return Tags(pd.DataFrame(absent | stated | more), kind, has_directions, translated_column)


def _highway(columns: Columns) -> tuple[str, pd.Series, str | None]:
    """The kind of source, each line's class, and the column that was translated to get it."""
    table, highway = columns.table, columns("highway")
    has_other_features = bool(columns.maps or {*_OTHER_FEATURES, *_FEATURE_IDS} & set(table))
    if classes.share_among(highway, classes.OSM_CLASSES) > 0.5:
        # Beside rivers and rails a line without a class is no street; among streets alone it is.
        return OPENSTREETMAP, highway if has_other_features else highway.replace("", "road"), None
    candidates = classes.class_columns(table)
    has_osm_ids = any(name in table for name in OSM_IDS)
    for name, text in sorted(candidates.items(), key=lambda item: item[0] != "fclass"):
        text = text.replace(_GEOFABRIK_CLASSES)
        share = classes.share_among(text, classes.OSM_CLASSES)
        is_expected = name == "fclass" or (has_osm_ids and name in ("type", "class"))
        has_jargon = classes.share_among(text, classes.OSM_JARGON) > 0
        if share > (0.2 if is_expected else 0.9) and (is_expected or has_jargon):
            # Such a column may hold the values of `railway` and `waterway` too.
            is_highway = text.str.split(LIST_SEPARATOR).str[0].isin(classes.OSM_CLASSES)
            unknown = "" if has_other_features else "road"
            return OPENSTREETMAP, text.where(is_highway, "").mask(text == "", unknown), None
    if translation := classes.translated_classes(candidates):
        return OWN_LINES, translation[1], translation[0]
    if columns.maps and any(name in table for name in (*OSM_IDS, "feature_id")):
        return OPENSTREETMAP, highway, None
    return OWN_LINES, _constant("road", len(table)), None


def _oneway(text: pd.Series, columns: Columns, kind: str) -> pd.Series | None:
    """yes, -1 or no for each line, or None where the source gives no directions that are clear."""
    holds_every_tag = kind == OPENSTREETMAP and any(name in columns.table for name in MAPS)
    if not (columns.has("oneway") or holds_every_tag):
        return None
    text = text.str.lower()
    # Geofabrik's F is forward, T backward and B both. Elsewhere, without B, they are truth values.
    if "fclass" not in columns.table and not text.isin(["b", ""]).any():
        text = text.replace({"t": "true", "f": "false"})
    understood = text.map(_ONE_WAY).astype(object)
    if understood.isna().mean() > 0.01 and not holds_every_tag:
        return None
    return understood.fillna("no").astype(str)
