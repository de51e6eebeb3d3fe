"""What a result keeps to show a place in another city: its tiles' figures, and any streets."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import shapely

from streetdiff.arrays import Array
from streetdiff.cities.city import City, cleaned_network
from streetdiff.cities.described import tile_measures, tile_places
from streetdiff.descriptions.properties import PROPERTIES
from streetdiff.errors import ServiceError, checked
from streetdiff.geometry.earth import great_circle_m, offset_m, unwrap
from streetdiff.geometry.paths import Paths
from streetdiff.notes import Option, about, inform
from streetdiff.sources.osm.extracts import check_extract
from streetdiff.sources.places import gazetteer
from streetdiff.sources.places.countries import country_code
from streetdiff.studies.common.from_atlas import how_fetched
from streetdiff.studies.common.study import Study
from streetdiff.tiles.grid import OUTLINE, centres_of, sides_m

_NAMESAKE_M = 30_000
_NEIGHBOURS = 2  # rings of tiles round a match


def options_for_drawing(streets: bool | None) -> set[str]:
    """The options that `--streets` makes use of, if it was given."""
    return {"osm"} if streets is not None and checked(Option("streets"), streets, bool) else set()


def _tiles_out(city: City, outline: Array) -> Array:
    """How far each tile's centre lies beyond an outline, in tiles. Under 0 inside it."""
    offsets_m = np.abs(offset_m(city.centres, centres_of(outline[None])[0]))
    beyond_m: Array = (offsets_m - sides_m(outline[None]) / 2).max(axis=1)
    return beyond_m / city.tiling.tile_size


def part_inside(city: City, outline: Array) -> City:
    """The city's tiles within an outline."""
    return city.take(np.flatnonzero(_tiles_out(city, outline) < 0))


def tiles_round(city: City, outline: Array) -> pd.DataFrame:
    """The tiles in and round an outline, with their figures. `is_match` marks those inside."""
    beyond = _tiles_out(city, outline)
    rows = np.flatnonzero(beyond < _NEIGHBOURS)
    part = city.take(rows)
    table = part.table[["tile", *OUTLINE, *PROPERTIES]].assign(is_match=beyond[rows] < 0)
    table[["pattern", "grain"]] = tile_measures([part])[0][["pattern", "grain"]].astype("str")
    return table.assign(place=pd.array(tile_places(part), "str"), city=city.label)


def with_drawings(study: Study, cities: Sequence[City]) -> list[City]:
    """The cities, with networks for their maps where they had none and some could be fetched.

    Their figures stay the atlas's. A download that fails is a failure of the study. An extract
    may well lack a match on another continent, so that gets only a note.
    """
    reading, drawn = study.settings.reading, list(cities)
    for extract in reading.osm:
        check_extract(extract)
    lacking = [number for number, city in enumerate(cities) if city.networks is None]
    if lacking:
        study.note(
            "streets_only_drawn",
            "The streets on the maps of the atlas's places are {how}. They are only drawn: "
            "every figure is the atlas's, which may be of another date.",
            how=how_fetched(reading),
        )
    requests = study.requests_for_streets([cities[number] for number in lacking], "Drawing it")
    for number, outcome in zip(lacking, study.outcomes_of(requests), strict=True):
        label = cities[number].label
        if isinstance(outcome, City):
            drawn[number] = replace(cities[number], networks=outcome.networks)
        elif isinstance(outcome, ServiceError):
            study.failures[f"The streets of {label}"] = outcome
        else:
            inform(about(label, outcome.note))
            study.note(
                "no_streets_to_draw",
                "That source gave no streets for some places, so they show only tiles.",
            )
    return drawn


def country_of(city: City) -> str | None:
    """That of the place asked for, of its row in a table, or of a town of its name nearby."""
    if city.request and city.request.place and city.request.place.country:
        return city.request.place.country
    if (listed := city.facts.attributes.get("country")) and (code := country_code(listed)):
        return code
    point = np.array([city.facts.lon, city.facts.lat])
    namesakes = gazetteer.cities_named(city.label)
    nearby = {town.country for town in namesakes if great_circle_m(town.point, point) < _NAMESAKE_M}
    return nearby.pop() if len(nearby) == 1 else None


def streets_inside(city: City, outlines: Array) -> pd.DataFrame:
    """A row per `line`, cut at the edge of its `outline` (a row number), with its `highway`."""
    network = cleaned_network(city)
    paths, near_lon = network.paths, outlines[0, 0]
    paths = Paths(unwrap(paths.points, near_lon), paths.point_index, paths.offsets)
    corners = unwrap(outlines.reshape(-1, 2, 2), near_lon)
    points = paths.points[paths.point_index]
    low, high = (end.reduceat(points, paths.offsets[:-1]) for end in (np.minimum, np.maximum))
    classes = network.attributes.get("highway")
    parts = []
    for number, (south_west, north_east) in enumerate(corners):
        near = np.flatnonzero(((low < north_east) & (high > south_west)).all(axis=1))
        cut = shapely.clip_by_rect(paths.take(near).lines(), *south_west, *north_east)
        lines, street = shapely.get_parts(cut, return_index=True)
        highway = [None] * len(lines) if classes is None else classes[near[street]]
        parts.append(
            pd.DataFrame({"outline": number, "line": lines, "highway": pd.array(highway, "str")})
        )
    return pd.concat(parts, ignore_index=True)
