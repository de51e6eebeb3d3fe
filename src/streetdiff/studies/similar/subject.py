"""Make a city fit to be set against an atlas, or refuse it."""

from dataclasses import replace
from typing import Any

from streetdiff.atlases.entry import without_countryside
from streetdiff.atlases.reader import Atlas
from streetdiff.cities.city import City
from streetdiff.errors import InputError
from streetdiff.studies.common.among_atlas import city_unlike, setting_unlike
from streetdiff.studies.common.study import LEAST_TILES, Study

_OTHERWISE = "Or name the candidates, with --among."


def defaults_of(atlas: Atlas) -> dict[str, Any]:
    """The options that have a new city read and cut as the entries were."""
    tiling = atlas.tiling
    return {
        "tile_size": tiling.tile_size,
        "clean": tiling.clean,
        "network": atlas.reading["network"],
    }


def check_subject(study: Study) -> None:
    """Refuse, before any download, a city that is or would be unlike the entries."""
    entry = study.entries[0]
    if isinstance(entry, City):
        cause = city_unlike(study.atlas, entry)
        remedy = "Give its source, with its streets uncut, in place of the loaded or saved city."
    elif entry.reading.tile_column:
        cause, remedy = "its tiles come cut", "Drop --tile-column, if the streets are whole."
    else:
        cause = setting_unlike(study.atlas, study.settings.tiling, entry.reading.network)
        remedy = f"Drop {'--protocol' if study.settings.tiling.degrees else 'that option'}."
    if cause:
        raise InputError(
            f"{entry.label} cannot be set against the atlas: {cause}. {remedy} {_OTHERWISE}"
        )


def built_up_subject(study: Study) -> City:
    """The study's city without its countryside, as entries are, unless all tiles were asked for."""
    whole = study.cities[0]
    city = whole if whole.facts.reading.get("all_tiles") else without_countryside(whole)
    kept = len(city.tiles)
    if kept < LEAST_TILES:
        raise InputError(
            f"{whole.label} has too few tiles: {kept} are built up and clear of its data's edge, "
            f"and a search of the atlas needs {LEAST_TILES}. Give more ground. {_OTHERWISE}"
        )
    if kept < len(whole.tiles):
        study.note(
            f"As with the atlas's entries, only the tiles of {whole.label} that are built up and "
            f"clear of its data's edge are used: {kept:,} of {len(whole.tiles):,}."
        )
    return replace(city, request=whole.request)  # it knows the centre and the country
