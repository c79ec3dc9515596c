"""What is normal for one column over time, and how far each reading is from that."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from oddsift_core.numeric.jit import Doubles, Indices
from oddsift_core.numeric.robust import MAD_TO_SIGMA, in_most_parts, medians, robust_spread
from oddsift_core.series import counters
from oddsift_core.series.angles import Circle
from oddsift_core.series.averages import trailing_means
from oddsift_core.series.baseline import Baseline
from oddsift_core.series.growth import Scale
from oddsift_core.series.past import REMEMBERED_READINGS
from oddsift_core.series.readings import Ordered, Readings
from oddsift_core.storable import storable

_TAIL, _NORMAL_TAIL = 0.98, 2.33 * 2**0.5  # A quantile of the steps' sizes, and its normal value.
_VAGUE = 0.1  # What a holiday adds varies by about this share.
_ROUNDING = 1e-4  # In spreads. Drifts are stored with few digits.
_PART_READINGS = 200
_BACK_FOR = 32  # Readings. While most of so many are at the older level, it is the one in force.
# In spreads. The recent and the older level differ by more after a jump.
_MOVED, _MOVED_IF_WANDERING = 0.75, 4.0


@dataclass(frozen=True)
class Judged:
    """Each array has one value per reading, in spreads. A gap counts as what was expected."""

    drifts: Doubles  # Of the level, since the group began.
    misses: Doubles
    levels: Doubles  # The values, but for patterns too rare to be remembered.
    jumps: Doubles  # From the older level to the recent one.
    turn: int  # Readings until the other patterns have been seen once.


@storable
class Signal:
    is_counter: bool
    scale: Scale
    baseline: Baseline
    spreads: Doubles  # On the scale. Per group; NaN for one without readings.

    @classmethod
    def fit(cls, written: Doubles, rows: Ordered, *, is_evened: bool = False) -> Self:
        is_counter = counters.is_counter(written, rows.starts)
        values = counters.rises(written, rows) if is_counter else written
        if not (known := ~np.isnan(values)).any():
            known, values = ~known, np.zeros(len(values))
        own = Readings(rows.groups[known], rows.local_seconds[known], values[known], rows.pace)
        circle = Circle.of(values)
        scale = Scale() if circle or is_evened else Scale.fit(own)
        own = replace(own, values=scale.evened(own.values))
        baseline, misses = Baseline.fit(own, circle)
        return cls(is_counter, scale, baseline, _spreads(own, misses))

    def judge(self, written: Doubles, rows: Ordered) -> Judged:
        baseline, groups, seconds = self.baseline, rows.groups, rows.local_seconds
        values = self.scale.evened(counters.rises(written, rows) if self.is_counter else written)
        steady, spreads = baseline.at(groups, seconds), self.spreads[groups]
        rest = baseline.misses(values, steady)
        recent, older = (baseline.trend.drifts(groups, rest, older=far) for far in (False, True))
        # A long incident moves the level, and the return from it must not be another.
        moved = _MOVED_IF_WANDERING if baseline.trend.wanders else _MOVED
        is_back = np.abs(recent - older) > moved * spreads
        is_nearer = np.abs(rest - older) < np.abs(rest - recent)
        has_been_back = trailing_means(is_nearer.astype(float), rows.starts, _BACK_FOR) > 0.5
        is_back &= is_nearer | has_been_back
        drifts = np.where(is_back, older, recent)

        occasions = baseline.occasions_at(groups, seconds)
        misses = _in_units(baseline.misses(rest, drifts), np.hypot(spreads, _VAGUE * occasions))
        remembered = baseline.with_short_cycles(REMEMBERED_READINGS * rows.pace.step)
        ordinary = _in_units(remembered.at(groups, seconds) + drifts, spreads)
        turn = max((each.cycle.period for each in remembered.patterns), default=0)
        levels = misses if baseline.circle else ordinary + misses
        jumps = _in_units(recent - older, spreads)
        return Judged(
            _in_units(drifts, spreads), misses, levels, jumps, round(turn / rows.pace.step)
        )

    def expected(self, groups: Indices, local_seconds: Doubles, drifts: Doubles) -> Doubles:
        """Return what should have been read, or for a counter its rise, or NaN."""
        values = self.baseline.at(groups, np.nan_to_num(local_seconds))
        values = np.where(np.isnan(local_seconds), np.nan, values + drifts * self.spreads[groups])
        values[np.abs(values) < _ROUNDING * self.spreads[groups]] = 0
        return (self.baseline.circle or self.scale).as_written(values)

    def moved(self, values: Doubles, groups: Indices, sigmas: Doubles | float) -> Doubles:
        """Return what lies so many spreads above the values."""
        return self.scale.as_written(self.scale.evened(values) + sigmas * self.spreads[groups])


def _in_units(amounts: Doubles, units: Doubles) -> Doubles:
    with np.errstate(over="ignore"):
        return np.asarray(np.nan_to_num(amounts / units).clip(-1e30, 1e30))


def _spreads(readings: Readings, misses: Doubles) -> Doubles:
    rounding = max(1e-9 * float(np.median(np.abs(readings.values))), 1e-300)
    misses = np.where(np.abs(misses) < rounding, 0, misses)
    pooled = robust_spread(misses) or 1e6 * rounding
    own = MAD_TO_SIGMA * medians(readings.groups, np.abs(misses), readings.pace.group_count)
    # Where most misses are rounding, the median says nothing.
    own = np.where(own < pooled / 1e6, pooled, own)
    # Heavy tails are the series' nature. Steps show them, and unlike an incident's, in most parts.
    steps = np.abs(np.diff(misses / own[readings.groups], prepend=0))
    tail = in_most_parts(lambda part: float(np.quantile(part, _TAIL)), steps, _PART_READINGS)
    # The few readings of a group that has just joined may be calm by chance.
    sizes = np.bincount(readings.groups, minlength=len(own)).clip(1)
    own *= np.where(sizes < sizes.max() / 4, 1 + 4 / np.sqrt(sizes), 1)
    return np.asarray(own * max(1, tail / _NORMAL_TAIL))
