"""Time series: how far a reading, and those around it, are from the trend and the pattern."""

from typing import Self

import numpy as np
import polars as pl

from oddsift_core.detectors.base import Subject, squashed
from oddsift_core.numeric.jit import Doubles, Floats, Indices, Matrix
from oddsift_core.storable import storable


@storable
class TimeSeries:
    positions: Indices
    means: Doubles
    spreads: Doubles

    @classmethod
    def fit(cls, subject: Subject, rng: np.random.Generator) -> Self:
        feature_map = subject.feature_map
        assert feature_map.in_time  # The settings have checked that the table has a time.
        positions = feature_map.positions_of(feature_map.in_time)
        return cls(positions, feature_map.means[positions], feature_map.spreads[positions])

    def score(self, frame: pl.DataFrame, features: Matrix) -> Floats:
        return squashed(np.sqrt(np.square(self.sigmas(features)).sum(axis=1)), 3)

    def sigmas(self, features: Matrix) -> Doubles:
        """Undo the z-scoring, which the incidents themselves inflate."""
        return features[:, self.positions] * self.spreads + self.means
