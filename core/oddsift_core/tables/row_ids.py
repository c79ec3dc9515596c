"""A row's id is its cell in the id column, or else its position counted from 1."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from oddsift_core.tables.table import Layout


def row_ids(layout: Layout, rows: Sequence[int] | NDArray[Any], frame: pl.DataFrame) -> pl.Series:
    """`frame` holds the rows at these positions."""
    return frame[name] if (name := layout.name_of("id")) else numbered(rows)


def numbered(rows: Sequence[int] | NDArray[Any]) -> pl.Series:
    return pl.Series(np.asarray(rows, np.int64) + 1).cast(pl.String)


def position_of(row_id: str, rows: int) -> int:
    """Find a numbered row among so many, or return -1."""
    is_number = row_id.isascii() and row_id.isdigit() and len(row_id) < 12 and row_id[0] != "0"
    return int(row_id) - 1 if is_number and int(row_id) <= rows else -1
