"""A dropped drawing as shapes to edit, and the scorecard of a plan that is being drawn."""

from dataclasses import replace
from typing import Any

import geopandas as gpd
import pandas as pd
import shapely

from streetdiff import api
from streetdiff.app.problems import Json, for_page
from streetdiff.app.worker.cities import loaded
from streetdiff.errors import InputError
from streetdiff.settings import Reading
from streetdiff.sources.boundary import read_polygons
from streetdiff.studies.fit import PLAN_CHECKS, PLAN_SHAPES, PLANS
from streetdiff.studies.fit.comparison import lead
from streetdiff.studies.fit.drawings import Drawing, read_plans
from streetdiff.studies.fit.page import TERMS
from streetdiff.studies.fit.scorecard import check_in_words, limits_said, link_table
from streetdiff.studies.fit.site import check_near_streets, site_of

_UNFINISHED = ("plan_too_small", "single_roads")


def drawing(city: Json, file: str, crs: str | None, where: str | None) -> Json:
    """The streets and the site that `fit` would take from a file, as GeoJSON features.

    The start of a plan is taken too: a few lines, or a site alone.
    """
    found = loaded(city)
    try:
        (plan,) = read_plans(file, Reading(crs=crs, where=where, network=found.facts.network))
    except InputError as error:
        if error.note.code != "no_lines" or len(sites := read_polygons(file).geometry) != 1:
            raise
        check_near_streets(shapely.get_coordinates(sites), found)
        return {"label": "Plan 1", "features": [_feature(sites.iloc[0])], "notes": []}
    features = [
        _feature(line, highway=highway, **({"layer": level} if level else {}))
        for line, highway, level in zip(plan.lines, plan.classes, plan.levels.tolist(), strict=True)
    ]
    outline = _outline_of(plan)
    check_near_streets(shapely.get_coordinates(plan.lines), found)
    features += [] if outline is None else [_feature(outline)]
    return {"label": plan.label, "features": features, "notes": list(map(for_page, plan.notes))}


def _outline_of(plan: Drawing) -> shapely.Geometry | None:
    try:
        site = site_of(plan)
    except InputError as error:
        if error.note.code not in _UNFINISHED:
            raise
        return plan.polygons[0] if len(plan.polygons) == 1 else None
    return shapely.transform(site.outline, site.plane.to_degrees) if site.is_drawn else None


def _feature(shape: shapely.Geometry, **properties: Any) -> Json:
    return {"type": "Feature", "properties": properties, "geometry": shape.__geo_interface__}


def scorecard_of(
    city: Json, city_label: str, label: str, features: list[Json], limits: Json
) -> Json:
    """What the report of this plan alone opens with, and the shapes to draw round it."""
    found = loaded(city)
    plan = gpd.GeoDataFrame.from_features(features, crs=4326)
    result = api.fit(
        {label: plan}, replace(found, label=city_label or found.label), limits=limits or None
    )
    shapes: Json = {"outline": [], "replaced": [], "link": []}
    for row in PLAN_SHAPES.of(result).itertuples():
        if row.part in shapes:
            shapes[row.part].append(shapely.from_wkb(row.geometry).__geo_interface__)
    links = link_table(result)
    return {
        "lead": lead(result),
        "checks": [
            check_in_words(check)
            | {"passes": None if pd.isna(check.passes) else bool(check.passes)}
            for check in PLAN_CHECKS.of(result).itertuples()
        ],
        "caption": limits_said(result),
        "links": [
            {column.name: column.text_of(getattr(link, column.name)) for column in links.columns}
            for link in links.rows.itertuples()
        ],
        "links_caption": links.caption,
        "terms": " ".join(f"{term.title()}: {TERMS[term]}" for term in ("detour", "reach")),
        "shapes": shapes,
        "has_outline": bool(PLANS.of(result)["has_outline"].iloc[0]),
        "notes": list(map(for_page, result.record.notes)),
    }
