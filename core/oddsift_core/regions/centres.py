"""Partitions by nearest centre, each on its own subset of the features."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from oddsift_core.numeric.jit import Floats, Indices, Matrix, Regions, kernel, offsets_of
from oddsift_core.storable import storable

_BLOCK = 256  # Rows at a time: their columns stay in the CPU's cache and the loops vectorise.


@storable
class Centres:
    sizes: Indices
    columns: Indices  # Every partition's feature numbers, end to end.
    column_offsets: Indices
    coordinates: Floats  # Every centre's coordinates, end to end.

    @classmethod
    def of(cls, partitions: Sequence[tuple[NDArray[Any], NDArray[Any]]]) -> Self:
        """Gather pairs of feature numbers and the centres in those features."""
        return cls(
            np.array([len(centres) for _, centres in partitions], np.int32),
            np.concatenate([columns for columns, _ in partitions]).astype(np.int32),
            offsets_of([len(columns) for columns, _ in partitions]),
            np.concatenate([centres.ravel() for _, centres in partitions]).astype(np.float32),
        )

    def assign(self, features: Matrix) -> Regions:
        return _nearest(features, self.sizes, self.columns, self.column_offsets, self.coordinates)


@kernel
def _nearest(
    features: Matrix, sizes: Indices, columns: Indices, column_offsets: Indices, coordinates: Floats
) -> Regions:
    regions = np.empty((len(features), len(sizes)), np.uint8)
    distance = np.empty(_BLOCK, np.float32)
    least = np.empty(_BLOCK, np.float32)
    nearest = np.empty(_BLOCK, np.int32)
    for start in range(0, len(features), _BLOCK):
        block = np.ascontiguousarray(features[start : start + _BLOCK].T)
        rows = block.shape[1]
        cursor = 0
        for partition in range(len(sizes)):
            least[:rows] = np.inf
            nearest[:rows] = 0
            for centre in range(sizes[partition]):
                distance[:rows] = 0
                for slot in range(column_offsets[partition], column_offsets[partition + 1]):
                    column, coordinate = columns[slot], coordinates[cursor]
                    cursor += 1
                    for row in range(rows):
                        gap = block[column, row] - coordinate
                        distance[row] += gap * gap
                for row in range(rows):
                    nearest[row] = centre if distance[row] < least[row] else nearest[row]
                    least[row] = min(distance[row], least[row])
            for row in range(rows):
                regions[start + row, partition] = nearest[row]
    return regions
