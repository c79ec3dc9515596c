"""The fitted map from a table's columns to z-scored features."""

from typing import Self

import numpy as np
import polars as pl

from oddsift_core.errors import InvalidInputError
from oddsift_core.features.fingerprints import fingerprints
from oddsift_core.jit import Doubles, Keys, Matrix
from oddsift_core.storable import storable
from oddsift_core.tables import Table


def require_variation(table: Table) -> None:
    """Refuse a table in which no row can stand out."""
    if not _varying(table):
        raise InvalidInputError(
            "Nothing varies in this table: every row has the same features, so none is anomalous."
        )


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
        require_variation(table)
        sources = _varying(table)
        values = table.frame.select(sources).to_numpy()
        return cls(sources, values.mean(axis=0), values.std(axis=0))

    def transform(self, frame: pl.DataFrame) -> Matrix:
        scaled = (frame.select(self.sources).to_numpy() - self.means) / self.spreads
        return np.ascontiguousarray(scaled, np.float32)

    def fingerprints(self, frame: pl.DataFrame) -> Keys:
        """Return a key per row, equal where the rows' feature columns are equal."""
        return fingerprints(frame.select(self.sources))
