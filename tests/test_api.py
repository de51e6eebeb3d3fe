"""The public names explain themselves, check their values, and speak Python."""

import ast
import doctest
import inspect
import logging
import pickle
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields
from functools import cached_property
from pathlib import Path
from typing import get_args

import geopandas as gpd
import numpy as np
import pytest
from made_up import grid_city

import streetdiff as sd
from streetdiff import api
from streetdiff.cli.commands import COMMANDS
from streetdiff.keywords import CityOptions, StudyOptions
from streetdiff.settings import GROUPS, Reading, Settings, Tiling
from streetdiff.studies.questions import QUESTIONS

SOURCE = Path(sd.__file__).parent
FUNCTIONS = [getattr(sd, name) for name in sd.__all__ if name.islower()]


def names_in(*groups):
    return {option.name for group in groups for option in fields(group)}


def test_the_typed_keywords_are_the_settings():
    assert set(StudyOptions.__annotations__) == names_in(*GROUPS) | {"protocol"}
    assert set(CityOptions.__annotations__) == names_in(Reading, Tiling) | {"protocol", "jobs"}
    for name, hint in StudyOptions.__annotations__.items():
        for first in get_args(hint)[:1]:
            for word in (word for word in get_args(first) if isinstance(word, str)):
                settings = Settings.from_options(**{name: word})
                holders = [settings, *vars(settings).values()]
                assert word in [getattr(holder, name, None) for holder in holders]


def test_editors_see_the_names_that_exist():
    errors = {"FitError", "InputError", "ServiceError", "StreetdiffError"}
    assert set(sd.__all__) == set(api.__all__) | errors
    for function in FUNCTIONS:
        for parameter in inspect.signature(function).parameters.values():
            assert not re.match(r"(typing\.)?Any", str(parameter.annotation)), function


def public_members(thing):
    members = vars(thing).items() if inspect.isclass(thing) else ()
    kinds = (property, cached_property, classmethod, staticmethod)
    return [
        (name, getattr(thing, name))
        for name, member in members
        if not name.startswith("_") and (inspect.isfunction(member) or isinstance(member, kinds))
    ]


def check_docstring(name, thing):
    text = inspect.cleandoc(thing.__doc__ or "")
    assert text, name
    if isinstance(thing, property | cached_property):
        return
    assert "Examples:\n    >>> " in text, name
    if not inspect.isclass(thing):
        described = re.search(r"^Args:\n((?:    .*\n)*)", text, re.MULTILINE)
        listed = re.findall(r"^    \**(\w+): ", described[1] if described else "", re.MULTILINE)
        assert set(listed) == set(inspect.signature(thing).parameters) - {"self"}, name
        assert "Returns:" in text or inspect.signature(thing).return_annotation is None, name


@pytest.mark.parametrize("name", sd.__all__)
def test_a_public_name_has_its_parameters_its_result_and_an_example_that_runs(
    name, tmp_path, monkeypatch
):
    """The examples of a class's members continue that of the class."""
    monkeypatch.chdir(tmp_path)
    thing = getattr(sd, name)
    parts = [(name, thing), *public_members(thing)]
    for part in parts:
        check_docstring(*part)
    text = "\n\n".join(inspect.cleandoc(part.__doc__) for _, part in parts)
    test = doctest.DocTestParser().get_doctest(text, {"sd": sd, "np": np, "gpd": gpd}, name, "", 0)
    assert doctest.DocTestRunner(verbose=False).run(test).failed == 0


@pytest.mark.parametrize(
    ("keyword", "value"),
    [
        *[("degrees", "no"), ("degrees", 1), ("balanced", "False"), ("largest_component", 0)],
        *[("tile_size", "500"), ("tile_size", True), ("tile_size", [500]), ("size", np.nan)],
        *[("grid_offset", np.nan), ("grid_offset", np.inf), ("test_share", np.float32("nan"))],
        *[("seed", 1.5), ("seed", -1), ("jobs", True), ("epochs", np.True_), ("rounds", "2")],
        *[("clean", ["merge"]), ("clean", "all"), ("protocol", ["paper"]), ("area", 3)],
        *[("where", 1), ("layer", b"a"), ("osm", 5), ("scheduler", 8786), ("model", 0)],
        ("progress", True),
    ],
)
def test_a_bad_value_is_refused_by_name_and_quoted(keyword, value):
    with pytest.raises(sd.InputError) as refusal:
        sd.compare(["sample:auckland", "sample:bucaramanga"], **{keyword: value})
    message = str(refusal.value)
    assert keyword in message and repr(value) in message and "--" not in message


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sd.similar("Porto", country=351), "`country` must be text, not 351"),
        (lambda: sd.similar("Porto", country="PT", min_population="9"), "`min_population`.*'9'"),
        (lambda: sd.change("Porto", dates="2018"), "`dates` must be two days or more, not '2018'"),
        (lambda: sd.change("Porto", dates=["2018-01-31"]), "`dates` must be two days"),
        (lambda: sd.experiment("tune", [], search={"layers": 2}), "`search` needs a list"),
        (lambda: sd.experiment("tune", [], search={"layers": [2.5]}), "`layers`.*not 2.5"),
        (lambda: sd.relate("out"), "result must be a Result, not 'out'"),
        (lambda: sd.open_result(None), "folder must be a path, not None"),
        (lambda: sd.load("Porto", tile_sise=500), "'tile_sise'.*tile_size"),
    ],
)
def test_a_function_checks_its_own_arguments(call, message):
    with pytest.raises(sd.InputError, match=message):
        call()


def test_numpy_scalars_become_plain_values():
    """Otherwise they would change the cache's keys, and run.json could not hold them."""
    plain = {"seed": 3, "tile_size": 500.0, "degrees": True, "clean": "none", "size": 4.0}
    scalars = {name: np.array(value)[()] for name, value in plain.items()}
    assert repr(Settings.from_options(**scalars)) == repr(Settings.from_options(**plain))


def test_every_question_has_a_command_and_a_public_function():
    asked = set(QUESTIONS) - {"replication"}  # which is an experiment
    assert asked <= set(sd.__all__)
    assert asked - {"relate"} <= COMMANDS.keys()  # which is `--indicators` and `--group`


def remedy_in(error):
    """The first keyword with a value in a message, as Python reads it."""
    name, value = re.search(r'\b(\w+)=(\d+|"[^"]*")', str(error)).groups()
    return {name: ast.literal_eval(value)}


def test_remedies_can_be_pasted_and_the_command_line_keeps_its_flags(cli):
    grid_city(km=2.5, spacing=100).to_parquet("small.parquet")
    grid_city(20, km=5, spacing=100).to_parquet("large.parquet")
    cities = ["small.parquet", "large.parquet"]
    with pytest.raises(sd.InputError) as refusal:
        sd.compare(cities)
    remedy = remedy_in(refusal.value)
    assert len(sd.compare(cities, **remedy).rates) == 1
    assert f"--tile-size {remedy['tile_size']}" in cli("compare", *cities).err


def test_a_refusal_from_a_worker_is_reworded_once_and_leaves_file_names_alone(tmp_path):
    streets = grid_city(km=2)
    streets.to_parquet(tmp_path / "good.parquet")
    awkward = tmp_path / "my --network all.parquet"
    streets.assign(highway="footway").to_parquet(awkward)
    with pytest.raises(sd.IncompleteStudyError) as refusal:
        sd.describe([tmp_path / "good.parquet", awkward], jobs=2)
    message = str(refusal.value)
    assert message.startswith("my --network all: ") and message.endswith('Try network="all".')
    assert sd.describe(awkward, **remedy_in(message)).labels == ["my --network all"]
    copy = pickle.loads(pickle.dumps(refusal.value))
    assert str(copy) == message and copy.result.labels == ["good"]


def test_logged_notes_name_keywords_in_any_thread(caplog):
    with caplog.at_level(logging.INFO, "streetdiff"), ThreadPoolExecutor(1) as pool:
        pool.submit(sd.within, "sample:auckland").result()
    assert "give districts=FILE." in caplog.text and "--" not in caplog.text
