"""OMD-Clustering, as Algorithms 2 and 3 of its paper give it."""

from collections.abc import Mapping
from typing import ClassVar, Self

import numpy as np

from oddsift_core.numeric.jit import Floats, Indices, Int8s, Matrix, offsets_of
from oddsift_core.regions.centres import Centres
from oddsift_core.regions.kmeans import random_clusterings
from oddsift_core.storable import storable
from oddsift_core.strategies.base import Option, Strategy, Training, Weights
from oddsift_core.strategies.scoring import Encoded, Scorer


@storable
class OmdClustering(Strategy):
    OPTIONS: ClassVar[Mapping[str, Option]] = {
        "clusterings": Option(30, 1, 200, "C, the number of k-means clusterings."),
        "min_clusters": Option(10, 1, 256, "The least k of a clustering."),
        "max_clusters": Option(50, 1, 256, "The greatest k of a clustering."),
        "learning_rate": Option(1.0, 0.0, 1000.0, "η, the size of a label's step."),
    }

    centres: Centres
    offsets: Indices
    learning_rate: float

    @classmethod
    def fit(cls, data: Training, options: Mapping[str, float], rng: np.random.Generator) -> Self:
        centres = random_clusterings(
            data.features,
            count=int(options["clusterings"]),
            min_clusters=int(options["min_clusters"]),
            max_clusters=int(options["max_clusters"]),
            rng=rng,
        )
        return cls(centres, offsets_of(centres.sizes), options["learning_rate"])

    def encode(self, features: Matrix, scores: Floats) -> Encoded:
        return Encoded.of(self.centres.assign(features), scores)

    def start(self) -> Weights:
        return {"theta": np.ones(self.offsets[-1])}

    def learn(self, weights: Weights, rows: Encoded, answers: Int8s) -> Weights:
        """θ ← θ + η·y·z: a step down the gradient of the loss -y·(z·w). θ is never clipped."""
        theta = weights["theta"].copy()
        steps = self.learning_rate * answers * rows.signals[:, 0].astype(np.float64)
        np.add.at(theta, rows.regions + self.offsets[:-1], steps[:, None])
        return {"theta": theta}

    def scorer(self, weights: Weights) -> Scorer:
        """Z·w / m, where w is θ projected onto the non-negative weights."""
        projected = np.maximum(weights["theta"], 0) / len(weights["theta"])
        return Scorer(
            offsets=self.offsets, region_weights=projected.astype(np.float32), scaled=True
        )
