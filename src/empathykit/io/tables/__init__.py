"""Users' tables: from a file or a data frame to cells of text, and from cells to values."""

from empathykit.io.tables.cells import fold, tidy, unguarded, whole_number
from empathykit.io.tables.parsing import parse_table, read_table
from empathykit.io.tables.table import Table
from empathykit.io.tables.writing import csv_text, frame_text

__all__ = [
    "Table",
    "csv_text",
    "fold",
    "frame_text",
    "parse_table",
    "read_table",
    "tidy",
    "unguarded",
    "whole_number",
]
