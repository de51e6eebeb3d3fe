"""How a proposed layout fits its place."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeAlias, Unpack

import geopandas as gpd
import numpy as np
import pandas as pd

from streetdiff.cities.city import City
from streetdiff.errors import InputError, checked, require_extra
from streetdiff.keywords import CityOptions, FilePath
from streetdiff.notes import Note, Option, about
from streetdiff.progress import SILENT, Progress, tracked
from streetdiff.results.result import Result
from streetdiff.settings import Reading
from streetdiff.studies.common.entries import CityLike, Graph
from streetdiff.studies.common.match_views import options_for_drawing
from streetdiff.studies.common.study import NO_MODEL, Study
from streetdiff.studies.fit import PLANS
from streetdiff.studies.fit.assessment import Assessor, Tables
from streetdiff.studies.fit.drawings import read_plans
from streetdiff.studies.fit.limits import LimitsLike, read_limits
from streetdiff.studies.fit.ranks import with_ranks
from streetdiff.studies.fit.setting import kept_atlas
from streetdiff.studies.fit.site import Site, check_in_city, grounds_of, site_of

PlanLike: TypeAlias = FilePath | gpd.GeoDataFrame | gpd.GeoSeries | Graph
_FOR_A_PLAN = {
    Option("crs"): "give {--plan-crs}",
    Option("where"): "give {--plan-where}",
    Option("layer"): "write FILE:LAYER",
}


def fit(
    plans: PlanLike | Iterable[PlanLike] | Mapping[str, PlanLike],
    city: CityLike,
    *,
    plan_crs: str | int | None = None,
    plan_where: str | None = None,
    limits: LimitsLike | None = None,
    streets: bool | None = None,
    progress: Progress = SILENT,
    **options: Unpack[CityOptions],
) -> Result:
    """Which plan connects better, how each meets some limits, what would help, and what it is like.

    What depends only on the city is kept, so that an edited plan is judged again quickly.

    Args:
        plans: One or more proposed layouts of 10 ha or more, as centrelines: a GeoDataFrame, a
            path, "FILE:LAYER" or "LABEL=FILE". A mapping gives their labels. A polygon or a
            closed line round them is the site's outline.
        city: In any form that `load` takes.
        plan_crs: The plans' true coordinate system, such as "EPSG:32610".
        plan_where: Keep the plans' rows that match this SQL condition.
        limits: A town's own for the scorecard, as a TOML file or a mapping. The names are
            `block_side_m`, `cul_de_sac_m`, `ways_in`, `junctions_per_km2`, `detour` and
            `reach_km`. One that is not given is what nine in ten of the city's places meet.
        streets: Get the streets of each plan's first match in the atlas, to draw them.
        progress: Is told of each long step. By default nothing is shown.
        **options: Which of the city's streets to take, such as `network="walk"`.

    Returns:
        A `Result`. Its table "fit" has a row per plan, with its `connection_rank` and its
        `likeness_rank`. The others are "plan_checks", "plan_links", "plan_properties",
        "plan_connections", "plan_matches" and "plan_shapes".

    Raises:
        InputError: A plan is empty, too small, too large or outside the city, or the city or an
            option cannot be used.

    Examples:
        >>> city = sd.load("sample:auckland")
        >>> plan = city.network.to_geopandas().clip((174.735, -36.89, 174.745, -36.88))
        >>> sd.fit({"As built": plan}, city).tables["fit"]["plan"].tolist()
        ['As built']
    """
    if plan_where is not None:
        checked(Option("plan_where"), plan_where, str)
    given_limits = read_limits(limits)
    study = _study(city, options, progress, streets)
    entry = study.entries[0]
    network = entry.facts.network if isinstance(entry, City) else entry.reading.network
    sites = {}
    noted: dict[Note, list[str]] = {}
    for drawing in read_plans(plans, Reading(crs=plan_crs, where=plan_where, network=network)):
        with _naming(drawing.label):
            sites[drawing.label] = site = site_of(drawing)
        for note in drawing.notes:
            noted.setdefault(note, []).append(drawing.label)
        if site.has_misfit:
            study.note(
                "no_outline",
                "{plan}: No polygon fits the lines, so none is its outline.",
                plan=drawing.label,
            )

    for note, labels in noted.items():
        study.add_note(about(", ".join(labels), note))

    study.prepare(1)
    whole = study.cities[0]
    if not whole.has_windows:
        raise InputError.of(
            "needs_network",
            "{city} has only separate tiles, and a plan needs a network to join.",
            "Give the city's whole streets, without {--tile-column}.",
            city=whole.label,
        )
    if whole.tiling.clean == "centerlines":
        require_extra("centerlines", "neatnet")
    for label, site in sites.items():
        with _naming(label):
            check_in_city(site, whole)
    with study.timing("fit"):
        assessor = Assessor(study, given_limits, has_drawings=bool(streets))
        parts = _assessed(assessor, sites, progress)
    draft = assessor.setting.draft(study)
    for schema in parts[0]:
        draft.tables[schema] = pd.concat([part[schema] for part in parts], ignore_index=True)
    draft.tables[PLANS] = with_ranks(draft.tables[PLANS])
    return draft.result("fit", subject=whole.label)


def _assessed(assessor: Assessor, sites: Mapping[str, Site], progress: Progress) -> list[Tables]:
    """Each plan's tables. Those of one site are measured on the ground that any of them covers."""
    setting = assessor.setting
    placed = [site.on(setting.plane) for site in sites.values()]
    numbers, grounds = grounds_of(np.array([site.outline for site in placed]))
    parts = []
    plans = zip(sites, placed, numbers.tolist(), strict=True)
    for label, site, number in tracked(plans, len(sites), "Fitting plans", progress):
        lines = np.concatenate([placed[row].lines for row in np.flatnonzero(numbers == number)])
        with _naming(label):
            tables = assessor.tables_of(label, site, setting.today(grounds[number], lines))
        for table in tables.values():
            table.insert(0, "plan", pd.Series(label, table.index, "str"))
        tables[PLANS].insert(1, "site", number + 1)
        parts.append(tables)
    assessor.note_doubts()
    return parts


def _study(
    city: CityLike, options: Mapping[str, Any], progress: Progress, streets: bool | None
) -> Study:
    try:
        study = Study(
            [city],
            NO_MODEL,
            options,
            progress,
            atlas=None if options.get("atlas") else kept_atlas(),
            uses_atlas=True,
            active=options_for_drawing(streets),
            needs_streets="Joining a plan",
        )
    except InputError as error:
        if error.note.code == "idle_option" and (how := _FOR_A_PLAN.get(error.note.options[0])):
            remedy = f"Drop it. It is about the city. For a plan, {how}."
            raise InputError(error.note.with_remedy(remedy)) from None
        raise
    if len(study.entries) > 1:
        raise InputError(f"fit takes one city, and got {len(study.entries)}. Name one.")
    return study


@contextmanager
def _naming(label: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(about(label, error.note)) from None
