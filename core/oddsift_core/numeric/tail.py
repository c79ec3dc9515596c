"""How surprising a high score is, also beyond the highest that has been seen.

A surprise is minus the logarithm of the share of scores that are as high. In the tail, the score is
taken to grow as a power of the surprise: a Weibull-type tail (Gardes and Girard, 2008).
"""

from typing import Any, Self

import numpy as np

from oddsift_core.numeric.jit import Doubles, kernel
from oddsift_core.storable import storable

_KNOTS = 48
_TAIL_SHARE, _FITTED_TAIL = 0.01, 120
_LEAST_TAIL = 10
_COUNTED = 20  # Up to the score that so many reach, the sample speaks for itself.
_POWERS = np.linspace(0.1, 1.3, 13)
_USUAL_POWER, _PREFERENCE = 0.62, 6.0  # A few scores say little of the power.
_REACH = 6.0
_MOST_OUTLIERS = 0.04
_LEAST_TIES, _TIED_SHARE = 20, 0.005
_STRETCH, _SPARSE = 4, 5.0
_CLEAR_GAP = 12.0  # Times the spacing that the tail below it suggests.
_LEAST_GAP, _LEAST_STEP = 0.12, 0.4  # Of the way from the median. Counts rise by steps.


@storable
class Tail:
    scores: Doubles  # Rising,
    surprises: Doubles  # each with its own.
    power: float
    scale: float
    reach: float  # So far beyond the sample, the fit is only half trusted.

    @classmethod
    def fit(cls, scores: Doubles) -> Self:
        falling, count = np.sort(scores)[::-1], len(scores)
        ranks = np.unique(np.geomspace(min(_COUNTED, count // 4 + 1), count, _KNOTS).astype(int))
        knots = np.unique(falling[ranks - 1])
        surprises = np.log((count + 1) / (count - falling[::-1].searchsorted(knots)))
        top = falling[: max(min(_FITTED_TAIL, count // 4), int(_TAIL_SHARE * count))]
        expected = np.log((count + 1) / np.arange(1, len(top) + 1))
        fits = [(*_spacing_fit(top, expected, each), each) for each in _POWERS]
        _, scale, power = max(fits)
        return cls(knots, surprises, float(power), scale, _REACH * max(len(top), 1) ** 0.5)

    def __call__(self, scores: Doubles) -> Doubles:
        fit = self.scores, self.surprises, self.power, self.scale, self.reach
        return _surprises(np.ascontiguousarray(scores).ravel(), *fit).reshape(scores.shape)


@kernel
def _surprises(
    scores: Doubles, knots: Doubles, surprises: Doubles, power: float, scale: float, reach: float
) -> Doubles:
    found, last = np.interp(scores, knots, surprises), surprises[-1]
    for row in np.flatnonzero(scores > knots[-1]):
        further = (last**power + (scores[row] - knots[-1]) / scale) ** (1 / power)
        # The fit is itself uncertain, which makes far scores likelier than it says.
        found[row] = last + reach * np.log1p((further - last) / reach)
    return found


def ordinary_limit(scores: Doubles) -> float:
    """Return the highest ordinary score. One that many rows share is ordinary, as a status is."""
    limit = _below_a_gap(scores)
    beyond, counts = np.unique(scores[scores > limit], return_counts=True)
    return float(beyond[counts >= max(_LEAST_TIES, _TIED_SHARE * len(scores))].max(initial=limit))


def _below_a_gap(scores: Doubles) -> float:
    """Return the highest score below a clear gap, since those above it are anomalies.

    In an exponential tail, the gap below each score is about a constant over that score's rank.
    """
    most = int(_MOST_OUTLIERS * len(scores))
    reach = max(_LEAST_TAIL, min(most, 200))
    if not most or len(scores) <= most + reach:
        return float(scores.max())
    falling = np.sort(np.partition(scores, -most - reach)[-most - reach :])[::-1]
    gaps = falling[:most] - falling[1 : most + 1]
    # Each gap is held against the tail that would be left without the scores above it.
    usual = (falling[4 : most + 4] - falling[reach : most + reach]) / np.log(reach / 4)
    ranks = np.arange(1, most + 1).clip(max=8)
    is_clear = gaps * ranks > _CLEAR_GAP * usual
    middle = np.median(scores[:2_000])
    least = np.where(falling[1 : most + 1] == falling[3 : most + 3], _LEAST_STEP, _LEAST_GAP)
    is_clear &= gaps > least * (falling[1 : most + 1] - middle)
    # Many anomalies may thin out towards the ordinary scores, and leave only a sparse stretch.
    places = np.arange(1, most - _STRETCH)
    widths = falling[places] - falling[places + _STRETCH]
    body = (falling[most] - falling[-1]) / np.log(len(falling) / (most + 1))
    is_sparse = widths > _SPARSE * body * np.log1p(_STRETCH / places)
    is_sparse &= widths > least[places + _STRETCH] * (falling[places] - middle)
    for place in places[is_sparse][-1:]:
        is_clear[place + gaps[place : place + _STRETCH].argmax()] = True
    return float(falling[np.flatnonzero(is_clear).max(initial=-1) + 1])


def _spacing_fit(top: Doubles, surprises: Any, power: float) -> tuple[float, float]:
    """The gaps between neighbouring scores are exponential. Return their likelihood and scale."""
    units = -np.diff(surprises**power)
    if not len(units):
        return 0.0, 1.0
    scale = max(float(np.mean(-np.diff(top) / units)), 1e-3)
    return -float(np.log(scale * units).sum()) - _PREFERENCE * (power - _USUAL_POWER) ** 2, scale
