"""What may follow a town's name: a country, or one of its states or provinces.

GeoNames numbers regions in its own way (Ontario is CA 08), so regions.tsv gives each its name
and its ISO 3166-2 code, which holds its abbreviation and leads to its local names.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from streetdiff.sources.places import countries
from streetdiff.sources.places.spelling import squeeze, without_kind

REGIONS_FILE = countries.COUNTRIES_FILE.with_name("regions.tsv")
MOST_WORDS = 16  # in a name or in what follows it; bounds the search
# Customary short forms that are not ISO codes.
_SHORT_FORMS = dict(
    pair.split("=")
    for pair in """
    ala=US-AL ariz=US-AZ ark=US-AR calif=US-CA cal=US-CA colo=US-CO conn=US-CT del=US-DE fla=US-FL
    ill=US-IL ind=US-IN kan=US-KS mass=US-MA mich=US-MI minn=US-MN miss=US-MS mont=US-MT neb=US-NE
    nev=US-NV okla=US-OK ore=US-OR penn=US-PA tenn=US-TN tex=US-TX wash=US-WA wva=US-WV wis=US-WI
    wyo=US-WY ont=CA-ON que=CA-QC pq=CA-QC alta=CA-AB sask=CA-SK pei=CA-PE newfoundland=CA-NL
    nrw=DE-NW kzn=ZA-KZN cdmx=MX-CMX nl=MX-NLE bc=MX-BCN caba=AR-C
    """.split()  # noqa: SIM905
)


class Territory(NamedTuple):
    """A region by its GeoNames code, or a whole country where `region` is None."""

    country: str
    region: str | None = None


@cache
def _regions() -> dict[Territory, tuple[str, str]]:
    """Each region's English name and ISO code. The code is empty where none is known."""
    lines = REGIONS_FILE.read_text(encoding="utf-8").splitlines()
    rows = (line.split("\t") for line in lines if not line.startswith("#"))
    return {Territory(country, region): (name, iso) for country, region, iso, name in rows}


def region_name(country: str, region: str) -> str:
    """A region's English name, or an empty text if it is not known."""
    return _regions().get(Territory(country, region), ("", ""))[0]


def _index(names: Iterable[tuple[str, Territory]]) -> dict[str, set[Territory]]:
    index = defaultdict(set)
    for name, territory in names:
        for key in {squeeze(name), without_kind(name) if " " in name else ""} - {""}:
            index[key].add(territory)
    return dict(index)


def _iso_names(kind: str) -> Iterator[tuple[str, Territory]]:
    by_code = defaultdict(list)
    for code, name in countries.iso_names(kind):
        by_code[code].append(name)
    for territory, (_, iso) in _regions().items():
        yield from ((name, territory) for name in by_code[iso])


@cache
def _by_usual_name() -> dict[str, set[Territory]]:
    def names() -> Iterator[tuple[str, Territory]]:
        by_iso = {iso: territory for territory, (_, iso) in _regions().items()}
        yield from ((form, by_iso[iso]) for form, iso in _SHORT_FORMS.items())
        for territory, (name, iso) in _regions().items():
            yield name, territory
            if iso[3:].isalpha():
                yield iso[3:], territory
                yield iso, territory
        yield from _iso_names("region")

    return _index(names())


@cache
def _by_local_name() -> dict[str, set[Territory]]:
    return _index(_iso_names("region_local"))


def _territories(words: str) -> set[Territory]:
    key = squeeze(words)
    codes = countries.by_english_name().get(key, set())
    regions = _by_usual_name().get(key, set())
    if not codes and not regions:
        codes = countries.by_translated_name().get(key, set())
        regions = _by_local_name().get(key, set())
    if not codes and not regions and len(bare := without_kind(words)) > 3:
        regions = _by_usual_name().get(bare, set())
        if "state" not in words.split():  # Washington County is not the state
            regions = {region for region in regions if region.country != "US"}
    return regions | {Territory(code) for code in codes}


def read_qualifiers(folded_text: str) -> list[set[Territory]] | None:
    """For each qualifier in a text such as "ab canada", all the territories that it could mean.

    None if some of the words name no known region or country.
    """
    words = folded_text.split()
    if len(words) > MOST_WORDS:
        return None
    qualifiers = []
    while words:
        for count in range(len(words), 0, -1):
            if territories := _territories(" ".join(words[:count])):
                qualifiers.append(territories)
                words = words[count:]
                break
        else:
            return None
    return qualifiers
