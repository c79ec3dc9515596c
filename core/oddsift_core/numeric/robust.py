"""Statistics that outliers do not move."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oddsift_core.numeric.jit import Doubles, Indices, kernel

MAD_TO_SIGMA = 1.4826  # The median absolute deviation of a normal distribution is 1 / this.
_PARTS, _MOST_PARTS = 7, 0.8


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


def robust_spread(deviations: Doubles) -> float:
    """A standard deviation that outliers do not move, and that is 0 only if all are."""
    sizes = np.abs(deviations[~np.isnan(deviations)])
    if not sizes.any():
        return 0.0
    return float(MAD_TO_SIGMA * np.median(sizes) or sizes.mean() * MAD_TO_SIGMA)


def softened(values: Any, knee: float) -> Any:
    """Leave values up to the knee as they are, and let larger ones grow only as a logarithm."""
    sizes = np.abs(values)
    if not (sizes > knee).any():
        return values
    beyond = np.log(np.clip(sizes, knee, 1e300) / knee)
    return np.where(sizes > knee, np.sign(values) * knee * (1 + beyond), values)


def unsoftened(values: Any, knee: float) -> Any:
    """Undo `softened`, up to what a 32-bit float can hold."""
    beyond = np.exp((np.abs(values) / knee - 1).clip(max=80))
    return np.where(np.abs(values) > knee, np.sign(values) * knee * beyond, values)


def median(values: NDArray[Any]) -> Any:
    """Along the last axis. Where values repeat, a sort is far faster than `np.median`."""
    count = values.shape[-1]
    return np.sort(values)[..., [(count - 1) // 2, count // 2]].mean(axis=-1)


def in_most_parts(measure: Callable[[Doubles], float], values: Doubles, part_length: int) -> float:
    """Return a measure's height in the livelier parts of a run, but not in the liveliest alone."""
    parts = np.array_split(values, np.clip(len(values) // part_length, 1, _PARTS))
    return float(np.quantile(list(map(measure, parts)), _MOST_PARTS))
