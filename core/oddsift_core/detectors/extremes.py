"""Extreme values: a row is as odd as the least likely of its values."""

from typing import Self

import numpy as np
import polars as pl

from oddsift_core.detectors.base import Subject, squashed
from oddsift_core.numeric.jit import Doubles, Floats, Matrix
from oddsift_core.numeric.sampling import sample_rows
from oddsift_core.storable import storable
from oddsift_core.thresholds.choice import fit_tails

_KNOTS = np.sinh(np.linspace(-np.arcsinh(1e9), np.arcsinh(1e9), 1025))  # Dense near 0.


@storable
class Extremes:
    surprises: Doubles  # Per feature, minus the logarithm of the tail at each knot.

    @classmethod
    def fit(cls, subject: Subject, rng: np.random.Generator) -> Self:
        surprises = []
        for values in sample_rows(subject.evidence, 20_000, rng).T.astype(np.float64):
            tails = fit_tails(values)
            with np.errstate(all="ignore"):
                least = np.nan_to_num(np.minimum(tails.above(_KNOTS), tails.below(_KNOTS)))
            # Where a tail is flat or too small to compute, distance still gives an order.
            distance = np.log1p(np.abs(_KNOTS - np.median(values)))
            surprises.append(-np.log(least.clip(1e-20, 0.5)) + distance)
        return cls(np.array(surprises))

    def score(self, frame: pl.DataFrame, features: Matrix) -> Floats:
        each = [np.interp(features[:, n], _KNOTS, own) for n, own in enumerate(self.surprises)]
        return squashed(np.max(each, axis=0), 5)
