"""Medians by key, the robust fits' one workhorse."""

import numpy as np

from oddsift_core.numeric.jit import Doubles, Indices, kernel


@kernel
def medians(keys: Indices, values: Doubles, count: int) -> Doubles:
    """Return the median of each key's values, or NaN where it has none."""
    ends = np.zeros(count + 1, np.int64)
    for row in range(len(keys)):
        ends[keys[row] + 1] += not np.isnan(values[row])
    starts = np.cumsum(ends)
    ends, grouped = starts.copy(), np.empty(starts[-1])
    for row in range(len(keys)):
        if not np.isnan(values[row]):
            grouped[ends[keys[row]]] = values[row]
            ends[keys[row]] += 1
    result = np.full(count, np.nan)
    for key in range(count):
        if ends[key] > starts[key]:
            result[key] = np.median(grouped[starts[key] : ends[key]])
    return result
