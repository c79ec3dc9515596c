"""What no smooth family shows: a hard edge, and a heap of zeros."""

import math
from dataclasses import dataclass

import numpy as np

from oddsift_core.numeric.jit import Doubles
from oddsift_core.thresholds.families import Tails

_STRAY_SHARE = 0.02  # So many values may lie beyond an edge.
_LEAST_TIES = 5
_STRETCH = 0.1  # The share of the values, at an edge and next to it, whose widths are compared.
_LEAST_STRETCH = 20
_ABRUPT = 1.3
_WHOLES, _CLOSE = (1.0, 100.0), 0.97


@dataclass(frozen=True)
class WithZeros:
    """Amounts that are often 0, as rain is. The others have a shape of their own."""

    others: Tails
    share: float  # Of the others.

    @property
    def name(self) -> str:
        return self.others.name

    def above(self, values: Doubles) -> Doubles:
        return np.where(values > 0, self.share * self.others.above(values.clip(1e-300)), 1.0)

    def below(self, values: Doubles) -> Doubles:
        return np.where(values < 0, 0.0, 1.0)

    def limits(self, tail: float) -> tuple[float, float]:
        return 0.0, self.others.limits(min(tail / self.share, 0.5))[1]


@dataclass(frozen=True)
class Edge:
    """Where the values stop at their full density, as hours do at 23."""

    at: float
    spacing: float  # Between the values there. It is 0 if they are ties.
    rows: int

    @classmethod
    def above(cls, ascending: Doubles) -> "Edge | None":
        return _tied_edge(ascending) or _dense_edge(ascending)

    def beyond(self, values: Doubles) -> Doubles:
        with np.errstate(all="ignore"):
            return np.where(
                values > self.at, np.exp((self.at - values) / self.spacing) / self.rows, 1
            )

    def limit(self, tail: float) -> float:
        return self.at + self.spacing * max(-math.log(tail * self.rows), 0)


@dataclass(frozen=True)
class Bounded:
    free: Tails
    high: Edge | None
    low: Edge | None  # Of the negated values.

    @classmethod
    def around(cls, free: Tails, ascending: Doubles) -> Tails:
        return cls(free, Edge.above(ascending), Edge.above(-ascending[::-1]))

    @property
    def name(self) -> str:
        return self.free.name

    def above(self, values: Doubles) -> Doubles:
        return self.high.beyond(values) if self.high else self.free.above(values)

    def below(self, values: Doubles) -> Doubles:
        return self.low.beyond(-values) if self.low else self.free.below(values)

    def limits(self, tail: float) -> tuple[float, float]:
        low, high = self.free.limits(tail)
        return -self.low.limit(tail) if self.low else low, self.high.limit(
            tail
        ) if self.high else high


def cap_of(values: Doubles) -> float:
    """Return the value at which these stop, or infinity."""
    edge = _tied_edge(np.sort(values))
    return min(whole_of(values), edge.at if edge else math.inf)


def whole_of(values: Doubles) -> float:
    """Return 1 or 100 for shares, and else infinity.

    They come close to their whole, and any beyond it are strays beside those at it.
    """
    for whole in _WHOLES if (values >= 0).all() else ():
        is_close = ((values > _CLOSE * whole) & (values <= whole)).any()
        if is_close and (values > whole).sum() * _LEAST_TIES <= (values == whole).sum():
            return whole
    return math.inf


def _tied_edge(ascending: Doubles) -> Edge | None:
    """The value before it and its own count foretell a next one, which fails to come."""
    distinct, counts = np.unique(ascending, return_counts=True)
    beyond = len(ascending) - counts.cumsum()
    if len(distinct) == 2 and counts[1] >= _LEAST_TIES:  # A flag.
        return Edge(float(distinct[1]), 0.0, len(ascending))
    # A tail thins out ever faster, while the second value of all has only the first to go by.
    powers = np.where(np.arange(len(counts)) == 1, 1, 3)
    foretold = counts * np.minimum(counts / np.roll(counts, 1), 1) ** powers / 2
    is_edge = (beyond <= _STRAY_SHARE * len(ascending)) & (
        foretold >= _LEAST_TIES * (1 + 5 * beyond)
    )
    places = np.flatnonzero(is_edge[1:]) + 1
    # Rounded amounts tie at many values, with others between them. An edge ends a run of ties.
    places = places[(beyond[places] == 0) | (counts[places - 1] >= _LEAST_TIES)]
    return Edge(float(distinct[places[-1]]), 0.0, len(ascending)) if len(places) else None


def _dense_edge(ascending: Doubles) -> Edge | None:
    """The last stretch of values is about as narrow as the one before it."""
    rows, stretch = len(ascending), max(int(_STRETCH * len(ascending)), _LEAST_STRETCH)
    if rows < 2 * stretch + 2:
        return None
    ends = rows - 1 - np.arange(int(_STRAY_SHARE * rows) + 1)
    last = ascending[ends] - ascending[ends - stretch]
    before = ascending[ends - stretch] - ascending[ends - 2 * stretch]
    gaps = np.append(np.inf, -np.diff(ascending[ends]))
    is_edge = (last > 0) & (last <= _ABRUPT * before) & (gaps > last)
    if not is_edge.any():
        return None
    found = is_edge.argmax()
    return Edge(float(ascending[ends[found]]), float(2 * last[found] / stretch), rows)
