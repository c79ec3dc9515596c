"""A group's slow level: a steady slope, and the trailing median about it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Self

import numpy as np
import polars as pl

from oddsift_core.numeric.groups import group_means
from oddsift_core.numeric.jit import Doubles, Flags, Indices, kernel
from oddsift_core.numeric.robust import medians
from oddsift_core.series.past import REMEMBERED_READINGS
from oddsift_core.series.readings import Readings
from oddsift_core.storable import storable
from oddsift_core.tables.times import DAY

_LEAST_READINGS = 9
_OLDER = 3  # The older level looks so many times as far back.
_STRETCHES = 42
_STEADY_SHARE = 0.7
# A third of the window misses a random walk by about 0.6 as much. Each step must gain, and all
# of them together clearly.
_SHORTER, _GAIN, _CLEAR_GAIN = 3, 0.9, 0.7
_LEAST_WINDOW, _LEAST_LENGTH, _LEAST_FILLED = 12, 100, 0.8


@storable
class Trend:
    window: int  # In readings. An incident must last half of it to move the level.
    origin: float
    slopes: Doubles  # Per group and second, where its rise or fall is steady.
    first_levels: Doubles  # Per group. They stand in until it has a past.
    wanders: bool = False  # Then its level is carried on by its recent slope.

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
        """A plain median lags behind a curve or a random walk. Where it clearly does, shorten
        the window until it keeps up. Also return the misses."""
        best, plain = self, rest.values - self.drifts(rest.groups, rest.values)
        misses, length = plain, len(plain) / len(np.unique(rest.groups))
        # A short window would often be empty in a column with many gaps.
        is_ample = length > max(_LEAST_LENGTH, _LEAST_FILLED * rest.pace.length)
        while is_ample and best.window > _LEAST_WINDOW:
            window = max(best.window // _SHORTER, _LEAST_WINDOW)
            shorter = replace(self, window=window, wanders=True)
            left = rest.values - shorter.drifts(rest.groups, rest.values)
            # Means see a lag in a small part of the series. Medians are not swayed by an incident.
            if not _ratio(left, misses, rest, group_means) < _GAIN:
                break
            best, misses = shorter, left
        has_gained = _ratio(misses, plain, rest, medians) < _CLEAR_GAIN
        return (best, misses) if has_gained else (self, plain)

    def has_caught_up(self, ages: Indices) -> Flags:
        """Until its slope rests on full windows, a wandering level lags a little."""
        return ages >= 2 * self.window * self.wanders

    def slope_at(self, groups: Indices, seconds: Doubles) -> Doubles:
        return self.first_levels[groups] + self.slopes[groups] * (seconds - self.origin)

    def drifts(self, groups: Indices, rest: Doubles, *, older: bool = False) -> Doubles:
        """Return the level of the values before each, which are what the slope leaves. So a
        lasting jump is an incident first and the new normal later."""
        window = self.window * _OLDER if older else self.window
        if older and self.wanders:  # Its slope looks back as far again.
            window = min(window * _OLDER, REMEMBERED_READINGS // 2)
        trailing = _rolling_medians(groups, rest, window, lambda medians: medians.shift())
        starts = groups.searchsorted(groups).astype(np.int32)
        if self.wanders:
            levels = _carried_on(trailing, starts, window)
        else:
            levels = np.where(np.arange(len(rest)) - starts < _LEAST_READINGS, 0, trailing)
        # A reading with too little before it to go by is its own level.
        return np.where(np.isnan(levels), rest, levels)

    def around(self, groups: Indices, rest: Doubles, readings: int) -> Doubles:
        """The same with hindsight, over so many readings or more. Patterns are fitted on what this
        leaves, since a trailing median would take part of a slow one for drift."""
        window = max(self.window, readings)

        def centred(medians: pl.Expr) -> pl.Expr:
            whole = pl.when(pl.int_range(pl.len()) >= pl.min_horizontal(window, pl.len()) - 1)
            return (
                whole.then(medians).shift(-(window // 2)).backward_fill().fill_null(medians.last())
            )

        return np.nan_to_num(_rolling_medians(groups, rest, window, centred))


@kernel
def _carried_on(trailing: Doubles, starts: Indices, window: int) -> Doubles:
    """A trailing median tells of its window's middle, so carry it on to the present.

    The slope is the least of its last three, if they agree. So a jump, which is in one or two, adds
    none. The result is NaN until there are three.
    """
    levels, slopes = np.full(len(trailing), np.nan), np.empty(3)
    for place in range(len(levels)):
        age = place - starts[place]
        apart = min(window, age - _LEAST_READINGS) // 3
        if apart < 2:
            continue
        for number in range(3):
            back = number * apart
            widened = min(age - back, window) - min(age - back - apart, window)
            rise = trailing[place - back] - trailing[place - back - apart]
            slopes[number] = rise / (apart - widened / 2)
        if not np.isnan(slopes.sum()):
            slope = max(slopes.min(), 0.0) + min(slopes.max(), 0.0)
            levels[place] = trailing[place] + slope * (min(age, window) + 1) / 2
    return levels


def _rolling_medians(
    groups: Indices, values: Doubles, window: int, placed: Callable[[pl.Expr], pl.Expr]
) -> Doubles:
    least = min(_LEAST_READINGS, window // 2)
    medians = placed(pl.col("value").rolling_median(window, min_samples=least))
    frame = pl.DataFrame({"group": groups, "value": values}, nan_to_null=True)
    is_one_group = not len(groups) or groups[0] == groups[-1]
    levels = frame.select(medians if is_one_group else medians.over("group"))
    return np.ascontiguousarray(levels.to_series().to_numpy())


def _ratio(
    misses: Doubles,
    others: Doubles,
    readings: Readings,
    per_group: Callable[[Indices, Doubles, int], Doubles],
) -> float:
    """Compare their sizes. Each group has the same say, whatever its scale."""
    groups, count = readings.groups, readings.pace.group_count
    own, other = (per_group(groups, np.abs(each), count) for each in (misses, others))
    is_known = (own > 0) & (other > 0)
    return float(np.exp(np.log(own[is_known] / other[is_known]).mean())) if is_known.any() else 1.0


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
