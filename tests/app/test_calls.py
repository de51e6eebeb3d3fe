"""Forms become calls and commands, and messages lose what only a shell could follow."""

import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streetdiff.app.calls import call_of
from streetdiff.app.problems import ProblemError, for_page
from streetdiff.app.worker.coordinate_systems import find_systems
from streetdiff.app.worker.dropped import sources_in
from streetdiff.app.worker.world import find_cities
from streetdiff.app.workspace import Workspace
from streetdiff.cli.commands import COMMANDS
from streetdiff.cli.parsing import parse
from streetdiff.notes import Note, about


@pytest.fixture
def workspace(tmp_path):
    found = Workspace.at(tmp_path)
    (tmp_path / "files/0000000a").mkdir()
    for name in "ab":
        (tmp_path / f"files/0000000a/{name}.gpkg").touch()
    return found


def file(name, **reading):
    return {"id": name, "kind": "file", "label": name, "file": f"0000000a/{name}.gpkg", **reading}


SAMPLE = {"id": "s", "kind": "sample", "key": "liege"}


@given(st.text(st.characters(exclude_categories=["Cs"]), min_size=1))
def test_the_command_keeps_any_column_as_one_value(workspace, column):
    call = call_of(workspace, {"command": "within", "cities": [SAMPLE], "by": column})
    values = parse(COMMANDS["within"], shlex.split(call.command)[2:])
    assert values["by"] == [column] and values["city"] == "sample:liege"


def test_an_option_reaches_only_the_file_that_it_was_chosen_for(workspace):
    def call(command, cities, others=()):
        return call_of(workspace, {"command": command, "cities": cities, "others": list(others)})

    alike = call("compare", [file("a", crs="EPSG:2263"), file("b", crs="EPSG:2263"), SAMPLE])
    assert (alike.options, alike.files) == ({"crs": "EPSG:2263"}, {})

    unlike = call("compare", [file("a", where="x = 1"), SAMPLE])
    (table,) = unlike.files.values()
    assert not unlike.options and table.count(b"x = 1") == 1

    listed = call("similar", [file("a")], [file("b", crs="EPSG:2263")])
    assert not listed.options and b"EPSG:2263" in listed.files.popitem()[1]

    for command, cities, others in [
        ("change", [file("a", crs="EPSG:2263"), file("b")], []),
        ("resemble", [file("a", crs="EPSG:2263")], [file("b")]),
    ]:
        with pytest.raises(ProblemError) as refusal:
            call(command, cities, others)
        assert refusal.value.problem["field"] == "b"


def test_a_size_of_zero_is_passed_on_to_be_refused(workspace):
    form = {"command": "describe", "cities": [SAMPLE], "size": 0, "all_tiles": False}
    assert call_of(workspace, form).options == {"size": 0}


def test_a_message_keeps_the_remedies_that_have_controls():
    remedy = "Use {--tile-size:500}. Or give {--cities:FILE}. Else take more ground."
    note = about("Ans", Note("few", "{--jobs} is {count}.", remedy, count=2))
    parts = for_page(note)["parts"]
    assert [part for part in parts if isinstance(part, dict)] == [
        {"option": "tile_size", "value": "500"}
    ]
    text = "".join(part if isinstance(part, str) else "[]" for part in parts)
    assert text == "Ans: the setting “jobs” is 2. Use []. Else take more ground."


def test_a_drop_is_grouped_and_no_source_is_passed_over(tmp_path):
    names = "a.shp a.shx a.dbf a.qix a.shp.xml b.geojson b.prj broken.html link.csv node.csv"
    for name in names.split():
        (tmp_path / name).write_text("x")
    found = [name.split("/")[1] for name in sources_in(str(tmp_path))]
    assert found == ["a.shp", "b.geojson", "broken.html", "link.csv"]


@pytest.mark.parametrize(
    ("text", "first", "also"),
    [
        ("auck", ("sample", "Auckland"), ("place", "Auckland")),
        ("porto", ("atlas", "Porto"), ("place", "Porto Alegre")),
        ("Guimara", ("place", "Guimarães"), None),
        ("Chicgo", ("place", "Chicago"), None),
        ("-33.9, 18.4", ("place", "Place at -33.9,18.4"), None),
    ],
)
def test_cities_are_found_as_they_are_typed(text, first, also):
    found = [(card["kind"], card["label"]) for card in find_cities(text)]
    assert found[0] == first and (also is None or also in found)


def test_systems_are_those_that_put_the_file_at_the_town():
    def codes(text, point=None):
        return [one["value"] for one in find_systems(text, None, point)]

    # The Empire State Building, in the feet of New York's Long Island zone.
    assert "EPSG:2263" in (fitting := codes("New York City", (988_200, 211_900)))
    assert "EPSG:32618" not in fitting and "EPSG:32618" in codes("New York City")
    assert codes("27700")[0] == codes("epsg:27700")[0] == "EPSG:27700"
