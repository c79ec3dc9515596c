"""A few thousand small cells of similar rows, by which a large table is searched."""

import math
from typing import Self

import numpy as np

from oddsift_core.numeric.jit import Floats, Indices, Matrix
from oddsift_core.numeric.parallel import chunks, side_by_side
from oddsift_core.numeric.projection import Projection
from oddsift_core.numeric.sampling import sample_rows
from oddsift_core.regions.centres import Centres
from oddsift_core.storable import storable

_MOST_BRANCHES = 64
_DIMENSIONS = 32
_SAMPLE_ROWS = 100_000


@storable
class Cells:
    """Two rounds of nearest centre: to a branch, and then to one of that branch's cells."""

    condense: Projection
    branches: Centres
    leaves: list[Centres]  # Each branch's cells.

    @classmethod
    def fit(cls, features: Matrix, scores: Floats, rng: np.random.Generator) -> Self:
        rows = sample_rows(np.arange(len(features)), _SAMPLE_ROWS, rng)
        sample = np.arcsinh(features[rows])
        condense = Projection.keeping_distances(sample[:5000], _DIMENSIONS, rng)
        # Odd rows are likelier to become centres, so cells are finest among served rows.
        ranks = np.argsort(np.argsort(-scores[rows]))
        points = condense(sample)[np.argsort(0.7 * np.log1p(ranks) - rng.gumbel(size=len(rows)))]
        count = int(np.clip(math.sqrt(len(features) / 16), 2, _MOST_BRANCHES))
        branches = np.resize(points, (count, points.shape[1]))
        first = _on_all_axes(branches)
        home = first.assign(points)[:, 0]
        own = (np.vstack([points[home == n][:count], branches[n]]) for n in range(count))
        return cls(condense, first, [_on_all_axes(each[:count]) for each in own])

    def assign(self, features: Matrix) -> Indices:
        def assign(rows: slice) -> Indices:
            points = self.condense(np.arcsinh(features[rows]))
            homes = self.branches.assign(points)[:, 0]
            cells = homes.astype(np.int32) * len(self.leaves)
            for home in np.unique(homes):
                own = np.flatnonzero(homes == home)
                cells[own] += self.leaves[home].assign(points[own])[:, 0]
            return cells

        return np.concatenate(list(side_by_side(assign, chunks(len(features)))))


def _on_all_axes(centres: Matrix) -> Centres:
    return Centres.of([(np.arange(centres.shape[1]), centres)])
