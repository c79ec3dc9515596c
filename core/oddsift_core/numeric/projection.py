"""Linear maps to a few dimensions, so that the cost of a row stops growing with its width."""

from typing import Any, Self

import numpy as np

from oddsift_core.numeric.jit import Floats, Matrix, kernel
from oddsift_core.storable import storable


@storable
class Projection:
    centre: Floats
    axes: Matrix  # Features by dimensions. Without rows, the features pass as they are.

    @classmethod
    def keeping_distances(cls, sample: Matrix, dimensions: int, rng: np.random.Generator) -> Self:
        """Keep the sample's main axes exactly, and the rest as a random projection."""
        width = sample.shape[1]
        if width <= dimensions:
            return cls(np.zeros(width, np.float32), np.empty((0, width), np.float32))
        _, axes = _main_axes(sample)
        kept, rest = axes[:, : dimensions * 2 // 3], axes[:, dimensions * 2 // 3 :]
        mixing = np.linalg.qr(rng.normal(size=(rest.shape[1], dimensions - kept.shape[1])))[0]
        mixed = rest @ mixing * np.sqrt(rest.shape[1] / mixing.shape[1])
        return cls(np.zeros(width, np.float32), _matrix(np.hstack([kept, mixed])))

    @classmethod
    def whitening(cls, sample: Matrix, dimensions: int) -> Self:
        """Give the main axes equal spread, so that a broken correlation shows as a distance."""
        centre = sample.mean(axis=0, dtype=np.float64)
        variances, axes = _main_axes(sample - centre)
        kept = max(1, min(dimensions, int((variances > 1e-6).sum())))
        scaled = axes[:, :kept] / np.sqrt(variances[:kept].clip(0) + 1e-3)
        return cls(centre.astype(np.float32), _matrix(scaled))

    def __call__(self, features: Matrix) -> Matrix:
        """Use the first features, as many as it was fitted on."""
        if not len(self.axes):
            return _matrix(features[:, : len(self.centre)])
        return _project(features, self.centre, self.axes)


def _main_axes(sample: Any) -> tuple[Any, Any]:
    wide = sample.astype(np.float64)
    variances, axes = np.linalg.eigh(wide.T @ wide / len(wide))
    return variances[::-1], axes[:, ::-1]


def _matrix(values: Any) -> Matrix:
    return np.ascontiguousarray(values, np.float32)


@kernel
def _project(features: Matrix, centre: Floats, axes: Matrix) -> Matrix:
    """BLAS would round a row differently in batches of different sizes."""
    projected = np.zeros((len(features), axes.shape[1]), np.float32)
    for row in range(len(features)):
        for column in range(len(axes)):
            value = features[row, column] - centre[column]
            for axis in range(axes.shape[1]):
                projected[row, axis] += value * axes[column, axis]
    return projected
