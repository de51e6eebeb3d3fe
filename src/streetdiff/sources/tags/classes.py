"""Recognise a column of road classes: OpenStreetMap's, or a municipality's own words.

A column of any name is used if it names both streets (road, local, arterial) and other lines
(footpath, trail, sidewalk, railway, alley), and at least half its rows are understood. One headed
as a class or type need only name the other lines, if they are at most half. Columns of street
names, sidewalks or bike lanes are passed over. The commonest such words are known in English,
French, German, Spanish, Portuguese, Italian, Dutch, Russian, Chinese and Japanese, as are the US
Census's MTFCC codes and a travel model's centroid connectors. A bare `Chemin` or `Camino` is a farm
track, unless the column also has `Rue`, `Calle` or the like. A note names the column and the values
that were left out.

A `--where` replaces the reading of a file's own words, so the note then also names any paths that
it kept. With no such column and no `--where`, every line is a street, and a note says how many km
that is. On OpenStreetMap's and Overture's classes, `--network` applies as well as `--where`.
"""

import re
import unicodedata

import numpy as np
import pandas as pd

from streetdiff.arrays import Array
from streetdiff.sources.attributes import MAIN_ROADS
from streetdiff.sources.tags.cell_text import LIST_SEPARATOR, as_text

# Words that hardly anyone but OpenStreetMap, and those who derive from it, would choose.
OSM_JARGON = frozenset(
    {"footway", "cycleway", "living_street", "unclassified", "bridleway", "bus_guideway"}
    | {f"{road}_link" for road in MAIN_ROADS}
)
OSM_CLASSES = OSM_JARGON | {
    *MAIN_ROADS,
    *("residential", "service", "pedestrian", "path", "steps", "track", "road", "busway"),
    *("corridor", "elevator", "escalator", "platform", "raceway", "construction", "proposed"),
}
PRIVATE = "private"  # stands for a road with access=private
NO_HIGHWAY = ""

# A travel model's made-up links, from the middle of a zone to the streets.
_CONNECTOR = r"centroid\w*|(zone|zonal|taz) ?conn\w*|(dummy|virtual|pseudo)( links?)?|anbindung"

# Patterns for whole words, in lower case and without accents. The first that matches decides.
_NOT_STREETS = {
    "proposed": r"proposed|planned|unbuilt|paper|(under )?construction|geplant|projete?e?"
    r"|proyectad[ao]|projetad[ao]",
    "steps": r"steps?|stairs?|stair(way|case)s?|escaliers?|escaleras?|escad(a|aria)s?|\w*treppen?"
    r"|scalinata|trap(pa|pe)?|schody|лестница|s1720",
    "cycleway": r"(bi)?cycle ?(way|path|track|trail)s?|bike ?(way|path|trail)s?|piste cyclable"
    r"|\w*radweg|ciclo(via|rr?uta)|carril bici|(pista )?ciclabile|\w*fietspad|[cs]ykkel(vei|veg)"
    r"|cykel(vag|sti|bana)|\w+ rowerowa|велодорожка|s1820",
    "footway": r"foot ?(way|path|bridge)s?|side ?walks?|walk ?ways?|cross ?walks?|board ?walks?"
    r"|pedestrian\w*|trottoirs?|pieton\w*|fussweg|gehweg|fussganger\w*|aceras?|banquetas?"
    r"|peatonal\w*|pedonal\w*|pedestres?|marciapiede|voetpad|voetganger\w*|gang(vag|vei|veg|bana)"
    r"|fortau|chodnik|тротуар|пешеходн\w+|s1710",
    "path": r"trails?|paths?|pathways?|greenways?|bridle ?(way|path)s?|sentiers?|sender?[oa]s?"
    r"|sentiero|trilh[ao]s?|\w*pfad|wanderweg|reitweg|wandelpad|sciezka|троп(а|инка)|s1830"
    r"|sendas?|mulattiera|[12]m weg\w*|^sti$|^stig$|polku|ruiterpad",
    "track": r"feldweg|waldweg|wirtschaftsweg|forstweg|(farm|forest|dirt|field) track|^tracks?$"
    r"|4wd|s1500|chemin (rural|agricole|forestier|d exploitation|de terre)|carrareccia"
    r"|(camino|pista|caminho) (rural|forestal|florestal|agricola)|droga (polna|lesna)"
    r"|traktor(vag|veg|vei)|(полевая|лесная) дорога",
    "service": r"alleys?|alleyways?|laneways?|driveways?|parking( lot| aisle)?|^service$"
    r"|s1730|s1780",
    PRIVATE: r"private|privee?|privad[ao]|privat\w*|s1740",
    NO_HIGHWAY: r"rail ?(way|road|line)?s?|tram(way)?s?|subway|ferry|rivers?|streams?|canals?"
    r"|creek|shoreline|(hydro|power) line"
    r"|fences?|boundary|voie ferree|chemin de fer|\w*(eisen|strassen)bahn|ferrocarril|via ferrea"
    r"|ferrovia\w*|spoor(weg|lijn)|jarnvag|jernbane|kolej|железная дорога|r10\d\d"
    rf"|bac|liaison maritime|fahre|veer(boot|verbinding)?|transbordador|{_CONNECTOR}",
}
_STREETS = {
    "motorway": r"motorway|freeway|expressway|interstate|autoroute|\w*autobahn|autopista|autovia"
    r"|autostrada|\w*snelweg|autoroutier|s1100",
    "primary": r"arterial|primary|principale?|major|main|trunk|artere|hauptstrasse|s1200",
    "secondary": r"secondary|secondaire|secundari[ao]|secondaria",
    "tertiary": r"tertiary|collector|collectrice|col[ec]+tora?",
    "residential": r"residential|residenti\w+|residencial|locale?|minor|wohnstrasse|s1400",
    "road": r"\w*(road|street|strasse|straat|gata|gade)s?|highway|ramp|avenue|boulevard|rue|route"
    r"|calle|avenida|carretera|rua|estrada|rodovia|via|viale|strada|\w+e weg|ulica|droga|улица"
    r"|дорога|chemin|impasse|camino|carrera|travessa|carriageway|vehicular|unclassified|s16\d0"
    r"|roundabout|slip ?road|cul de sac|rond point|bretelle|rotonda|urban[ao]|kreisverkehr",
}
# These scripts put no spaces between words.
_UNSPACED = {
    "steps": "階段|台阶",
    "cycleway": "自転車道|自行车道",
    "footway": "歩道|人行道|步道|步行街",
    NO_HIGHWAY: "鉄道|铁路|鐵路",
    "road": "道路|車道|车道|街道|国道|県道|市道|公路|干道|支路",
}
_PATTERNS = [
    (name, re.compile(rf"\b(?:{words})\b|{_UNSPACED.get(name, '(?!)')}"))
    for name, words in (_NOT_STREETS | _STREETS).items()
]
# "Road with sidewalk" is a road: what follows such a word does not say what the line is.
_QUALIFIER = re.compile(r"\b(with|without|no|non|not|mit|ohne|avec|sans|con|sin|com|sem|met)\b.*")
# Among the endings of street names, Oak Trail and Rose Path are streets like Elm Drive.
_NAME_ENDING = re.compile(r"\b(ave?|avenue|blvd|dr|drive|ct|court|ln|pl|place|rd|st|circle|cir)$")
_PATH_ENDING = re.compile(r"\b(trail|path|alley|track|camino)$")
# These begin the names of streets in Quebec and Mexico. Alone, they are tracks in the national
# maps of France, Spain and Portugal.
_TRACK_OR_STREET = re.compile(r"chemin|camino|caminho")
_NAME_BEGINNING = re.compile(r"rue|avenue|boulevard|impasse|calle|avenida|rua")
# Columns that name a street, or say what runs along it.
_ABOUT_OTHER_THINGS = re.compile(
    r"name|^nom($|_|bre|e)|naam|label|^street$|bike|bicy|cycl|^ped|sidewalk|parking|surf|owner"
    r"|maint|juris|geometry|allowed"
)
_CLASS_HEADING = re.compile(r"clas|klass|typ|tipo|[ck]ateg|kind|nature|hierarch|^fcode|^fow$|^frc$")
_NAMED_AFTER = re.compile(r"\b(railway|rivers?|canal|creek|ferry|trail) (street|road|avenue)$")
_MOST_CLASSES = 60


def share_among(text: pd.Series, classes: frozenset[str]) -> float:
    """The share of the filled cells that hold, or list, one of these classes."""
    counts = text[text != ""].value_counts()
    is_among = [not classes.isdisjoint(cell.split(LIST_SEPARATOR)) for cell in counts.index]
    return float(counts[is_among].sum() / counts.sum()) if len(counts) else 0.0


def class_columns(table: pd.DataFrame) -> dict[str, pd.Series]:
    """As text, the columns that could hold classes: words, and few different ones."""
    worded = (name for name in table if table[name].dtype.kind == "O")
    columns = {}
    for name in worded:
        is_class_name = re.search("class|type", name) and not re.search(
            "bike|bicy|cycl|^ped|sidewalk|surf|owner|parking", name
        )
        if is_class_name or not _ABOUT_OTHER_THINGS.search(name):
            text = as_text(table[name]) if _is_few(table[name].head(1000)) else None
            if text is not None and 0 < text.nunique() <= 4 * _MOST_CLASSES:
                columns[name] = text
    return columns


def _is_few(sample: pd.Series) -> bool:
    is_nested = sample.map(lambda cell: isinstance(cell, dict)).any()
    return not is_nested and as_text(sample).nunique() <= _MOST_CLASSES


def translated_classes(columns: dict[str, pd.Series]) -> tuple[str, pd.Series] | None:
    """The column that most plainly tells streets from other lines, in OpenStreetMap's classes.

    The column must have a word for something that is not a street. Besides, either half its rows
    are understood and some are streets, or it is headed as a class and half its rows are streets.
    Rows that are not understood count as roads.
    """
    best, best_share = None, 0.0
    for name, text in columns.items():
        understood = meanings(text.unique().tolist())
        named = set(understood.values())
        if named.isdisjoint(_NOT_STREETS):
            continue
        share = text.isin(list(understood)).mean()
        highway = text.map(understood).fillna("road").astype(str)
        is_plain = (named & set(_STREETS) and share >= 0.5) or (
            _CLASS_HEADING.search(name) and highway.isin(list(_STREETS)).mean() >= 0.5
        )
        if is_plain and share > best_share:
            best, best_share = (name, highway), share
    return best


def column_to_name(table: pd.DataFrame, columns: dict[str, pd.Series]) -> str | None:
    """Where no column tells streets from other lines, the one that most likely holds classes.

    It names streets in half its rows or is headed as a class, and it may hold codes.
    """
    shares = {}
    for name in table:
        is_headed = _CLASS_HEADING.search(name) and not _ABOUT_OTHER_THINGS.search(name)
        is_coded = is_headed and table[name].dtype.kind in "iuf"
        text = as_text(table[name]) if is_coded else columns.get(name)
        if text is None or not 1 < text[text != ""].nunique() <= _MOST_CLASSES:
            continue
        values = text.unique().tolist()
        share = text.isin(list(meanings(values))).mean()
        are_name_endings = any(_NAME_ENDING.search(plain_words(value)) for value in values)
        if (is_headed or share >= 0.5) and not are_name_endings:
            shares[name] = (share, "clas" in name)
    return max(shares, key=shares.__getitem__, default=None)


def is_unknown_word(text: pd.Series) -> Array:
    """Whether each cell is filled with a word that is not understood."""
    return np.asarray(~text.isin(["", *meanings(text.unique().tolist())]))


def is_unknown_class(highway: pd.Series) -> Array:
    """Whether each cell is filled, and lists none of OpenStreetMap's classes."""
    cells = highway.unique().tolist()
    unknown = [cell for cell in cells if cell and OSM_CLASSES.isdisjoint(re.split("[|;]", cell))]
    return np.asarray(highway.isin(unknown))


def is_connector(text: pd.Series) -> Array:
    """Whether each cell names a travel model's link to the middle of a zone."""
    cells = text.unique().tolist()
    named = [cell for cell in cells if re.search(rf"\b(?:{_CONNECTOR})\b", plain_words(cell))]
    return np.asarray(text.isin(named))


def meanings(values: list[str]) -> dict[str, str]:
    """OpenStreetMap's class for each of a source's words that is understood."""
    words = {value: plain_words(value) for value in values}
    are_name_endings = any(map(_NAME_ENDING.search, words.values()))
    are_name_beginnings = any(map(_NAME_BEGINNING.fullmatch, words.values()))
    understood = {}
    for value, plain in words.items():
        matches = [name for name, pattern in _PATTERNS if pattern.search(plain)]
        is_ending = _PATH_ENDING.search(plain) or _NAME_ENDING.search(plain)
        if (are_name_endings and is_ending) or _NAMED_AFTER.search(plain):
            matches = ["road"]
        elif _TRACK_OR_STREET.fullmatch(plain):
            matches = ["road" if are_name_beginnings else "track"]
        if matches:
            understood[value] = matches[0]
    return understood


def plain_words(value: str) -> str:
    """In lower case, without accents, punctuation, or what follows "with" or "without"."""
    letters = unicodedata.normalize("NFKD", value.casefold())
    unaccented = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return _QUALIFIER.sub("", re.sub(r"[\W_]+", " ", unaccented)).strip()
