"""Distance to the nearest of some sampled rows, which keeps the cost linear in the rows.

It gives the k-nearest-neighbour distance (Angiulli and Pizzuti, 2002), and a ratio like the local
outlier factor (Breunig et al., 2000).
"""

from typing import Self

import numpy as np

from oddsift_core.numeric.jit import Floats, Matrix, kernel
from oddsift_core.numeric.sampling import sample_rows
from oddsift_core.storable import storable

DIMENSIONS = 48  # Wider rows are projected down first.
_NEIGHBOURS = 5


def landmark_count(rows: int) -> int:
    """More landmarks see finer detail, and a small table can afford them."""
    return int(np.clip(4e8 // rows, 512, 2048))


@storable
class Neighbours:
    landmarks: Matrix  # Shape (dimensions, landmarks), so that the loops run along memory.
    own_distances: Floats  # Shape (landmarks,). Each one's mean distance to its neighbours.

    @classmethod
    def fit(cls, points: Matrix, count: int, rng: np.random.Generator) -> Self:
        """Landmarks are distinct, so that many copies of one row do not take all the places."""
        distinct = sample_rows(np.unique(sample_rows(points, 8 * count, rng), axis=0), count, rng)
        landmarks = np.ascontiguousarray(distinct.T)
        own = _distances(distinct, landmarks, np.ones(len(distinct), np.float32))[:, 0]
        return cls(landmarks, np.ascontiguousarray(own))

    def __call__(self, points: Matrix) -> Matrix:
        """Return shape (points, 2): the mean neighbour distance, and its ratio to theirs."""
        return _distances(points, self.landmarks, self.own_distances)


@kernel
def _distances(points: Matrix, landmarks: Matrix, own_distances: Floats) -> Matrix:
    width, count = landmarks.shape
    result = np.empty((len(points), 2), np.float32)
    squares = np.empty(count, np.float32)
    least, nearest = np.empty(_NEIGHBOURS, np.float32), np.zeros(_NEIGHBOURS, np.int32)
    for row in range(len(points)):
        squares[:] = 0
        for axis in range(0, width - 3, 4):  # Four at a time, for fewer trips through memory.
            w, x, y, z = points[row, axis : axis + 4]
            for n in range(count):
                a, b = landmarks[axis, n] - w, landmarks[axis + 1, n] - x
                c, d = landmarks[axis + 2, n] - y, landmarks[axis + 3, n] - z
                squares[n] += (a * a + b * b) + (c * c + d * d)
        for axis in range(width - width % 4, width):
            w = points[row, axis]
            for n in range(count):
                squares[n] += (landmarks[axis, n] - w) ** 2
        least[:] = np.inf
        bound = least[-1]
        for n in range(count):
            if squares[n] < bound and squares[n] > 0:  # A landmark at distance 0 is the row itself.
                slot = _NEIGHBOURS - 1
                while slot and least[slot - 1] > squares[n]:
                    least[slot], nearest[slot] = least[slot - 1], nearest[slot - 1]
                    slot -= 1
                least[slot], nearest[slot] = squares[n], n
                bound = least[-1]
        distance = theirs = 1e-12
        found = 0
        while found < _NEIGHBOURS and least[found] < np.inf:
            distance += np.sqrt(least[found])
            theirs += own_distances[nearest[found]]
            found += 1
        result[row, 0], result[row, 1] = distance / max(found, 1), distance / theirs
    return result
