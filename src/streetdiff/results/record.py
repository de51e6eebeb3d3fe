"""The record of a study, which run.json holds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Self

from streetdiff.cache import key_of
from streetdiff.cities.facts import Facts
from streetdiff.descriptions.attributes import AttributeUse, properties_with
from streetdiff.descriptions.properties import Property
from streetdiff.frozen import freeze_fields
from streetdiff.notes import Note
from streetdiff.settings import Reading, Settings


@dataclass(frozen=True)
class Record:
    streetdiff_version: str
    command: str
    created: str
    models: Sequence[str]
    seed: int
    options: Mapping[str, Any]  # `settings` in run.json; None for one that had no effect
    sources: Mapping[str, Facts]  # by label
    notes: Sequence[Note]
    failures: Mapping[str, Note] = field(default_factory=dict)
    timings: Mapping[str, float] = field(default_factory=dict)
    yardstick_model: str | None = None
    subject: str = ""  # the one city of a question that has one
    experiment: str = ""
    pairs: Sequence[Sequence[str]] = ()  # that the user asked to see in the report
    other_kinds: Sequence[str] = ()  # who mapped the atlas, or other cities that it drew on

    def __post_init__(self) -> None:
        freeze_fields(self)

    @property
    def settings(self) -> Settings:
        """How the tiles were cut and the models trained."""
        about_files = {option.name for option in fields(Reading)}
        return Settings.from_options(
            **{name: value for name, value in self.options.items() if name not in about_files}
        )

    @property
    def attribute_uses(self) -> Sequence[AttributeUse]:
        """The streets' own values that joined the description. All cities have the same."""
        return next((facts.attribute_uses for facts in self.sources.values()), ())

    @property
    def properties(self) -> dict[str, Property]:
        """The plain properties of its tiles, with those of its attributes."""
        return properties_with(self.attribute_uses)

    @property
    def study_id(self) -> str:
        """The same for a study however often it is saved, redrawn or tested against indicators."""
        return key_of(self.created, self.timings, list(self.sources))[:16]

    def to_json(self) -> dict[str, Any]:
        """The record as plain values, without what this kind of study does not have."""
        plain = {name: value for name, value in vars(self).items() if value not in (None, "", ())}
        plain["sources"] = {label: facts.to_json() for label, facts in self.sources.items()}
        plain["note_data"] = [note.to_json() for note in self.notes]
        plain["failure_data"] = {label: note.to_json() for label, note in self.failures.items()}
        return {"settings" if name == "options" else name: value for name, value in plain.items()}

    @classmethod
    def from_json(cls, run: Mapping[str, Any]) -> Self:
        """The record that `to_json` gave."""
        known = {item.name: run[item.name] for item in fields(cls) if item.name in run}
        known.update(
            options=run["settings"],
            sources={label: Facts.from_json(facts) for label, facts in run["sources"].items()},
            notes=list(map(Note.from_json, run["note_data"])),
            failures={label: Note.from_json(note) for label, note in run["failure_data"].items()},
        )
        return cls(**known)
