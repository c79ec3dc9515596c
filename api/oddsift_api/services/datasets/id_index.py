"""Finding rows by the id column."""

import numpy as np
import polars as pl

from oddsift_core.numeric.jit import Indices


class IdIndex:
    """One segment's ids, searchable by hash. It is never stored, so any hash will do."""

    def __init__(self, ids: pl.Series) -> None:
        self.ids = ids
        hashes = ids.hash()
        order = hashes.arg_sort()
        self._order = order.to_numpy().astype(np.int32)
        self._hashes = hashes.gather(order).to_numpy()
        self.size = int(ids.estimated_size()) + 28 * len(ids)

    def positions(self, wanted: pl.Series) -> Indices:
        """Return each id's position, or -1."""
        slots = self._hashes.searchsorted(wanted.hash().to_numpy()).clip(max=len(self.ids) - 1)
        positions = self._order[slots]
        found = (self.ids.gather(positions) == wanted).to_numpy()
        return np.where(found, positions, np.int32(-1))
