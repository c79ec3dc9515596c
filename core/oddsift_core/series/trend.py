"""A group's slow level: a steady slope, and the trailing median about it."""

from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from oddsift_core.numeric.jit import Doubles, Indices
from oddsift_core.numeric.robust import medians
from oddsift_core.series.readings import Readings
from oddsift_core.storable import storable
from oddsift_core.tables.times import DAY

_TREND_BINS = 14  # The trend is their trailing median, so an incident must last half to move it.
_LEAST_BIN_READINGS = 3


@storable
class Trend:
    origin: float
    width: float  # Of a bin, in seconds.
    slopes: Doubles  # Per group, where its rise or fall is steady.
    levels: Doubles  # Groups by bins.

    @classmethod
    def fit(cls, readings: Readings) -> Self:
        """It trails, so a lasting jump shows as an incident before it becomes the new normal."""
        group_count, step = readings.group_count, readings.step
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
    # The first bin has none before it, and so stands for itself.
    early = [np.median(values[: max(count, 1)]) for count in range(min(_TREND_BINS, len(values)))]
    levels = np.array(early)
    if len(values) > _TREND_BINS:
        levels = np.append(early, np.median(sliding_window_view(values[:-1], _TREND_BINS), axis=1))
    return slope, np.interp(np.arange(len(binned)), known, levels)
