"""Put a study's city beside the entries of the atlas that are most like it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import pandas as pd

from streetdiff.cities.city import City
from streetdiff.descriptions.closest import Places, atlas_tiles
from streetdiff.errors import InputError
from streetdiff.studies.common.advice import too_few_tiles
from streetdiff.studies.common.draft import Draft
from streetdiff.studies.common.rating import train_and_rate
from streetdiff.studies.common.study import LEAST_TILES, Study
from streetdiff.studies.similar import atlas_ranking, candidates
from streetdiff.studies.similar.subject import built_up_subject, check_subject

RATED = 10


@dataclass(frozen=True)
class Searched:
    draft: Draft  # with the ranking
    entries: pd.DataFrame  # the candidates, under their rows in the atlas
    avoided: City | None  # no match may lie on its ground

    def tiles(self) -> Iterator[Places]:
        """Of all the candidates."""
        batches = atlas_tiles(self.draft.study.atlas, self.entries.index.to_numpy())
        return candidates.off_own_ground(batches, self.avoided) if self.avoided else batches


def search_atlas(study: Study, country: str | None, own_ground: bool) -> Searched:
    """Rank the atlas against the study's only city. The first entries join the study."""
    atlas, entries = study.atlas, candidates.entries_in(study.atlas, country)
    check_subject(study)
    study.prepare(1)
    whole = study.cities[0]
    with study.timing("prepare"):
        subject = built_up_subject(study)
    with study.timing("search"):
        entries = entries.assign(city=candidates.labels_of(entries, subject.label))
        if not own_ground:
            entries = _without_own_ground(study, entries, whole, country)
        search = atlas_ranking.Search.of(subject, atlas, entries, study.settings.evaluation.grids)
    first = search.entries["city"].head(RATED)
    nearest = [replace(atlas.city(row), label=name) for row, name in first.items()]
    if study.needs_streets and not atlas.has_streets:
        nearest = _from_their_streets(study, nearest, study.needs_streets)
    study.cities = [subject, *nearest]
    home = None if country else candidates.home_of(whole)
    study.note(candidates.what_it_lacks(entries, home))

    draft = train_and_rate(study, [(0, number) for number in range(1, len(study.cities))])
    assert draft.distances is not None
    with study.timing("search"):
        ranks = atlas_ranking.ranks_among_all(search, draft.distances)
        rates = draft.tables["rates"] = atlas_ranking.with_ranks(
            draft.tables["rates"], search, ranks
        )
        draft.tables["ranking"] = atlas_ranking.full_ranking(rates, search, ranks[0] == 1, atlas)
    return Searched(draft, entries, None if own_ground else whole)


def _from_their_streets(study: Study, cities: list[City], need: str) -> list[City]:
    """All or none, since a ranking with a gap would mislead."""
    requests = study.requests_for_streets(cities, need)
    study.note_fetching(requests)
    fetched = []
    for city, outcome in zip(cities, study.outcomes_of(requests), strict=True):
        if isinstance(outcome, City) and len(outcome.tiles) < LEAST_TILES:
            outcome = too_few_tiles(outcome, LEAST_TILES)
        if isinstance(outcome, City):
            fetched.append(outcome)
        else:
            study.failures[city.label] = outcome
    if study.failures:
        study.fail()
    return fetched


def _without_own_ground(
    study: Study, entries: pd.DataFrame, city: City, country: str | None
) -> pd.DataFrame:
    is_own = candidates.on_own_ground(study.atlas, entries, city)
    named = "; ".join(entries["city"][is_own])
    if is_own.all():
        remedy = f"Drop --country. {candidates.FROM_THE_GAZETTEER}" if country else "Use --among."
        raise InputError(f"The atlas has only {named}, on the ground of {city.label}. {remedy}")
    if is_own.any():
        study.note(f"Left out, for lying on the ground of {city.label} itself: {named}.")
    return entries[~is_own]
