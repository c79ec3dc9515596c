"""New rows that lie far outside the fitted ones.

A fitted model cannot tell them from its own extremes: trees and regions end at the data's edge.
So such a row is lifted above the rest, until a reviewer calls a row that far out normal.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from oddsift_core.numeric.jit import Doubles, Floats, Indices, Matrix
from oddsift_core.storable import storable


@storable
class Novelty:
    amounts: Floats  # 0 within reach of the fitted range, and about 1 at twice its half-width.
    edges: Indices  # Which end of which feature was passed furthest.

    @classmethod
    def of(cls, features: Matrix, lowest: Floats, highest: Floats) -> Self:
        margin = 1 + (highest - lowest) / 4
        beyond = np.hstack([lowest - margin - features, features - highest - margin])
        return cls(np.log1p(beyond.max(axis=1).clip(0)), beyond.argmax(axis=1).astype(np.int32))

    @classmethod
    def none(cls, rows: int = 0) -> Self:
        return cls(np.zeros(rows, np.float32), np.zeros(rows, np.int32))

    @classmethod
    def concatenate(cls, parts: Sequence["Novelty"]) -> Self:
        amounts, edges = zip(*((part.amounts, part.edges) for part in parts), strict=True)
        return cls(np.concatenate(amounts), np.concatenate(edges))

    def __getitem__(self, rows: Any) -> "Novelty":
        return Novelty(self.amounts[rows], self.edges[rows])


@dataclass(frozen=True)
class Lift:
    """What novelty adds to a score."""

    span: float  # Of the ordinary scores.
    tolerated: Floats  # Per edge, the greatest novelty that was called a false positive.

    @classmethod
    def of(cls, scores: Doubles, dismissed: Novelty, features: int) -> Self:
        tolerated = np.zeros(2 * features, np.float32)
        np.maximum.at(tolerated, dismissed.edges, dismissed.amounts)
        return cls(float(np.ptp(scores)) or 1.0, tolerated)

    def __call__(self, novelty: Novelty) -> Doubles:
        excess = (novelty.amounts - self.tolerated[novelty.edges]).clip(0)
        return 2 * self.span * excess.astype(np.float64)
