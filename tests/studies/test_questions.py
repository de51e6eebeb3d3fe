"""Each kind of result says and draws what is its own."""

import subprocess
import sys
from functools import cache

import numpy as np
import pandas as pd
import pytest
from made_up import grid_lines, placed, town
from matplotlib.figure import Figure

import streetdiff as sd
from streetdiff.errors import InputError
from streetdiff.results.result import with_record, with_tables
from streetdiff.results.schema import CURVES
from streetdiff.studies.change import CHANGE
from streetdiff.studies.questions import findings, report_of, summary_tables

pytestmark = pytest.mark.xdist_group("kinds")


@cache
def result_of(command):
    towns = [town(label, 10 * n, spacing=160 + 20 * n) for n, label in enumerate("ABCD", 1)]
    values = pd.DataFrame({"name": list("ABCD"), "income": [1, 2, 3, 5], "coast": list("aabb")})
    lines = grid_lines(km=4)
    return {
        "compare": lambda: sd.relate(sd.compare(towns), values, group="coast"),
        "describe": lambda: sd.describe(towns[:2]),
        "within": lambda: sd.within({"A": placed(grid_lines(km=12, spacing=220))}),
        "resemble": lambda: sd.resemble(towns[0], towns[1:3]),
        "similar": lambda: sd.similar(towns[0], towns[1:3]),
        "change": lambda: sd.change({"Old": placed(lines[5:])}, {"New": placed(lines)}),
        "fit": lambda: sd.fit({"Site": placed(grid_lines(km=0.8))}, towns[0]),
        "experiment": lambda: sd.experiment("learning-curve", towns[:2], model="morphology"),
        "replication": lambda: sd.experiment(
            "replication", ["atlas:zurich", "atlas:dubai", "atlas:hong-kong"]
        ),
    }[command]()


# The title, and the start of the first table's title.
EXPECTED = {
    "compare": ("The streets of 4 cities", "Non-isomorphism rates"),
    "describe": ("The streets of A and B", "Street patterns"),
    "within": ("The districts of A", "Each district"),
    "resemble": ("Where A looks like B and C", "The targets"),
    "similar": ("Cities with streets like those of A", "Candidates"),
    "fit": ("How Site would fit in A", "The plans"),
    "change": ("Change from Old to New", "The tiles that changed most"),
    "experiment": ("Experiment: How many tiles does the model need?", "Mean rate"),
    "replication": ("The paper's study, on 3 of its 30 cities", "Beside the published"),
}


@pytest.mark.parametrize("command", EXPECTED)
def test_each_kind_has_its_title_table_and_figures(command):
    result, (title, heading) = result_of(command), EXPECTED[command]
    kind = report_of(result)
    exhibits = list(kind.exhibits(result))
    assert kind.title(result) == title and findings(result)[0].endswith(".")
    assert next(iter(summary_tables(result))).startswith(heading)
    assert {exhibit.figure for exhibit in exhibits} <= set(sd.figures.__all__)


def test_an_unknown_kind_asks_for_an_upgrade():
    with pytest.raises(InputError, match=r"'forecast'.*Upgrade"):
        findings(with_record(result_of("describe"), command="forecast"))


def test_findings_and_tables_need_no_matplotlib():
    script = (
        "import sys, streetdiff.report.findings, streetdiff.report.summary;"
        "sys.exit('matplotlib' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


ONE_PANEL = {
    **dict.fromkeys(["matrix", "cosine", "spearman", "likeness_map", "network"], "compare"),
    **dict.fromkeys(["radar", "roses", "groups", "epochs"], "compare"),
    **dict.fromkeys(["ranking", "closest_tiles"], "similar"),
    **dict.fromkeys(["unusual_map", "district_profiles"], "within"),
    "resemblance_map": "resemble",
    "changed_streets": "change",
}


@pytest.mark.parametrize("name", ONE_PANEL)
def test_a_figure_draws_into_given_axes_and_nowhere_else(name):
    curves = pd.DataFrame({"model": "morphology", "epoch": [1, 2], "rate": [0.6, 0.7]})
    result = with_tables(result_of(ONE_PANEL[name]), {CURVES: curves})
    figure = Figure()
    other, given = (part.add_subplot() for part in figure.subfigures(1, 2))
    assert getattr(sd.figures, name)(result, ax=given) is figure
    assert given.has_data() and not other.has_data()
    assert not figure.legends and not figure.texts


def test_an_array_of_axes_is_refused():
    with pytest.raises(InputError, match="ax must be one"):
        sd.figures.roses(result_of("describe"), ax=Figure().subplots(2))


def test_the_change_map_greys_tiles_that_were_not_compared():
    def grey_metres(table):
        figure = sd.figures.change_map(with_tables(result_of("change"), {CHANGE: table}))
        return [np.ma.getmaskarray(axes.collections[0].get_array()) for axes in figure.axes[1:3]]

    table = result_of("change").tables["change"]
    compared = np.arange(len(table)) % 3 > 0
    assert np.array_equal(grey_metres(table.assign(compared=compared)), [~compared, ~compared])
    assert not np.any(grey_metres(table.drop(columns="compared")))  # as in format 1


def test_labels_stay_text_in_given_axes():
    label = r"$\nosuch$"  # drawing it as mathematics would fail
    result = sd.compare([town(label, 10), town(f"{label} 2", 20)])
    figure = Figure(layout="constrained")
    axes = figure.add_subplot()
    figure.draw_without_rendering()
    sd.figures.matrix(result, ax=axes).draw_without_rendering()
    assert label in [text.get_text() for text in axes.get_yticklabels()]


@pytest.mark.parametrize("command", ["describe", "resemble", "fit"])
@pytest.mark.parametrize(
    "name", ["closest_tiles", "ranking", "change_map", "unusual_map", "groups", "epochs", "matrix"]
)
def test_a_figure_of_another_kind_of_result_is_refused(name, command):
    with pytest.raises(InputError, match=r"^(This|The|A) result .*has no "):
        getattr(sd.figures, name)(result_of(command))


@pytest.mark.parametrize("name", ["rates", "matrix", "distances", "main_model", "likeness_matrix"])
def test_hasattr_says_whether_a_result_has_rates(name):
    assert hasattr(result_of("compare"), name) and not hasattr(result_of("describe"), name)
