"""Read a user's CSV or Excel table, as spreadsheets really save it."""

from streetdiff.sources.tables.cells import decimal_mark, degrees, is_blank, looks_numeric, numbers
from streetdiff.sources.tables.rows import (
    SAVE_AS_UTF8,
    check_file,
    column_called,
    heading,
    read_table,
    table_from_frame,
)

__all__ = [
    "SAVE_AS_UTF8",
    "check_file",
    "column_called",
    "decimal_mark",
    "degrees",
    "heading",
    "is_blank",
    "looks_numeric",
    "numbers",
    "read_table",
    "table_from_frame",
]
