"""Finding the best rows."""

import numpy as np

from oddsift_core.jit import Doubles, Indices


def best_first(rows: Indices, scores: Doubles, limit: int) -> tuple[Indices, Doubles]:
    """Return the `limit` highest scores with their rows. Ties go to the earlier row."""
    if len(rows) > limit:
        least = scores.max() if limit == 1 else np.partition(scores, -limit)[-limit]
        kept = np.flatnonzero(scores >= least)
        rows, scores = rows[kept], scores[kept]
    order = np.lexsort((rows, -scores))[:limit]
    return rows[order], scores[order]
