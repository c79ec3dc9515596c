"""Rows to try when the oddest ones have all been false positives.

The anomalies may then be a small cluster that no detector finds odd. Each probe stands for a
patch of the table that is far from all probes before it: greedy facility location, with each row
serving only its nearest few percent. The first is the table's centre.
"""

import numpy as np

from oddsift_core.numeric.jit import Indices, Matrix

SAMPLE_ROWS = 1_500
_PROBES = 48
_PATCH_SHARE = 0.02


def probes_among(points: Matrix) -> Indices:
    """Return positions in `points`, which has shape (sampled rows, dimensions)."""
    wide = points.astype(np.float64)
    lengths = np.square(wide).sum(axis=1)
    squares = (lengths[:, None] + lengths - 2 * wide @ wide.T).clip(0).astype(np.float32)
    size = min(max(5, int(_PATCH_SHARE * len(points))), len(points) - 1)
    patches = np.argpartition(squares, size, axis=1)[:, :size]
    within = np.take_along_axis(squares, patches, axis=1)
    chosen = [int(squares.mean(axis=1).argmin())]
    to_probes = squares[chosen[0]]
    while len(chosen) < min(_PROBES, len(points)):
        before = to_probes[patches]
        # A row gains by each neighbour that it would serve, more so if that one is far from all.
        gains = np.sqrt(before) * ((before > within) & (within > 1e-6))
        gain = np.median(gains, axis=1) + gains.mean(axis=1) / 100
        gain[chosen] = -1
        chosen.append(int(gain.argmax()))
        to_probes = np.minimum(to_probes, squares[chosen[-1]])
    return np.array(chosen, np.int32)
