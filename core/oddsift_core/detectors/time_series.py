"""Time series: how new a reading's state is, how long an absence, and how far from expected."""

from typing import Self

import numpy as np
import polars as pl

from oddsift_core.detectors.base import Subject, squashed
from oddsift_core.numeric.jit import Doubles, Floats, Indices, Matrix
from oddsift_core.series.signal import LEVELS
from oddsift_core.storable import storable

_WEIGHTS = {
    "reading": 0.2,
    "short average": 0.8,
    "long average": 0.8,
    "new state": 1.0,
    "silence": 0.6,
    "stuck": 0.6,
}


@storable
class TimeSeries:
    positions: Indices
    means: Doubles
    spreads: Doubles
    weights: Doubles

    @classmethod
    def fit(cls, subject: Subject, rng: np.random.Generator) -> Self:
        feature_map = subject.feature_map
        positions = feature_map.following
        spreads = feature_map.spreads[positions]
        names = [feature_map.features[each].name for each in positions]
        weights = np.array([_WEIGHTS[name] for name in names])
        # Distance from the expected level counts for less in a series that often strays.
        weights /= np.where(np.isin(names, LEVELS), spreads.clip(1), 1)
        return cls(positions, feature_map.means[positions], spreads, weights)

    def score(self, frame: pl.DataFrame, features: Matrix) -> Floats:
        sigmas = features[:, self.positions] * self.spreads + self.means
        return squashed(np.sqrt(np.square(sigmas * self.weights).sum(axis=1)), 3)
