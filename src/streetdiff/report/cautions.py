"""Which of a study's notes stand beside its answer, and which under its method."""

from collections.abc import Iterable

from streetdiff.notes import Note, as_note, joined

MOST_CAUTIONS = 2
# By their codes. These could make the answer wrong, so they come first.
_GRAVE = ("missing", "one_verdict", "classes_missing", "unlike_ground", "unlike_reading")
# These only help to read it, so they come last.
_MILD = ("automatic_sectors", "districts_without_rates", "streets_fetched", "no_classes")
# These cannot change it, or a finding or a mark says the same.
_ASIDES = {
    *("atlas_coverage", "built_up_only", "own_ground_left_out", "none_near", "no_yardstick"),
    *("few_tiles", "shared_streets", "tiles_outside_districts", "rate_misses_local_change"),
    *("streets_only_drawn", "no_streets_to_draw", "no_percentiles", "fewer_grids"),
    *("districts_numbered", "layers_taken", "no_links"),
}


def cautions_among(texts: Iterable[str]) -> tuple[list[Note], list[Note]]:
    """The two notes that could most change the answer, and the others.

    Notes on one matter count as one.
    """
    matters: dict[str, list[Note]] = {}
    for note in dict.fromkeys(map(as_note, texts)):
        matters.setdefault(note.code or note, []).append(note)
    notes = [joined(same, code=same[0].code) for same in matters.values()]
    notes.sort(key=lambda note: (note.code in _ASIDES, note.code in _MILD, note.code not in _GRAVE))
    count = min(sum(note.code not in _ASIDES for note in notes), MOST_CAUTIONS)
    return notes[:count], notes[count:]


def could_matter(note: Note) -> bool:
    """Whether a note that found no room among the cautions could still change the answer."""
    return note.code not in _ASIDES and note.code not in _MILD
