"""A score that the user already has, such as an alerting system's. Higher is more anomalous."""

from typing import Self

import numpy as np
import polars as pl

from oddsift_core.detectors.base import Subject
from oddsift_core.errors import InvalidInputError
from oddsift_core.numeric.jit import Floats, Matrix
from oddsift_core.numeric.robust import robust_spread
from oddsift_core.storable import storable
from oddsift_core.tables.table import require_columns


@storable
class OwnScore:
    column: str
    middle: float
    spread: float

    @classmethod
    def fit(cls, subject: Subject, rng: np.random.Generator) -> Self:
        values = subject.frame[str(subject.score_column)]
        halves = values.drop_nulls().to_numpy() / 2
        if values.min() == values.max():
            raise InvalidInputError(f"The score column {values.name!r} never varies.")
        middle = float(np.median(halves))
        return cls(values.name, middle, robust_spread(halves - middle))

    def score(self, frame: pl.DataFrame, features: Matrix) -> Floats:
        """The order is kept. A row without a score comes last."""
        require_columns([self.column], frame.columns)
        with np.errstate(over="ignore"):
            sigmas = (frame[self.column].to_numpy() / 2 - self.middle) / self.spread
        steps = np.arcsinh(np.nan_to_num(sigmas, nan=-1e300))
        return np.asarray(0.5 + 0.5 * steps / (2 + np.abs(steps)), np.float32)
