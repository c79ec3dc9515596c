"""Unsupervised scores, one family a file."""

from typing import Protocol, Self

import numpy as np
import polars as pl

from oddsift_core.detectors.isolation_forest import IsolationForest
from oddsift_core.jit import Floats, Matrix
from oddsift_core.tables import Table


class Detector(Protocol):
    @classmethod
    def fit(cls, table: Table, features: Matrix, rng: np.random.Generator) -> Self: ...

    def score(self, frame: pl.DataFrame, features: Matrix) -> Floats:
        """Return a positive score per row, higher for an anomaly."""


DETECTORS: dict[str, type[Detector]] = {"isolation-forest": IsolationForest}
DEFAULT_DETECTOR = "isolation-forest"
