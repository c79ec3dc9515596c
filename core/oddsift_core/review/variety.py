"""The `varied` order: first the row most likely to be an anomaly of a kind not yet confirmed."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr

from oddsift_core.numeric.jit import Doubles, Indices, Regions
from oddsift_core.strategies.scoring import Encoded, Scorer

_PROBIT_SPREAD = 1.4
_PROBIT_SHIFT = -1.7
_SURELY_KNOWN = 0.6  # The share of a row's regions that hold a confirmed row.


class ConfirmedRegions:
    """The regions that hold a confirmed row. Marking them keeps a label's cost flat."""

    def __init__(self, offsets: Indices) -> None:
        self._offsets = offsets
        self._shares = np.zeros(offsets[-1], np.float32)

    def add(self, regions: Regions) -> None:
        self._shares[regions + self._offsets[:-1]] = 1 / max(regions.shape[1], 1)

    @property
    def scorer(self) -> Scorer:
        """Gives the share of a row's regions that hold a confirmed row."""
        return Scorer(offsets=self._offsets, region_weights=self._shares)


@dataclass(frozen=True)
class Variety:
    """Scores rows by log P(an anomaly) + log P(not like one that is confirmed)."""

    probits: Callable[[Encoded, Indices | None], Doubles]
    confirmed: Scorer

    def scores(self, encoded: Encoded, rows: Indices | None = None) -> Doubles:
        anomalous = log_ndtr((self.probits(encoded, rows) + _PROBIT_SHIFT) / _PROBIT_SPREAD)
        newness = 1 - self.confirmed.scores(encoded, rows) / _SURELY_KNOWN
        return np.asarray(anomalous + np.log(newness.clip(0) + 1e-3))
