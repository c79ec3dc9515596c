"""The detector's own order, whatever the labels say."""

from collections.abc import Mapping
from typing import Self

import numpy as np

from oddsift_core.numeric.jit import Floats, Int8s, Matrix, offsets_of
from oddsift_core.storable import storable
from oddsift_core.strategies.base import Strategy, Training, Weights
from oddsift_core.strategies.scoring import Encoded, Scorer


@storable
class Unsupervised(Strategy):
    @classmethod
    def fit(cls, data: Training, options: Mapping[str, float], rng: np.random.Generator) -> Self:
        return cls()

    def encode(self, features: Matrix, scores: Floats) -> Encoded:
        return Encoded.of(np.empty((len(scores), 0), np.uint8), scores)

    def start(self) -> Weights:
        return {}

    def learn(self, weights: Weights, rows: Encoded, answers: Int8s) -> Weights:
        return weights

    def scorer(self, weights: Weights) -> Scorer:
        return Scorer(
            offsets=offsets_of([]),
            region_weights=np.empty(0, np.float32),
            signal_weights=np.ones(1, np.float32),
        )
