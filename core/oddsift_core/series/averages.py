"""Trailing averages, which show a mild change that lasts."""

from typing import Self

import numpy as np

from oddsift_core.numeric.jit import Doubles, Indices, kernel
from oddsift_core.numeric.robust import in_most_parts, robust_spread
from oddsift_core.series.readings import Ordered
from oddsift_core.storable import storable

_WINDOWS = (9, 65)
_LEAST_WINDOWS = 10  # That a series must span, for the spread of their averages to be known.
_LEAST_SPREAD = 0.22  # A change of under a sigma is drift, however long it lasts.
_PART_READINGS = 400
_SPIKE = 5.0  # One reading adds no more than this to an average.
_LEEWAY = 1.7  # An average may be at most so many times that of its newest quarter.


@kernel
def trailing_means(values: Doubles, starts: Indices, length: int) -> Doubles:
    """Each is summed afresh, so that it is the same however the rows were split."""
    means = np.empty(len(values))
    for place in range(len(values)):
        total = 0.0
        for value in values[max(starts[place], place - length + 1) : place + 1]:
            total += value
        means[place] = total / min(length, place - starts[place] + 1)
    return means


def _lasting(sigmas: Doubles, starts: Indices, length: int) -> Doubles:
    """A change must show in the newest readings too, so that it is over soon after it ends."""
    means = trailing_means(sigmas.clip(-_SPIKE, _SPIKE), starts, length)
    if length < 4:
        return means
    newest = _lasting(sigmas, starts, length // 4)
    return np.asarray(np.sign(means) * np.clip(_LEEWAY * np.sign(means) * newest, 0, np.abs(means)))


@storable
class Averages:
    """A short and a long average of the misses, each in sigmas of its own."""

    spreads: Doubles  # Infinite where the series is too short for the window.

    @classmethod
    def fit(cls, misses: Doubles, rows: Ordered) -> Self:
        windows, clipped = np.array(_WINDOWS), misses.clip(-_SPIKE, _SPIKE)
        # A series that wanders has few independent averages, whose median may be small by chance.
        means = (trailing_means(clipped, rows.starts, window) for window in _WINDOWS)
        measured = [in_most_parts(robust_spread, each, _PART_READINGS) for each in means]
        spreads = np.maximum(measured, windows**-0.5).clip(_LEAST_SPREAD)
        return cls(np.where(rows.pace.length >= _LEAST_WINDOWS * windows, spreads, np.inf))

    def __call__(self, misses: Doubles, rows: Ordered) -> list[Doubles]:
        return [
            _lasting(misses, rows.starts, window) / spread * ((rows.ages + 1) / window).clip(max=1)
            for window, spread in zip(_WINDOWS, self.spreads, strict=True)
        ]
