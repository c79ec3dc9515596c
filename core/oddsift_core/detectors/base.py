"""What every detector offers."""

from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np
import polars as pl

from oddsift_core.features import FeatureMap
from oddsift_core.numeric.jit import Floats, Matrix


@dataclass(frozen=True)
class Subject:
    """What a detector is fitted on."""

    frame: pl.DataFrame
    features: Matrix
    feature_map: FeatureMap
    score_column: str | None = None

    @property
    def evidence(self) -> Matrix:
        return self.features[:, : self.feature_map.evidence]


class Detector(Protocol):
    @classmethod
    def fit(cls, subject: Subject, rng: np.random.Generator) -> Self: ...

    def score(self, frame: pl.DataFrame, features: Matrix) -> Floats:
        """Return a score per row between 0 and 1, higher for an anomaly."""


def squashed(sizes: Any, middle: float) -> Floats:
    """Map sizes into (0, 1) with `middle` at a half, so slowly that huge ones still differ."""
    logs = np.log1p(np.asarray(sizes, np.float64) / middle * (np.e - 1)) + 1e-6
    return np.asarray(logs / (1 + logs), np.float32)
