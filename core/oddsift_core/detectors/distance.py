"""The k-nearest-neighbour distance (Angiulli and Pizzuti, 2002), which suits clustered data."""

from typing import Self

import numpy as np
import polars as pl

from oddsift_core.detectors.base import Subject, squashed
from oddsift_core.numeric.jit import Floats, Matrix
from oddsift_core.numeric.neighbours import DIMENSIONS, Neighbours, landmark_count
from oddsift_core.numeric.projection import Projection
from oddsift_core.numeric.sampling import sample_rows
from oddsift_core.storable import storable


@storable
class Distance:
    condense: Projection
    neighbours: Neighbours

    @classmethod
    def fit(cls, subject: Subject, rng: np.random.Generator) -> Self:
        sample = sample_rows(subject.evidence, 20_000, rng)
        condense = Projection.keeping_distances(sample, DIMENSIONS, rng)
        landmarks = landmark_count(len(subject.features))
        return cls(condense, Neighbours.fit(condense(sample), landmarks, rng))

    def score(self, frame: pl.DataFrame, features: Matrix) -> Floats:
        usual = max(float(np.median(self.neighbours.own_distances)), 1e-3)
        return squashed(self.neighbours(self.condense(features))[:, 0], usual)
