"""A few thousand small cells of similar rows, by which a large table is searched."""

import math
from typing import Self

import numpy as np

from oddsift_core.numeric.jit import Floats, Indices, Matrix, kernel
from oddsift_core.numeric.parallel import chunks, side_by_side
from oddsift_core.numeric.projection import Projection
from oddsift_core.numeric.sampling import sample_rows
from oddsift_core.storable import storable

_MOST_BRANCHES = 64
_DIMENSIONS = 32
_SAMPLE_ROWS = 100_000


@storable
class Cells:
    """Two rounds of nearest centre: to a branch, and then to one of that branch's cells."""

    condense: Projection
    centres: Matrix  # The branches' and then each branch's cells', as dimensions by centres.

    @classmethod
    def fit(cls, features: Matrix, scores: Floats, rng: np.random.Generator) -> Self:
        rows = sample_rows(np.arange(len(features)), _SAMPLE_ROWS, rng)
        sample = np.arcsinh(features[rows])
        condense = Projection.keeping_distances(sample[:5000], _DIMENSIONS, rng)
        # Odd rows are likelier to become centres, so cells are finest where reviews happen.
        ranks = np.argsort(np.argsort(-scores[rows]))
        points = condense(sample)[np.argsort(0.7 * np.log1p(ranks) - rng.gumbel(size=len(rows)))]
        count = int(np.clip(math.sqrt(len(features) / 16), 2, _MOST_BRANCHES))
        branches = np.resize(points, (count, points.shape[1]))
        home = _cells(points, np.ascontiguousarray(np.tile(branches.T, (count + 1, 1)))) // count
        own = (np.vstack([points[home == n][:count], branches[n]]) for n in range(count))
        centres = [branches, *(np.resize(each, branches.shape) for each in own)]
        return cls(condense, np.ascontiguousarray(np.vstack([each.T for each in centres])))

    def assign(self, features: Matrix) -> Indices:
        def assign(rows: slice) -> Indices:
            return _cells(self.condense(np.arcsinh(features[rows])), self.centres)

        return np.concatenate(list(side_by_side(assign, chunks(len(features)))))


@kernel
def _cells(points: Matrix, centres: Matrix) -> Indices:
    width, count = points.shape[1], centres.shape[1]
    cells, squares = np.zeros(len(points), np.int32), np.empty(count, np.float32)
    for row in range(len(points)):
        first = 0
        for _ in range(2):
            squares[:] = 0
            for axis in range(width):
                value, along = points[row, axis], centres[first + axis]
                for centre in range(count):
                    squares[centre] += (along[centre] - value) * (along[centre] - value)
            nearest = 0
            for centre in range(count):
                nearest = centre if squares[centre] < squares[nearest] else nearest
            cells[row], first = cells[row] * count + nearest, (nearest + 1) * width
    return cells
