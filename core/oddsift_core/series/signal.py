"""What is normal for one column over time, and how far each reading is from that."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from oddsift_core.numeric.jit import Doubles, Indices
from oddsift_core.numeric.robust import MAD_TO_SIGMA, in_most_parts, medians, robust_spread
from oddsift_core.series import counters
from oddsift_core.series.absence import last_before
from oddsift_core.series.angles import Circle
from oddsift_core.series.averages import trailing_means
from oddsift_core.series.baseline import Baseline
from oddsift_core.series.growth import Logarithm, Scale
from oddsift_core.series.past import REMEMBERED_READINGS
from oddsift_core.series.readings import Ordered, Readings
from oddsift_core.storable import storable

_TAIL, _NORMAL_TAIL = 0.98, 2.33 * 2**0.5  # A quantile of the steps' sizes, and its normal value.
_VAGUE = 0.1  # What a holiday adds varies by about this share.
_ROUNDING = 1e-4  # In spreads.
_PART_READINGS = 200
_HELD_FOR = 256  # Readings.
_BACK_FOR = 32  # Readings. While most of so many are at the older level, it is the one in force.
# In spreads. The recent and the older level differ by more after a jump.
_MOVED, _MOVED_IF_WANDERING = 0.75, 8.0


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
        circle, groups = Circle.of(values), own.groups
        if circle or is_evened or not (scale := Logarithm.of(own)):
            baseline, misses = Baseline.fit(own, circle)
            return cls(is_counter, Scale(), baseline, _spreads(own, misses))
        evened = replace(own, values=scale.evened(own.values, groups))
        baseline, misses = Baseline.fit(evened)
        expected = scale.as_written(evened.values - misses, groups)
        scale = scale.with_noise(own, misses := own.values - expected)
        spreads = _spreads(evened, misses / scale.widths(expected, groups))
        return cls(is_counter, scale, baseline, spreads)

    def judge(self, written: Doubles, rows: Ordered) -> Judged:
        baseline, scale = self.baseline, self.scale
        groups, seconds = rows.groups, rows.local_seconds
        values = counters.rises(written, rows) if self.is_counter else written
        steady, spreads = baseline.at(groups, seconds), self.spreads[groups]
        rest = baseline.misses(scale.evened(values, groups), steady)
        recent, older = (baseline.trend.drifts(groups, rest, older=far) for far in (False, True))
        # A long incident moves the level, and the return from it must not be another.
        is_nearer = np.abs(rest - older) < np.abs(rest - recent)
        if baseline.trend.wanders:
            is_back = is_nearer & (np.abs(recent - older) > _MOVED_IF_WANDERING * spreads)
        else:
            has_been_back = trailing_means(is_nearer.astype(float), rows.starts, _BACK_FOR) > 0.5
            is_back = (is_nearer | has_been_back) & (np.abs(recent - older) > _MOVED * spreads)
        drifts = _through_gaps(np.where(is_back, older, recent), rows)

        expected = scale.as_written(steady + drifts, groups)
        units = np.hypot(spreads, _VAGUE * baseline.occasions_at(groups, seconds))
        widths = scale.widths(expected, groups)
        misses = _in_units(baseline.misses(values, expected), units * widths)
        misses[np.abs(misses) < _ROUNDING] = 0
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
        circle = self.baseline.circle
        return circle.as_written(values) if circle else self.scale.as_written(values, groups)

    def spreads_at(self, groups: Indices, expected: Doubles) -> Doubles:
        """Return the spreads in the column's own unit, where so much is expected."""
        return self.spreads[groups] * self.scale.widths(expected, groups)


def _through_gaps(drifts: Doubles, rows: Ordered) -> Doubles:
    """Hold the last level through empty cells, as far as an append can see back."""
    last = last_before(~np.isnan(drifts), rows.starts)
    is_held = np.isnan(drifts) & (np.arange(len(rows)) - last < _HELD_FOR)
    return np.where(is_held, drifts[last], drifts)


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
