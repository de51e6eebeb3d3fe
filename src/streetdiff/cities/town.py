"""The town that the gazetteer knows among a city's streets."""

from streetdiff.cities.city import City
from streetdiff.geometry.earth import great_circle_m, middle
from streetdiff.sources.places import gazetteer
from streetdiff.sources.places.nearest import towns_near
from streetdiff.sources.places.towns import Place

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
