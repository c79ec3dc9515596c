"""Unsupervised scores, one family a file."""

from typing import Protocol, Self

import numpy as np
import polars as pl

from oddsift_core.detectors.isolation_forest import IsolationForest
from oddsift_core.features import FeatureMap
from oddsift_core.jit import Floats, Matrix


class Detector(Protocol):
    @classmethod
    def fit(cls, features: Matrix, feature_map: FeatureMap, rng: np.random.Generator) -> Self: ...

    def score(self, frame: pl.DataFrame, features: Matrix) -> Floats:
        """Return a positive score per row, higher for an anomaly."""


DETECTORS: dict[str, type[Detector]] = {"isolation-forest": IsolationForest}
DEFAULT_DETECTOR = "isolation-forest"
