"""Two rows' likeness is the share of partitions in which they lie in the same region.

It is the isolation kernel of Ting, Zhu and Zhou (2018). It adapts to density, so one threshold
serves sparse and dense parts of a table.
"""

import numpy as np

from oddsift_core.numeric.jit import Matrix, Regions, kernel


@kernel
def likeness(first: Regions, second: Regions) -> Matrix:
    """Return shape (first rows, second rows)."""
    partitions = first.shape[1]
    shares, each = np.empty((len(first), len(second)), np.float32), 1 / max(partitions, 1)
    for row in range(len(first)):
        own = first[row]
        for other in range(len(second)):
            theirs = second[other]
            same = np.uint8(0)  # A byte lets the loop use the widest vectors.
            for partition in range(partitions):
                same = np.uint8(same + np.uint8(own[partition] == theirs[partition]))
            shares[row, other] = same * each
    return shares
