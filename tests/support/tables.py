"""Generated tables."""

import io

import numpy as np
import polars as pl

from oddsift_core.tables import ReadOptions, read_table
from tests.support.client import as_file


def cloud(rows=300, columns=4, seed=0):
    values = np.random.default_rng(seed).normal(size=(rows, columns)).round(4)
    return pl.DataFrame(values, schema=[f"x{number}" for number in range(columns)])


def table_of(content, **options):
    return read_table(io.BytesIO(as_file(content)), ReadOptions(**options))
