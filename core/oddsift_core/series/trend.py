"""A group's slow level: a steady slope, and the trailing median about it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Self

import numpy as np
import polars as pl

from oddsift_core.numeric.jit import Doubles, Indices
from oddsift_core.numeric.robust import median, medians
from oddsift_core.series.past import REMEMBERED_READINGS
from oddsift_core.series.readings import Readings
from oddsift_core.storable import storable
from oddsift_core.tables.times import DAY

_LEAST_READINGS = 9
_OLDER = 3  # The older level looks so many times as far back.
_STRETCHES = 42
_STEADY_SHARE = 0.7
_SHORTER, _CLEAR_GAIN = 3, 0.7  # A third of the window misses a random walk by 0.58 as much.
_LEAST_WINDOW = 12


@storable
class Trend:
    window: int  # In readings. An incident must last half of it to move the level.
    origin: float
    slopes: Doubles  # Per group and second, where its rise or fall is steady.
    first_levels: Doubles  # Per group. They stand in until it has a past.
    wanders: bool = False  # Then the older level lags, even where nothing has happened.

    @classmethod
    def fit(cls, readings: Readings) -> Self:
        pace, groups = readings.pace, readings.groups
        two_weeks = max(round(14 * DAY / pace.step), _STRETCHES // 2)
        window = max(
            min(two_weeks, pace.length // 3, REMEMBERED_READINGS // _OLDER), _LEAST_READINGS
        )
        origin, slopes = float(np.median(readings.seconds)), _steady_slopes(readings)
        flat = readings.values - slopes[groups] * (readings.seconds - origin)
        is_first = np.arange(len(groups)) - groups.searchsorted(groups) < _LEAST_READINGS
        first_levels = medians(groups[is_first], flat[is_first], pace.group_count)
        return cls(window, origin, slopes, np.nan_to_num(first_levels))

    def keeping_up_with(self, rest: Readings) -> tuple[Self, Doubles]:
        """Take the longest window whose level does not clearly lag, as a long one does behind a
        curve or a random walk. Also return the misses."""
        trends = [self]
        while (window := trends[-1].window // _SHORTER) >= _LEAST_WINDOW:
            trends.append(replace(self, window=window, wanders=True))
        misses = [rest.values - each.drifts(rest.groups, rest.values) for each in trends]
        sizes = np.array([median(np.abs(each)) for each in misses])
        chosen = int((_CLEAR_GAIN * sizes <= sizes.min()).argmax())
        return trends[chosen], misses[chosen]

    def slope_at(self, groups: Indices, seconds: Doubles) -> Doubles:
        return self.first_levels[groups] + self.slopes[groups] * (seconds - self.origin)

    def drifts(self, groups: Indices, rest: Doubles, *, older: bool = False) -> Doubles:
        """Return the median of the values before each, which are what the slope leaves. So a
        lasting jump is an incident first and the new normal later."""
        window = self.window * (_OLDER if older else 1)
        return _rolling_medians(groups, rest, window, lambda medians: medians.shift())

    def around(self, groups: Indices, rest: Doubles, readings: int) -> Doubles:
        """The same with hindsight, over so many readings or more. Patterns are fitted on what this
        leaves, since a trailing median would take part of a slow one for drift."""
        window = max(self.window, readings)

        def centred(medians: pl.Expr) -> pl.Expr:
            whole = pl.when(pl.int_range(pl.len()) >= pl.min_horizontal(window, pl.len()) - 1)
            return (
                whole.then(medians).shift(-(window // 2)).backward_fill().fill_null(medians.last())
            )

        return _rolling_medians(groups, rest, window, centred)


def _rolling_medians(
    groups: Indices, values: Doubles, window: int, placed: Callable[[pl.Expr], pl.Expr]
) -> Doubles:
    medians = placed(pl.col("value").rolling_median(window, min_samples=_LEAST_READINGS))
    frame = pl.DataFrame({"group": groups, "value": values}, nan_to_null=True)
    is_one_group = not len(groups) or groups[0] == groups[-1]
    levels = frame.select((medians if is_one_group else medians.over("group")).fill_null(0))
    return levels.to_series().to_numpy()


def _steady_slopes(readings: Readings) -> Doubles:
    """Compare the medians of stretches a few apart. Over short lags a step is a minority, and so
    is not taken for a slope."""
    pace, groups = readings.pace, readings.groups
    span = float(np.ptp(readings.seconds))
    width = max(min(DAY, span / _STRETCHES), 3 * pace.step)
    # Stretches never outnumber the readings, even if a stray date lies centuries away.
    width = max(width, span * pace.group_count / len(groups))
    stretches = ((readings.seconds - readings.seconds.min()) / width).astype(np.int32)
    count = int(stretches.max()) + 1
    keys, first_places = np.unique(groups * np.int32(count) + stretches, return_inverse=True)
    levels = medians(first_places.astype(np.int32), readings.values, len(keys))
    owners = keys // count
    sizes = np.bincount(owners, None, pace.group_count)
    lags = np.clip(sizes // 4, 1, 7)[owners]
    later = np.flatnonzero(np.arange(len(keys)) - owners.searchsorted(owners) >= lags)
    earlier = later - lags[later]
    rises = (levels[later] - levels[earlier]) / (keys[later] - keys[earlier]) / width
    agreement = np.bincount(owners[later], np.sign(rises), pace.group_count)
    is_steady = np.abs(agreement) >= _STEADY_SHARE * np.bincount(owners[later], None, len(sizes))
    slopes = medians(owners[later], rises, pace.group_count)
    return np.where(is_steady & (sizes >= _STRETCHES // 3), slopes, 0.0)
