"""What is known of a city beside its streets. run.json holds one record for each."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Self

from streetdiff.descriptions.attributes import AttributeUse
from streetdiff.frozen import freeze_fields
from streetdiff.notes import Note
from streetdiff.settings import Tiling


@dataclass(frozen=True)
class AreaMeasures:
    """The classic indicators of an area, and where it lies."""

    indicators: Mapping[str, float | None]
    bearings: Sequence[int]  # streets by compass direction, in 36 bins
    lat: float  # of the median junction
    lon: float


@dataclass(frozen=True)
class Facts(AreaMeasures):
    kind: str  # who mapped it
    date: str | None
    area: str  # in words
    network: str  # drive, walk, bike or all
    tiling: Tiling
    precut: bool
    notes: Sequence[Note]
    area_kind: str | None = None  # urban, square, admin, boundary or whole
    keeps_countryside: bool = True
    has_ground_rule: bool = True  # its tiles were chosen by it, and its networks hold the edge
    tiles_outside_built_up: int = 0  # that --all-tiles would add
    source: str = ""
    sha256: str | None = None
    attributes: Mapping[str, str] = field(default_factory=dict)  # its row in a table of cities
    reading: Mapping[str, Any] = field(default_factory=dict)  # the options that shaped it
    centre: Sequence[float] | None = None  # lon and lat of the place that was asked for
    block_km: float | None = None  # of the city that it is a part of
    from_study: str | None = None  # the saved result that it was taken from
    network_file: str | None = None  # in a result's folder `networks`
    described_as: str | None = None  # of a city without streets: names the way it was described
    attribute_uses: Sequence[AttributeUse] = ()  # its streets' values that describe it
    placeholders: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by attribute

    def __post_init__(self) -> None:
        freeze_fields(self)

    def to_json(self) -> dict[str, Any]:
        """The record as plain values."""
        return asdict(self) | {
            "attribute_uses": [use.to_json() for use in self.attribute_uses],
            "note_data": [note.to_json() for note in self.notes],
        }

    @classmethod
    def from_json(cls, record: Mapping[str, Any]) -> Self:
        """The facts that `to_json` gave."""
        known = {item.name: record[item.name] for item in fields(cls) if item.name in record}
        known["notes"] = list(map(Note.from_json, record["note_data"]))
        known["tiling"] = Tiling(**record["tiling"])
        known["attribute_uses"] = tuple(map(AttributeUse.from_json, record["attribute_uses"]))
        return cls(**known)
