"""Notes are data, and are worded for each reader at the end."""

import ast
import inspect
import json
import pickle
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import streetdiff as sd
from streetdiff.keywords import StudyOptions
from streetdiff.notes import Note, Option, about, as_note, joined

SOURCE = Path(sd.__file__).parent
SMALL = Note(
    "small",
    "{city} has {count:,} tiles.",
    "Use {--tile-size:{size:g}}.",
    city="A",
    count=1200,
    size=500.0,
)


@pytest.mark.parametrize(
    ("template", "terminal", "python"),
    [
        ("{--all-tiles}", "--all-tiles", "`all_tiles`"),
        ("{--area:square}", "--area square", 'area="square"'),
        ("{--tile-size:500}", "--tile-size 500", "tile_size=500"),
        ("{--crs:EPSG:32610}", "--crs EPSG:32610", 'crs="EPSG:32610"'),
        ("{--districts:FILE}", "--districts FILE", "districts=FILE"),
        ("{--dates:FIRST SECOND}", "--dates FIRST SECOND", "dates=(FIRST, SECOND)"),
        ("{--where:'a = 1'}", "--where 'a = 1'", "where='a = 1'"),
        ("{--try}", "--try", "`search`"),
    ],
)
def test_an_option_is_written_as_its_reader_would_type_it(template, terminal, python):
    note = Note("", template)
    assert (note, note.worded("terminal"), note.worded("python")) == (terminal, terminal, python)


def test_a_note_has_its_code_values_and_options():
    assert (SMALL.code, SMALL.values) == ("small", {"city": "A", "count": 1200, "size": 500.0})
    assert SMALL.options == [Option("tile_size", "500")]
    error = sd.InputError(about("Plan", SMALL))
    assert error.note.code == "small" and str(error).endswith("tile_size=500.")


def test_a_page_leaves_out_only_the_remedies_that_need_an_option():
    plain = Note("", "It is cut.", "Give its source.")
    assert joined([SMALL, plain]).worded("page") == "A has 1,200 tiles. It is cut. Give its source."
    assert (
        Note("", "{--tile-size} was small.").worded("page") == "The setting “tile size” was small."
    )


@given(st.text() | st.sampled_from(["{--area}", "a --size 5", "{0.__class__}", "{"]))
def test_users_text_stays_as_it_is_for_every_reader(text):
    for note in (Note("", "{name}", name=text), as_note(text)):
        assert {note.worded(reader) for reader in ("terminal", "python", "page")} == {text}


def test_a_note_survives_a_file_and_a_process():
    note = about("Plan", joined([SMALL, "More."], code="both")).renamed({"tile_size": "size"})
    for copy in (
        Note.from_json(json.loads(json.dumps(note.to_json()))),
        pickle.loads(pickle.dumps(sd.InputError(note))).note,
    ):
        assert (copy, copy.code, copy.options) == (note, "both", [Option("size", "500")])


def texts_in_the_library():
    for path in SOURCE.rglob("*.py"):
        if path.parent.name != "cli" and path.name != "notes.py":
            nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
            docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
            for node in nodes:
                if isinstance(node, ast.Constant) and node not in docstrings:
                    yield str(node.value)


def test_every_option_that_a_note_names_is_a_keyword_of_a_function():
    functions = [
        one for one in (getattr(sd, name) for name in sd.__all__) if inspect.isfunction(one)
    ]
    taken = {name for function in functions for name in inspect.signature(function).parameters}
    fields = {one for text in texts_in_the_library() for one in re.findall(r"\{--[a-z-]+", text)}
    named = {Note("", field + "}").options[0].name for field in fields}
    taken.add("port")  # of the app, which has only a command
    assert "tile_size" in named and named <= taken | set(StudyOptions.__annotations__)
