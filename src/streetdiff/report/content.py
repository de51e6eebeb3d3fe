"""What a page says, as plain data. A kind builds a `Page` of these, and `rendering` draws it."""

from streetdiff.report.blocks import (
    Block,
    ByModel,
    KeyNumbers,
    Page,
    PairExplorer,
    Picture,
    Row,
    Section,
    Sentences,
    Text,
)
from streetdiff.report.charts import Axis, Matrix, Plot, Range, Ranges, Series, Shares
from streetdiff.report.colours import Key, Scale
from streetdiff.report.maps import Areas, ByCategory, ByValue, Lines, Map, Place, SideBySide
from streetdiff.report.tables import Column, Table

__all__ = [
    "Areas",
    "Axis",
    "Block",
    "ByCategory",
    "ByModel",
    "ByValue",
    "Column",
    "Key",
    "KeyNumbers",
    "Lines",
    "Map",
    "Matrix",
    "Page",
    "PairExplorer",
    "Picture",
    "Place",
    "Plot",
    "Range",
    "Ranges",
    "Row",
    "Scale",
    "Section",
    "Sentences",
    "Series",
    "Shares",
    "SideBySide",
    "Table",
    "Text",
]
