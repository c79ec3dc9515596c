"""One column's values over time."""

from dataclasses import dataclass, replace
from typing import Self

from oddsift_core.numeric.jit import Doubles, Indices


@dataclass(frozen=True)
class Readings:
    groups: Indices
    seconds: Doubles  # On the wall clock, where people keep their habits.
    values: Doubles
    group_count: int
    step: float  # The usual one, in seconds.

    def less(self, explained: Doubles) -> Self:
        return replace(self, values=self.values - explained)
