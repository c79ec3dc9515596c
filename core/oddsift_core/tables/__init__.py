"""Bytes to typed columns."""

from oddsift_core.tables.reading import read_table
from oddsift_core.tables.table import Column, Layout, Limits, ReadOptions, Table

__all__ = ["Column", "Layout", "Limits", "ReadOptions", "Table", "read_table"]
