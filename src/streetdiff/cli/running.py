"""Run one of the library's studies for a command: check the folder first, then save and print."""

import gc
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from itertools import count
from pathlib import Path
from typing import Any

from streetdiff import api
from streetdiff.cache import is_writable
from streetdiff.cli.options import TESTS
from streetdiff.cli.summary import print_summary
from streetdiff.cli.terminal import Terminal
from streetdiff.errors import InputError, StreetdiffError
from streetdiff.notes import joined
from streetdiff.results.folder import holds_result
from streetdiff.sources.samples import SAMPLES
from streetdiff.studies.common.entries import Listed
from streetdiff.studies.questions import check_room
from streetdiff.studies.relate.indicator_table import read_indicators
from streetdiff.studies.relate.pair_table import read_pairs
from streetdiff.workers import ready_workers

SAMPLE_CITIES = [f"sample:{label}" for label in SAMPLES]


def forked_workers(jobs: int | None) -> AbstractContextManager[None]:
    """Workers that start with the library, which this module has imported. Enter before work."""
    gc.freeze()  # or each worker copies the libraries' objects as it goes through them
    return ready_workers(jobs)


def cities_of(named: list[str] | None, table: str | None) -> list[Any]:
    """The cities that are named one by one, and then those of --cities."""
    cities = [Listed(city) if Listed(city).is_of_atlas else city for city in named or ()]
    return [*cities, *([] if table is None else [Listed(table)])]


def _claim(folder: Path) -> Path:
    """Make a folder of this name or, with a number, the next. Only one run can make each."""
    for number in count(1):
        numbered = folder.with_name(f"{folder.name}-{number}") if number > 1 else folder
        with suppress(FileExistsError):
            numbered.mkdir()
            break
    return numbered


def _check_output(name: str, options: dict[str, Any]) -> None:
    if options["output"] is None:
        if not is_writable(Path()):
            raise InputError(
                f"Cannot write in {Path.cwd()}. Give -o a folder that you can write in."
            )
        return
    folder = options["output"].expanduser()
    command = "compare" if name == "demo" else name
    is_source = (
        options.get("cities") and Listed(options["cities"]).path.resolve() == folder.resolve()
    )
    check_room(folder, command, [name for name, value in options.items() if value], bool(is_source))


def _folder_for(name: str, output: Path | None, is_partial: bool) -> Path:
    if output is None:
        return _claim(Path(f"streetdiff-{name}"))
    if not (is_partial and holds_result(output)):
        return output
    beside = Path(f"{output.resolve()}-partial")
    return _claim(beside if is_writable(beside.parent) else output / "partial")


def run_study(
    name: str, study: Callable[..., api.Result], options: dict[str, Any], terminal: Terminal
) -> None:
    """Run `study` with the options that are the library's, and save whatever it finished."""
    _check_output(name, options)
    options.pop("cities", None)  # the study has them already
    output, report = options.pop("output"), not options.pop("no_report")
    output = output and output.expanduser()
    # A comparison may take long, so its tests come after it, and cannot cost its rates.
    tests = _tests_among(options) if name in ("compare", "demo") else {}
    failure: StreetdiffError | None = None
    try:
        result = study(progress=terminal, **options)
    except api.IncompleteStudyError as error:
        result, failure = error.result, error
    if tests:
        try:
            result = api.relate(result, **tests)
        except InputError as error:  # the rates are still worth saving
            failure = (
                error if failure is None else InputError(joined([failure.note, error.note], "\n"))
            )
    folder = _folder_for(name, output, is_partial=failure is not None)
    try:
        save_and_print(result, folder, terminal, report)
    finally:
        if folder != output and not any(folder.iterdir()):
            folder.rmdir()
    if failure:
        raise InputError(
            joined([failure.note, f"The rest of the study is saved in {folder}."], "\n")
        )


def _tests_among(options: dict[str, Any]) -> dict[str, Any]:
    """Take them out. Their tables are read now, so that a bad one is refused before the work."""
    tests = {one.name: value for one in TESTS if (value := options.pop(one.name, None))}
    for name, read in (("indicators", read_indicators), ("pairs", read_pairs)):
        if name in tests:
            read(tests[name])
    return tests


def save_and_print(result: api.Result, folder: Path, terminal: Terminal, report: bool) -> None:
    result.save(folder, report=report, progress=terminal)
    terminal.clear_bars()
    print_summary(result, folder, terminal, report)
