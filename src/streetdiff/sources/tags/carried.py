"""The columns of a table of lines that go on with its streets."""

from collections.abc import Sequence

import pandas as pd

from streetdiff.arrays import Array
from streetdiff.notes import Note
from streetdiff.sources.attributes import Attributes
from streetdiff.sources.raw import OPENSTREETMAP
from streetdiff.sources.tags.table import Columns, Tags, with_plain_names
from streetdiff.sources.tags.values import STANDARD, absent_attribute, attributes_of


def table_attributes(
    table: pd.DataFrame, tags: Tags, rows: Array, names: Sequence[str], *, has_lists: bool = False
) -> tuple[Attributes, tuple[Note, ...]]:
    """The class, the name and the columns `names` of these rows, and notes on reading them.

    Raises:
        InputError: One of `names` is neither a column nor a key in a map of tags.
    """
    cells = {key: tags(key) for key in STANDARD}
    if tags.kind != OPENSTREETMAP:  # there, "road" only stands in for an unknown class
        cells["highway"] = cells["highway"].replace("road", "")
    asked = [name for name in names if name not in cells or (cells[name] == "").all()]
    if asked:
        columns = Columns(with_plain_names(table))
        for name in asked:
            cells[name] = columns(name)
            if not columns.has(name) and (cells[name] == "").all():
                raise absent_attribute(name, columns.names())
    chosen = {name: column.iloc[rows] for name, column in cells.items()}
    return attributes_of(chosen, names, has_lists=has_lists)
