"""The fitted map from a table's columns to z-scored features."""

from typing import Self

import numpy as np
import polars as pl

from oddsift_core.errors import InvalidInputError
from oddsift_core.features.fingerprints import fingerprints
from oddsift_core.jit import Doubles, Keys, Matrix
from oddsift_core.storable import storable
from oddsift_core.tables import Table

NOTHING_VARIES = (
    "Nothing varies in this table: every row has the same features, so none can stand out. "
    "Check the columns' roles."
)


def count_duplicates(table: Table) -> int:
    """Count the rows whose features repeat an earlier row's."""
    keys = fingerprints(table.frame.select(table.layout.names("feature")))
    return table.frame.height - max(1, pl.Series(keys).n_unique())


def _varying(table: Table) -> list[str]:
    columns = (table.frame[name] for name in table.layout.names("feature"))
    return [column.name for column in columns if column.min() != column.max()]


@storable
class FeatureMap:
    sources: list[str]  # The column behind each feature.
    means: Doubles
    spreads: Doubles

    @classmethod
    def fit(cls, table: Table) -> Self:
        if not (sources := _varying(table)):
            raise InvalidInputError(NOTHING_VARIES)
        values = table.frame.select(sources).to_numpy()
        return cls(sources, values.mean(axis=0), values.std(axis=0))

    def transform(self, frame: pl.DataFrame) -> Matrix:
        scaled = (frame.select(self.sources).to_numpy() - self.means) / self.spreads
        return np.ascontiguousarray(scaled, np.float32)

    def fingerprints(self, frame: pl.DataFrame) -> Keys:
        """Return a key per row, equal where the rows' feature columns are equal."""
        return fingerprints(frame.select(self.sources))
