"""Readings judged against their trend and their daily and weekly pattern."""

from collections.abc import Iterator
from dataclasses import replace
from statistics import NormalDist
from typing import Self

import numpy as np

from oddsift_core.features.base import (
    Condition,
    Encoder,
    Feature,
    Row,
    Sentence,
    high_and_low,
    versus,
)
from oddsift_core.features.columns import Columns, Values
from oddsift_core.features.source import Clock, Source
from oddsift_core.numeric.jit import Doubles, Floats, Indices, Matrix
from oddsift_core.numeric.parallel import side_by_side
from oddsift_core.numeric.robust import MAD_TO_SIGMA, medians, robust_spread, softened, unsoftened
from oddsift_core.series.angles import Circle
from oddsift_core.series.baseline import Baseline
from oddsift_core.series.readings import Readings
from oddsift_core.series.severity import severities
from oddsift_core.series.timeline import Timeline
from oddsift_core.storable import storable

_WINDOWS = (9, 65)  # Readings averaged, to show a mild change that lasts.
_SPIKE = 5.0  # One reading adds no more than this to its neighbours' average.
_LOPSIDED = 3.0  # An average may be at most so many times that of its weaker side.
_KNEE = 12.0
_FALSE_ALARMS = 0.001  # The share of ordinary readings that look odd by chance.
_MOST_ODD = 0.15  # The alarm level rises until no more readings are odd,
_HIGHEST_ALARM = 10.0  # but not so far as to pass over a long, plain incident.


@storable
class InTime(Encoder):
    features: list[Feature]  # Per number column: the reading, then each window.
    clock: Clock
    baselines: list[Baseline]
    spreads: Doubles  # Number columns by groups; NaN for a group without readings.
    windows: list[int]
    window_spreads: Doubles  # Per feature.
    lull: float  # The longest calm within an episode, in seconds.
    alarm: float  # A reading is odd where some feature passes this.

    @classmethod
    def fit_all(cls, source: Source) -> list[Self]:
        return [cls._fit(source.series, source.columns)] if source.series else []

    @classmethod
    def _fit(cls, clock: Clock, columns: Columns) -> Self:
        timeline, groups = clock.timeline(columns), clock.groups(columns)
        step, seconds = timeline.usual_step(), columns.seconds(clock.times, local=True)

        def fit_column(values: Values) -> tuple[Baseline, Values]:
            known = ~np.isnan(values + seconds)
            if not known.any():
                known, values = ~np.isnan(seconds), np.zeros(len(values))
            readings = Readings(
                groups[known], seconds[known], values[known], clock.group_count, step
            )
            baseline = Baseline.fit(readings, Circle.of(values[timeline.rows]))
            misses = baseline.misses(
                readings.values, baseline.at(readings.groups, readings.seconds)
            )
            rounding = max(1e-9 * float(np.median(np.abs(readings.values))), 1e-300)
            misses[np.abs(misses) < rounding] = 0
            pooled = robust_spread(misses) or 1e6 * rounding
            own = MAD_TO_SIGMA * medians(readings.groups, np.abs(misses), clock.group_count)
            # Where most misses are rounding, the median says nothing.
            return baseline, np.where(own < pooled / 1e6, pooled, own)

        baselines, spreads = zip(*side_by_side(fit_column, list(_tamed(columns).T)), strict=True)
        length = len(timeline.rows) // len(np.unique(timeline.groups))
        windows = [window for window in _WINDOWS if length >= 20 * window]
        features = [
            # An average is no reason on its own row: the episode shows the readings behind it.
            Feature("average", name, clock.times.column, scale=None, is_plain=True)
            if window > 1
            else Feature(
                "reading", name, clock.times.column, scale="sigmas", is_plain=True, shows_drift=True
            )
            for name in columns.number_names
            for window in (1, *windows)
        ]
        lull = step * (np.clip(length // 300, 2, 48) + 0.5)
        ones = np.ones(len(features))
        unscaled = cls(
            features, clock, list(baselines), np.array(spreads), windows, ones, lull, 0.0
        )
        raw = unscaled.transform(columns)
        lengths = np.tile([1, *windows], len(baselines))
        measured = [robust_spread(column) for column in raw.T.astype(float)]
        window_spreads = np.where(lengths > 1, np.maximum(measured, lengths**-0.5), 1)
        by_chance = -NormalDist().inv_cdf(_FALSE_ALARMS / 2 / len(features))
        common = np.quantile(np.abs(raw / window_spreads).max(axis=1), 1 - _MOST_ODD)
        alarm = np.clip(common, by_chance, _HIGHEST_ALARM)
        return replace(unscaled, window_spreads=window_spreads, alarm=float(alarm))

    def expected(self, columns: Columns, position: int) -> Values:
        """Return what one number column should have read, or NaN."""
        groups, seconds = self.clock.groups(columns), columns.seconds(self.clock.times, local=True)
        values = self.baselines[position].at(groups, np.nan_to_num(seconds))
        return np.where(np.isnan(seconds + self.spreads[position, groups]), np.nan, values)

    def transform(self, columns: Columns) -> Matrix:
        timeline, groups = self.clock.timeline(columns), self.clock.groups(columns)
        result = np.zeros((len(columns), len(self.baselines), 1 + len(self.windows)), np.float32)
        reaches = [_reach(timeline, window // 2, self.lull) for window in self.windows]
        for position, values in enumerate(_tamed(columns).T):
            with np.errstate(over="ignore"):
                misses = self.baselines[position].misses(values, self.expected(columns, position))
                sigmas = misses / self.spreads[position, groups]
            sigmas = np.where(np.isnan(sigmas), 0, sigmas)
            result[:, position, 0] = softened(sigmas, _KNEE)
            sums = np.append(0, np.cumsum(sigmas[timeline.rows].clip(-_SPIKE, _SPIKE)))
            for number, (window, (first, stop)) in enumerate(
                zip(self.windows, reaches, strict=True), 1
            ):
                result[timeline.rows, position, number] = _average(sums, first, stop, window)
        return (result.reshape(-1, len(self.features)) / self.window_spreads).astype(np.float32)

    def severities(self, sigmas: Doubles) -> Floats:
        """Read these features as `series/severity.py` needs them."""
        by_column = sigmas.reshape(len(sigmas), len(self.baselines), 1 + len(self.windows))
        signs = np.sign(by_column) * (np.abs(by_column) > self.alarm)
        sizes = unsoftened(by_column[..., 0], _KNEE) / self.alarm
        return severities(sizes, np.where(signs[..., 0], signs[..., 0], np.sign(signs.sum(axis=2))))

    def sentence(self, feature: Feature, row: Row) -> Sentence | None:
        position = [each.column for each in self.features].index(feature.column) // (
            1 + len(self.windows)
        )
        expected = float(self.expected(row.columns(), position)[0])
        return (
            None if np.isnan(expected) else versus(feature.column, row, expected, " for this time")
        )

    def conditions(self, feature: Feature, values: Doubles) -> Iterator[Condition]:
        if feature.name == "reading":
            yield from high_and_low(feature, values, "for its time")


def _tamed(columns: Columns) -> Values:
    """So that sums of readings cannot overflow."""
    return columns.numbers.clip(-1e290, 1e290)


def _average(sums: Doubles, first: Indices, stop: Indices, window: int) -> Doubles:
    """A change must show on both sides of a reading, so that its calm neighbours stay calm."""
    places = np.arange(len(first))
    mean = (sums[stop] - sums[first]) / window
    # Where the series begins or ends, the side that is cut short counts by what it has.
    sides = [sums[places + 1] - sums[first], sums[stop] - sums[places]]
    lengths = [places + 1 - first, stop - places]
    weaker = np.min([np.sign(mean) * s / n for s, n in zip(sides, lengths, strict=True)], axis=0)
    return np.asarray(np.sign(mean) * np.clip(_LOPSIDED * weaker, 0, np.abs(mean)))


def _reach(timeline: Timeline, half: int, lull: float) -> tuple[Indices, Indices]:
    """Return each reading's neighbours as a run, which stops at a new group or a long gap."""
    places = np.arange(len(timeline.rows))
    breaks = (np.diff(timeline.groups) != 0) | (np.diff(timeline.seconds) > 10 * lull)
    edges = np.concatenate([[0], np.flatnonzero(breaks) + 1, [len(places)]])
    run = edges.searchsorted(places, "right")
    return np.maximum(places - half, edges[run - 1]), np.minimum(places + half + 1, edges[run])
