"""What a reading should have been: its group's trend, plus its daily or weekly pattern."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from oddsift_core.numeric.jit import Doubles, Indices
from oddsift_core.numeric.robust import medians
from oddsift_core.storable import storable
from oddsift_core.tables.times import DAY

_TREND_BINS = 14  # The trend is their trailing median, so an incident must last half to move it.
_LEAST_BIN_READINGS = 3
_LEAST_CYCLES = 3
_CLEAR_GAIN = 0.97


@dataclass(frozen=True)
class Readings:
    groups: Indices
    seconds: Doubles  # On the wall clock, where people keep their habits.
    values: Doubles


@storable
class Pattern:
    period: float
    slots: int
    levels: Doubles  # Groups by slots, flattened.

    @classmethod
    def fit(cls, readings: Readings, group_count: int, step: float) -> Self:
        """Take the simplest pattern unless a finer one clearly predicts held-out cycles better."""
        best = cls(DAY, 1, np.zeros(group_count))
        cap = 5 * np.quantile(np.abs(readings.values), 0.9)
        least = np.abs(readings.values).clip(max=cap).mean()
        for period, slots in _candidates(step, np.ptp(readings.seconds)):
            if group_count * slots * _LEAST_CYCLES > len(readings.values):
                continue
            keys = cls(period, slots, best.levels)._keys(readings.groups, readings.seconds)
            thirds = (readings.seconds // period % 3).astype(int)
            errors = np.empty(len(keys))
            for third in range(3):
                held = thirds == third
                levels = medians(keys[~held], readings.values[~held], group_count * slots)
                errors[held] = readings.values[held] - np.nan_to_num(levels)[keys[held]]
            if (error := np.abs(errors).clip(max=cap).mean()) < _CLEAR_GAIN * least:
                levels = np.nan_to_num(medians(keys, readings.values, group_count * slots))
                best, least = cls(period, slots, levels), error
        return best

    def at(self, groups: Indices, seconds: Doubles) -> Doubles:
        return self.levels[self._keys(groups, seconds)]

    def _keys(self, groups: Indices, seconds: Doubles) -> Indices:
        # A reading that comes a moment early still belongs to its slot.
        slots = np.floor(seconds * self.slots / self.period + 0.02) % self.slots
        return np.asarray(groups * self.slots + slots, np.int32)


def _candidates(step: float, span: float) -> list[tuple[float, int]]:
    per_day = int(np.clip(round(DAY / step), 1, 288))
    daily = [(DAY, slots) for slots in sorted({min(per_day, 24), per_day}) if slots > 1]
    weekly = [(7 * DAY, 7 * slots) for slots in sorted({1, min(per_day, 24), per_day})]
    return [
        (period, slots) for period, slots in daily + weekly if span >= _LEAST_CYCLES * period * 0.9
    ]


@storable
class Trend:
    origin: float
    width: float  # Of a bin, in seconds.
    slopes: Doubles  # Per group, where its rise or fall is steady.
    levels: Doubles  # Groups by bins.

    @classmethod
    def fit(cls, readings: Readings, group_count: int, step: float) -> Self:
        """It trails, so a lasting jump shows as an incident before it becomes the new normal."""
        origin, span = float(readings.seconds.min()), float(np.ptp(readings.seconds))
        width = DAY if span >= 3 * _TREND_BINS * DAY else span / (3 * _TREND_BINS)
        # Bins never outnumber the readings, even if a stray date lies centuries away.
        width = max(width, _LEAST_BIN_READINGS * step, span * group_count / len(readings.values))
        times = (readings.seconds - origin) / width
        bins = int(times.max()) + 1
        keys = (readings.groups * bins + times.astype(int)).astype(np.int32)
        binned = medians(keys, readings.values, group_count * bins).reshape(-1, bins)
        slopes, levels = zip(*map(_smooth, binned), strict=True)
        return cls(origin, width, np.array(slopes), np.array(levels))

    def at(self, groups: Indices, seconds: Doubles) -> Doubles:
        times = (seconds - self.origin) / self.width - 0.5
        within = times.clip(0, self.levels.shape[1] - 1)
        below, above = np.floor(within).astype(int), np.ceil(within).astype(int)
        low, high = self.levels[groups, below], self.levels[groups, above]
        return np.asarray(low + (high - low) * (within - below) + self.slopes[groups] * times)


def _smooth(binned: Doubles) -> tuple[float, Doubles]:
    """Return a group's steady slope, and its level per bin about that slope."""
    known = np.flatnonzero(~np.isnan(binned))
    if not len(known):
        return 0.0, np.zeros(len(binned))
    values, slope = binned[known], 0.0
    if len(known) >= _TREND_BINS:
        # Over short lags a step is a minority, and so is not taken for a slope.
        lag = 7 if len(known) >= 4 * 7 else len(known) // 4
        rises = (values[lag:] - values[:-lag]) / (known[lag:] - known[:-lag])
        slope = float(np.median(rises)) if abs(np.sign(rises).mean()) >= 0.7 else 0.0
    values = values - slope * known
    window = min(_TREND_BINS, len(values))
    trailing = np.median(sliding_window_view(values, window), axis=1)
    levels = trailing[(np.arange(len(values)) - window).clip(0)]
    return slope, np.interp(np.arange(len(binned)), known, levels)


@storable
class Baseline:
    trend: Trend
    pattern: Pattern

    @classmethod
    def fit(cls, readings: Readings, group_count: int, step: float) -> Self:
        groups, seconds, values = readings.groups, readings.seconds, readings.values

        def without(part: Trend | Pattern) -> Readings:
            return Readings(groups, seconds, values - part.at(groups, seconds))

        pattern = Pattern.fit(without(Trend.fit(readings, group_count, step)), group_count, step)
        return cls(Trend.fit(without(pattern), group_count, step), pattern)

    def at(self, groups: Indices, seconds: Doubles) -> Doubles:
        return self.trend.at(groups, seconds) + self.pattern.at(groups, seconds)
