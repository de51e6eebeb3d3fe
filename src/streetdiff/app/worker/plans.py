"""A dropped drawing as shapes to edit, and the scorecard of a plan that is being drawn."""

import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import geopandas as gpd
import pandas as pd
import shapely

from streetdiff import api
from streetdiff.app.problems import Json, for_page
from streetdiff.app.worker.cities import loaded
from streetdiff.report.tables import Table
from streetdiff.settings import Reading
from streetdiff.studies.fit import PLAN_CHECKS, PLAN_SHAPES
from streetdiff.studies.fit.comparison import lead
from streetdiff.studies.fit.drawings import read_plans
from streetdiff.studies.fit.page import TERMS
from streetdiff.studies.fit.scorecard import link_table, scorecard
from streetdiff.studies.fit.site import check_in_city, site_of


def drawing(city: Json, file: str, crs: str | None, where: str | None) -> Json:
    """The streets and the site that `fit` would take from a file, as GeoJSON features."""
    found = loaded(city)
    (plan,) = read_plans(file, Reading(crs=crs, where=where, network=found.facts.network))
    site = site_of(plan)
    check_in_city(site, found)
    features = [
        _feature(line, highway=highway, **({"layer": level} if level else {}))
        for line, highway, level in zip(plan.lines, plan.classes, plan.levels.tolist(), strict=True)
    ]
    if site.is_drawn:
        features.append(_feature(shapely.transform(site.outline, site.plane.to_degrees)))
    return {"label": plan.label, "features": features, "notes": list(map(for_page, plan.notes))}


def _feature(shape: shapely.Geometry, **properties: Any) -> Json:
    return {"type": "Feature", "properties": properties, "geometry": shape.__geo_interface__}


def scorecard_of(
    city: Json, city_label: str, label: str, features: list[Json], limits: Json
) -> Json:
    """What the report of this plan alone opens with, and the shapes to draw round it."""
    found = loaded(city)
    plan = gpd.GeoDataFrame.from_features(features, crs=4326)
    start = time.perf_counter()
    result = api.fit(
        {label: plan}, replace(found, label=city_label or found.label), limits=limits or None
    )
    engine_s = time.perf_counter() - start
    card, shapes = scorecard(result), PLAN_SHAPES.of(result)
    drawn = {
        part: [
            shapely.from_wkb(shape).__geo_interface__
            for shape in shapes["geometry"][shapes["part"] == part]
        ]
        for part in ("outline", "replaced", "link")
    }
    links = link_table(result)
    return {
        "lead": lead(result),
        "checks": list(_checks(result, card)),
        "caption": card.caption,
        "links": [
            {column.name: column.text_of(link[column.name]) for column in links.columns}
            for link in links.rows.to_dict("records")
        ],
        "links_caption": links.caption,
        "terms": " ".join(f"{term.title()}: {TERMS[term]}" for term in ("detour", "reach")),
        "shapes": drawn,
        "notes": list(map(for_page, result.record.notes)),
        "engine_s": engine_s,
    }


def _checks(result: api.Result, card: Table) -> Iterator[Json]:
    """The report's scorecard, turned to fit a narrow panel."""
    for column, passes in zip(card.columns[1:], PLAN_CHECKS.of(result)["passes"], strict=True):
        limit, today, value = card.rows[column.shown]
        texts = {"title": column.heading, "limit": limit, "today": today, "value": value}
        yield texts | {"passes": None if pd.isna(passes) else bool(passes)}
