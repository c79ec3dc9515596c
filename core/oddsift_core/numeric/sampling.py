"""Seeded samples of rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def sample_rows(rows: NDArray[Any], size: int, rng: np.random.Generator) -> NDArray[Any]:
    """Return up to `size` different rows."""
    return rows[rng.choice(len(rows), min(size, len(rows)), replace=False)]


def next_seed(rng: np.random.Generator) -> int:
    """Draw a seed for scikit-learn, which takes no Generator."""
    return int(rng.integers(2**31))
