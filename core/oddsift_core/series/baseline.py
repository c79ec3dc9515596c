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


@storable
class Baseline:
    trend: Trend
    patterns: list[Pattern]
    circle: Circle | None = None

    @classmethod
    def fit(cls, readings: Readings, circle: Circle | None = None) -> "Baseline":
        if circle:
            values = circle.nearest(readings.values, circle.mean(readings.values))
            readings = replace(readings, values=values)
        groups, seconds, step = readings.groups, readings.seconds, readings.step
        span, fitted = float(np.ptp(seconds)), Baseline(Trend.fit(readings), [])

        def left() -> Readings:
            return readings.less(fitted.at(groups, seconds))

        def adding(pattern: Pattern | None) -> "Baseline":
            if pattern is None:
                return fitted
            patterns = [*fitted.patterns, pattern]
            trend = Trend.fit(readings.less(_sum_of(patterns, groups, seconds)))
            return replace(fitted, trend=trend, patterns=patterns)

        largest = groups == np.bincount(groups).argmax()
        found = cycles.found_in(seconds[largest], left().values[largest], step)
        usual = cycles.habits(step, span) + cycles.seasons(step, span)
        fitted = adding(Pattern.best_of(usual + found, left()))
        if fitted.patterns:  # A machine's own cycle may run beside the day's.
            found = cycles.found_in(seconds[largest], left().values[largest], step)
            fitted = adding(Pattern.best_of(usual + found, left()))
        for cycle in cycles.occasions(step, span):
            fitted = adding(Pattern.of_occasions(cycle, left()))
        return replace(fitted, circle=circle)

    def at(self, groups: Indices, seconds: Doubles) -> Doubles:
        levels = self.trend.at(groups, seconds) + _sum_of(self.patterns, groups, seconds)
        return self.circle.as_written(levels) if self.circle else levels

    def on_an_ordinary_day(self, groups: Indices, seconds: Doubles) -> Doubles:
        patterns = [each for each in self.patterns if each.cycle.kind == "fixed"]
        return replace(self, patterns=patterns).at(groups, seconds)

    def misses(self, values: Doubles, expected: Doubles) -> Doubles:
        return self.circle.nearest(values - expected, 0) if self.circle else values - expected


def _sum_of(patterns: list[Pattern], groups: Indices, seconds: Doubles) -> Doubles:
    return sum((pattern.at(groups, seconds) for pattern in patterns), np.zeros(len(seconds)))
