"""What a reading should have been: its group's trend, plus its patterns."""

from dataclasses import replace

import numpy as np

from oddsift_core.numeric.jit import Doubles, Indices
from oddsift_core.series import cycles
from oddsift_core.series.angles import Circle
from oddsift_core.series.patterns import Pattern
from oddsift_core.series.readings import Readings
from oddsift_core.series.trend import Trend
from oddsift_core.storable import storable
from oddsift_core.tables.times import DAY

_WEEK = 7 * DAY
_MOST_CYCLES = 2  # A machine's own may run beside the day's.


@storable
class Baseline:
    trend: Trend
    patterns: list[Pattern]
    circle: Circle | None = None

    @classmethod
    def fit(cls, readings: Readings, circle: Circle | None = None) -> tuple["Baseline", Doubles]:
        """Also return what it leaves of each reading."""
        if circle:
            values = circle.nearest(readings.values, circle.mean(readings.values))
            readings = replace(readings, values=values)
        groups, seconds, step = readings.groups, readings.seconds, readings.pace.step

        def with_patterns(patterns: list[Pattern]) -> tuple["Baseline", Readings]:
            plain = readings.less(_sum_of(patterns, groups, seconds))
            trend = Trend.fit(plain)
            return cls(trend, patterns, circle), plain.less(trend.slope_at(groups, seconds))

        def steadied(period: float = _WEEK) -> Readings:
            return rest.less(
                fitted.trend.around(
                    groups, rest.values, min(round(period / step), readings.pace.length // 2)
                )
            )

        span, largest = float(np.ptp(seconds)), groups == np.bincount(groups).argmax()
        fitted, rest = with_patterns([])
        seasons = cycles.seasons(step, span)
        if seasons and (pattern := Pattern.best_of(seasons, steadied(seasons[0].period))):
            fitted, rest = with_patterns([pattern])
        left = steadied()
        for _ in range(_MOST_CYCLES):
            found = cycles.found_in(seconds[largest], left.values[largest], step)
            if not (pattern := Pattern.best_of(cycles.habits(step, span) + found, left)):
                break
            fitted, rest = with_patterns([*fitted.patterns, pattern])
            left = steadied()
        for cycle in cycles.occasions(step, span):
            if pattern := Pattern.of_occasions(cycle, left):
                fitted, rest = with_patterns([*fitted.patterns, pattern])
                left = steadied()
        trend, misses = fitted.trend.keeping_up_with(rest)
        return replace(fitted, trend=trend), misses

    def at(self, groups: Indices, seconds: Doubles) -> Doubles:
        """Return the level before any drift."""
        return self.trend.slope_at(groups, seconds) + _sum_of(self.patterns, groups, seconds)

    def occasions_at(self, groups: Indices, seconds: Doubles) -> Doubles:
        patterns = [each for each in self.patterns if each.is_of_occasions]
        return _sum_of(patterns, groups, seconds)

    def with_short_cycles(self, longest: float) -> "Baseline":
        """Keep only the cycles that turn within so many seconds."""
        cycles = (each for each in self.patterns if not each.is_of_occasions)
        return replace(self, patterns=[each for each in cycles if each.cycle.period <= longest])

    def misses(self, values: Doubles, expected: Doubles) -> Doubles:
        return self.circle.nearest(values - expected, 0) if self.circle else values - expected


def _sum_of(patterns: list[Pattern], groups: Indices, seconds: Doubles) -> Doubles:
    return sum((pattern.at(groups, seconds) for pattern in patterns), np.zeros(len(seconds)))
