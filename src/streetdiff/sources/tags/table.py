"""Turn any table of lines, whatever its layout, into OpenStreetMap's tags.

So one filter serves every source: `--network`, which has OSMnx's rules. A note says how many lines
were left out.

- OpenStreetMap's tags as columns: `highway`, or its classes in a column such as `fclass` or `type`,
  or Geofabrik's `code`. Names may be cut to ten letters.
- OpenStreetMap's tags in one column: `tags` (QuackOSM), `other_tags` (GDAL) or `all_tags`, as a
  map, JSON or hstore.
- Overture: `class`, `subclass`, `road_flags` and `access_restrictions`, nested or as JSON. A
  segment is cut where a rule starts or ends. The class `unknown` is a street.
- A graph, or lists of nodes and edges: the edges' attributes, as for lines. A list of values passes
  if one of them does.
- GMNS: `facility_type`, `allowed_uses` and `use_group.csv`. Centroid connectors are left out.
- Any other lines: a column that tells paths from streets in words.

A closed way that was saved as a polygon, such as a roundabout, is a street unless it has
`area=yes`. Of Overture's access rules, those for some hours or some sizes of vehicle close nothing.
In GMNS, a centroid is a node whose `node_type` says so. Where none does, nodes numbered as their
zones are centroids if nearly every zone has one and links seldom join two of them.

A `oneway` column or tag gives directions: yes, true, 1 or FT along the line, and -1 or TF against
it. F is forward and T backward beside `fclass`, or where some cells are B or empty. Otherwise they
are false and true. `--direction-column NAME` names another column of a GIS file. Without
directions, `k_avg` and `edge_length_avg` are empty.

A list of edges may give a two-way street in both directions, as OSMnx does, or once.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from streetdiff.arrays import Array
from streetdiff.errors import InputError, some_of
from streetdiff.sources.raw import OPENSTREETMAP
from streetdiff.sources.tags import classes, overture
from streetdiff.sources.tags.cell_text import LIST_SEPARATOR, as_map, as_text, by_word

OTHER_SOURCE = "lines of another source"
KEYS = (
    *("highway", "name", "oneway", "junction", "area", "service", "bridge", "tunnel", "layer"),
    *("access", "motor_vehicle", "motorcar", "bicycle", "foot"),
    *("sidewalk", "sidewalk:both", "sidewalk:left", "sidewalk:right"),
)
# The only tags read from a file that is not OpenStreetMap's, whose `access` may mean anything.
_PLAIN_KEYS = ("name", "oneway", "junction", "bridge", "tunnel", "layer")
END_LEVEL_KEYS = ("from_level", "to_level")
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
    "layer": ("level", "position_par_rapport_au_sol", "pos_sol"),
    "from_level": (
        *("f_zlev", "f_zlevel", "fzlev", "from_zlev", "ref_zlevel", "f_elev", "f_level"),
        *("frm_lvl_co", "nodelevelf", "startgradeseparation", "start_level"),
    ),
    "to_level": (
        *("t_zlev", "t_zlevel", "tzlev", "to_zlev", "nref_zlevel", "t_elev", "t_level"),
        *("to_lvl_co", "nodelevelt", "endgradeseparation", "end_level"),
    ),
    "name": NAME_COLUMNS[1:],
}
MAPS = ("tags", "other_tags", "all_tags")
OSM_IDS = ("osm_id", "osmid", "osm_way_id", "@id")
_OTHER_FEATURES = ("waterway", "railway", "barrier", "building", "power", "natural")
_FEATURE_IDS = ("osm_id", "feature_id", "@id", "element", "element_type")  # of any OSM object
_GEOFABRIK_CLASSES = {"unknown": "road"} | {f"track_grade{n}": "track" for n in range(1, 6)}
_GEOFABRIK_CODES = {
    **dict(enumerate(("motorway", "trunk", "primary", "secondary", "tertiary"), 5111)),
    **dict(enumerate(("unclassified", "residential", "living_street", "pedestrian"), 5121)),
    5125: "busway",
    **dict(enumerate(("motorway_link", "trunk_link", "primary_link", "secondary_link"), 5131)),
    5135: "tertiary_link",
    5141: "service",
    **dict.fromkeys(range(5142, 5148), "track"),
    **dict(enumerate(("bridleway", "cycleway", "footway", "path", "steps"), 5151)),
    5199: "unknown",
}
_MOST_LISTED = 40
_OF_A_DRAWING = ("entityhandle", "entityhand")  # beside these, `layer` is a CAD layer, not a level
_ONE_WAY = (
    dict.fromkeys(("yes", "y", "true", "1", "1.0", "ft", "f", "forward", "sens direct"), "yes")
    | dict.fromkeys(("-1", "-1.0", "reverse", "tf", "t", "backward", "sens inverse"), "-1")
    | dict.fromkeys(("no", "n", "false", "0", "0.0", "b", "reversible", "alternating", ""), "no")
    | dict.fromkeys(("both", "two-way", "two way", "tw", "double sens", "sans objet"), "no")
    | dict.fromkeys(("one-way", "one way"), "yes")
)


@dataclass(frozen=True)
class Tags:
    """OpenStreetMap's tags for a table of lines, a row per line.

    Attributes:
        table: A column of text for each of `KEYS` and `END_LEVEL_KEYS`, empty where a line lacks
            the tag. A line with no `highway` is no street or path, and one of unknown class is a
            `road`. `oneway` is yes, -1 or no. An edge merged from several ways lists `a|b`.
            `source_class` has the words of `class_column`.
        kind: Who mapped the lines.
        has_directions: Whether the source says which streets are one-way.
        class_column: The source's column of classes, if it seems to have one.
        is_translated: Whether that column's own words were translated into `highway`.
    """

    table: pd.DataFrame
    kind: str
    has_directions: bool
    class_column: str | None = None
    is_translated: bool = False

    def __call__(self, key: str) -> pd.Series:
        return self.table[key]

    def translated_words(self, rows: Array) -> str:
        """What the translated column calls these rows, the commonest first."""
        words = self("source_class").iloc[rows].value_counts().index.tolist()
        return ", ".join(words[:8]) + (" and more" if len(words) > 8 else "")


class Columns:
    """Finds a tag in the column of its name, under a Shapefile's cut name, or in a map."""

    def __init__(self, table: pd.DataFrame) -> None:
        self.table, self._empty = table, _constant("", len(table))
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
        text = self._empty if name is None else as_text(self.table[name])
        for cells in self.maps:
            in_map = as_text(pd.Series([cell.get(key) for cell in cells], dtype=object))
            text = text.where(text != "", in_map)
        return text


def _constant(text: str, rows: int) -> pd.Series:
    return pd.Series(text, index=range(rows), dtype=str)


def listing(columns: Iterable[str]) -> str:
    """The first of some columns or tags, for an error message."""
    names = list(columns)
    return (", ".join(names[:_MOST_LISTED]) or "none") + " and more" * (len(names) > _MOST_LISTED)


def with_plain_names(table: pd.DataFrame) -> pd.DataFrame:
    """The table with its columns in lower case, each once, and its rows numbered from 0."""
    table = pd.DataFrame(table).rename(columns=lambda name: str(name).lower())
    return table.loc[:, ~table.columns.duplicated()].reset_index(drop=True)


def tags_of(table: pd.DataFrame, network: str, direction_column: str | None = None) -> Tags:
    """The tags of each row of a GIS layer, of a graph's edges, of GMNS links or of Overture.

    Args:
        table: The lines' attributes.
        network: Whose directions are wanted, where the source gives them by mode of travel.
        direction_column: Gives the directions, in place of what the source has for them.
    """
    columns = Columns(_with_geofabrik_classes(with_plain_names(table)))
    class_column: str | None
    if overture.is_overture(columns.table):
        kind, stated = overture.KIND, overture.tags(columns.table, network)
        has_directions = overture.has_rules(columns.table)
        class_column, is_translated = "class", False
    else:
        kind, highway, class_column, is_translated = _highway(columns)
        keys = (*(KEYS if kind == OPENSTREETMAP else _PLAIN_KEYS), *END_LEVEL_KEYS)
        stated = {key: columns(key) for key in keys}
        if any(map(columns.has, _OF_A_DRAWING)):
            del stated["layer"]
        oneway = _oneway(stated["oneway"], columns, kind)
        has_directions = oneway is not None
        stated["oneway"] = _constant("", len(table)) if oneway is None else oneway
        stated["highway"] = highway
        if is_translated:
            is_private = highway == classes.PRIVATE
            stated["highway"] = highway.mask(is_private, "road")
            stated["access"] = highway.where(is_private, "")
    if class_column is not None:
        stated["source_class"] = columns(class_column)
    if direction_column is not None:
        stated["oneway"], has_directions = _named_directions(columns, direction_column), True
    absent = dict.fromkeys((*KEYS, *END_LEVEL_KEYS, "source_class"), _constant("", len(table)))
    return Tags(
        pd.DataFrame(absent | stated, copy=False), kind, has_directions, class_column, is_translated
    )


def _with_geofabrik_classes(table: pd.DataFrame) -> pd.DataFrame:
    """Geofabrik's `code` says the same as its `fclass`, which an export may have left out."""
    if "code" not in table or "fclass" in table:
        return table
    named = pd.to_numeric(as_text(table["code"]), errors="coerce").map(_GEOFABRIK_CODES)
    return table.assign(fclass=named) if named.notna().mean() > 0.9 else table


def _highway(columns: Columns) -> tuple[str, pd.Series, str | None, bool]:
    """The kind of source, each line's class, the column of classes, and if it was translated."""
    table, highway = columns.table, columns("highway")
    has_other_features = bool(columns.maps or {*_OTHER_FEATURES, *_FEATURE_IDS} & set(table))
    if classes.share_among(highway, classes.OSM_CLASSES) > 0.5:
        # A line without a class is a street, unless the file also holds rivers or rails.
        highway = highway if has_other_features else highway.replace("", "road")
        return OPENSTREETMAP, highway.mask(classes.is_connector(highway), ""), "highway", False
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
            return OPENSTREETMAP, text.where(is_highway, "").mask(text == "", unknown), name, False
    if translation := classes.translated_classes(candidates):
        return OTHER_SOURCE, translation[1], translation[0], True
    if columns.maps and any(name in table for name in (*OSM_IDS, "feature_id")):
        return OPENSTREETMAP, highway, "highway", False
    every_line = _constant("road", len(table))
    return OTHER_SOURCE, every_line, classes.column_to_name(table, candidates), False


def _named_directions(columns: Columns, name: str) -> pd.Series:
    if not columns.has(name):
        raise InputError.of(
            "no_direction_column",
            "It has no column {column!r} for {--direction-column}.",
            "Its columns: {columns}.",
            column=name,
            columns=listing(columns.names()),
        )
    text = columns(name)
    understood = _understood_directions(text, columns)
    if understood.isna().any():
        unknown = text[understood.isna()].value_counts().index.map(repr).tolist()
        raise InputError(
            f"The column {name!r} has directions that are not understood: "
            f"{some_of(unknown, 5, ', ')}. Write 1 for one-way along the line, -1 for one-way "
            "against it, and 0 for both ways."
        )
    return understood.astype(str)


def _understood_directions(text: pd.Series, columns: Columns) -> pd.Series:
    text = text.str.lower()
    # Geofabrik's F is forward, T backward and B both. Elsewhere, without B, they are truth values.
    if "fclass" not in columns.table and not text.isin(["b", ""]).any():
        text = text.replace({"t": "true", "f": "false"})
    return by_word(text, lambda words: words.map(_ONE_WAY).astype(object))


def _oneway(text: pd.Series, columns: Columns, kind: str) -> pd.Series | None:
    """yes, -1 or no for each line, or None where the source gives no directions that are clear."""
    holds_every_tag = kind == OPENSTREETMAP and any(name in columns.table for name in MAPS)
    if not (columns.has("oneway") or holds_every_tag):
        return None
    understood = _understood_directions(text, columns)
    if understood.isna().mean() > 0.01 and not holds_every_tag:
        return None
    return understood.fillna("no").astype(str)
