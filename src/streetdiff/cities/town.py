"""The town that the gazetteer knows among a city's streets."""

from streetdiff.cities.city import City
from streetdiff.geometry.earth import great_circle_m, middle
from streetdiff.sources.places import gazetteer
from streetdiff.sources.places.nearest import towns_near
from streetdiff.sources.places.spelling import fold, squeeze
from streetdiff.sources.places.towns import Place

_NAMESAKE_M = 20_000  # a file may hold only a part of its town

_ON_ITS_STREETS_M = 1_000
_LEAST_PEOPLE_PER_KM2 = 500  # with fewer for the city's tiles, it is a village or a suburb in it


def town_of(city: City) -> Place | None:
    """The town of the city's label, or else the most prominent, if its centre is on the streets.

    None if there is no such town, or only one that is too small to account for the city.
    """
    ground = city.points if city.has_streets else city.centres
    if not len(ground):
        return None
    centre = middle(ground)
    reach_m = great_circle_m(ground, centre).max() + _ON_ITS_STREETS_M
    area_km2 = len(city.tiles) * (city.tiling.tile_size / 1000) ** 2
    namesakes = gazetteer.cities_named(city.label)
    others = towns_near(centre, reach_m, _LEAST_PEOPLE_PER_KM2 * area_km2)
    for town in (*namesakes, *others):
        if great_circle_m(ground, town.point).min() <= _ON_ITS_STREETS_M:
            return town
    return None


def spelt_as_its_town(city: City) -> str | None:
    """Its label as a name, such as "Liège 2021" for "liege-2021", if it starts with its town's."""
    words = fold(city.label).split()
    for count in range(len(words) if len(city.tiles) else 0, 0, -1):
        start = " ".join(words[:count])
        for town in gazetteer.cities_named(start):
            if great_circle_m(city.centres, town.point).min() <= _NAMESAKE_M:
                is_same = squeeze(town.name) == squeeze(start)
                return " ".join([town.name if is_same else start.title(), *words[count:]])
    return None
