"""Call a file by its town, where the file's own name says nothing."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from streetdiff.cities.city import City
from streetdiff.cities.prepare import Outcome
from streetdiff.cities.town import town_of
from streetdiff.progress import log
from streetdiff.sources.request import Request
from streetdiff.studies.common.entries import Entry


def with_town_labels(
    entries: Sequence[Entry], outcomes: Sequence[Outcome]
) -> tuple[list[Entry], list[Outcome]]:
    """The entries and the outcomes of their requests, renamed unless a label would then repeat."""
    unnamed = {e.label for e in entries if isinstance(e, Request) and e.label == e.stand_in_label}
    names = {
        city.label: town.name
        for city in outcomes
        if isinstance(city, City) and city.label in unnamed and (town := town_of(city))
    }
    uses = Counter([*names.values(), *(entry.label for entry in entries)])
    names = {label: name for label, name in names.items() if uses[name] == 1}
    for label, name in names.items():
        log.info(f"{label} is called {name}, after the town there. LABEL=FILE gives another label.")
    return (
        [replace(e, label=names[e.label]) if e.label in names else e for e in entries],
        [
            replace(one, label=names[one.label])
            if isinstance(one, City) and one.label in names
            else one
            for one in outcomes
        ],
    )
