"""Readings on a circle, such as the wind's direction, where 359 lies beside 1."""

import math
from typing import Self

import numpy as np

from oddsift_core.numeric.jit import Doubles
from oddsift_core.storable import storable

_RANGES = ((0, 2 * math.pi), (-math.pi, math.pi), (0, 360), (-180, 180))
_LEAST_WRAPS = 3
_NEAR = 0.15  # Of a turn.


@storable
class Circle:
    start: float
    turn: float

    @classmethod
    def of(cls, ordered: Doubles) -> Self | None:
        """An angle fills its range, and jumps from one end to the other more often than halfway."""
        ordered = ordered[~np.isnan(ordered)]
        for start, end in _RANGES if len(ordered) else ():
            shares = (ordered - start) / (end - start)
            if -0.002 <= shares.min() < 0.03 and 0.97 < shares.max() <= 1.002:
                jumps = np.diff(shares)
                up, down = (jumps > 1 - _NEAR).sum(), (jumps < _NEAR - 1).sum()
                halfway = (np.abs(np.abs(jumps) - 0.5) < _NEAR).sum()
                if min(up, down) >= _LEAST_WRAPS and up + down > 2 * halfway:
                    return cls(start, end - start)
        return None

    def nearest(self, angles: Doubles, to: Doubles | float) -> Doubles:
        """Add or take away whole turns, to bring the angles within half a turn of others."""
        return np.asarray(angles - self.turn * np.round((angles - to) / self.turn))

    def mean(self, angles: Doubles) -> float:
        points = np.exp(2j * np.pi * angles / self.turn)
        return float(np.angle(points.mean()) * self.turn / (2 * np.pi))

    def as_written(self, angles: Doubles) -> Doubles:
        return (angles - self.start) % self.turn + self.start
