"""What is normal for one column over time, and the evidence that a reading is not."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from oddsift_core.numeric.jit import Doubles, Indices
from oddsift_core.numeric.robust import MAD_TO_SIGMA, medians, robust_spread, softened
from oddsift_core.numeric.sampling import sample_rows
from oddsift_core.series import absence, counters, states
from oddsift_core.series.angles import Circle
from oddsift_core.series.averages import averages
from oddsift_core.series.baseline import Baseline
from oddsift_core.series.readings import Readings
from oddsift_core.series.timeline import Timeline
from oddsift_core.storable import storable

KNEE = 12.0
WINDOWS = (9, 65)
LEVELS = ("reading", "short average", "long average")
EVIDENCE = (*LEVELS, "new state", "silence", "stuck")
_TAIL, _NORMAL_TAIL = 0.98, 2.33 * 2**0.5  # A quantile of the steps' sizes, and its normal value.
_SAMPLED_STATES = 20_000
_SIGMAS_PER_NEWNESS = 2.5
_MISSES_WEIGHT = 0.6  # Of a new state of the misses, beside one of the values themselves.
_USUALLY = 0.9  # Noise is always a little new, so this quantile of the newness counts as none.


@dataclass(frozen=True)
class Ordered:
    """Rows in order of group and time."""

    timeline: Timeline
    local_seconds: Doubles
    wanted: Indices  # The places to judge. The others are their past.

    @cached_property
    def starts(self) -> Indices:
        groups = self.timeline.groups
        return groups.searchsorted(groups).astype(np.int32)


@storable
class Pace:
    """What all columns of a table share."""

    group_count: int
    step: float  # The usual one, in seconds.
    length: int  # A group's readings, on average.

    @property
    def lull(self) -> float:
        """The longest calm within an episode, in seconds."""
        return self.step * (float(np.clip(self.length // 300, 2, 16)) + 0.5)


@storable
class Signal:
    pace: Pace
    is_counter: bool
    baseline: Baseline
    spreads: Doubles  # Per group; NaN for one without readings.
    average_spreads: Doubles  # Per window; infinite where the series is too short for it.
    state_spreads: Doubles  # Shape (values or misses, groups, parts of a state).
    usual_newness: float
    usual_silence: float
    usual_repeats: float

    @classmethod
    def fit(cls, written: Doubles, rows: Ordered, pace: Pace) -> Self:
        groups, starts, seconds = rows.timeline.groups, rows.starts, rows.timeline.seconds
        is_counter = counters.is_counter(written, starts)
        values = counters.rises(written, seconds, starts, pace.step) if is_counter else written
        if not (known := ~np.isnan(values)).any():
            known, values = ~known, np.zeros(len(values))
        own = Readings(
            groups[known], rows.local_seconds[known], values[known], pace.group_count, pace.step
        )
        baseline = Baseline.fit(own, Circle.of(values))
        repeats = absence.repeats(written, starts)
        silences = absence.silences(written, seconds, starts)
        fitted = cls(
            pace,
            is_counter,
            baseline,
            _spreads(own, baseline.misses(own.values, baseline.at(own.groups, own.seconds))),
            np.ones(len(WINDOWS)),
            np.empty(0),
            0.0,
            max(absence.longest_usual(silences, ~np.isnan(written)), pace.step),
            max(absence.longest_usual(repeats, np.append(repeats[1:] == 1, True)), 2),
        )
        levels, sigmas = fitted._levels_and_sigmas(written, rows)
        measured = [robust_spread(each) for each in fitted._averages(sigmas, rows)]
        windows = np.array(WINDOWS)
        fitted = replace(
            fitted,
            average_spreads=np.where(
                pace.length >= 20 * windows, np.maximum(measured, windows**-0.5), np.inf
            ),
            state_spreads=np.array([_state_spreads(each, rows, pace) for each in (levels, sigmas)]),
        )
        sample = sample_rows(rows.wanted, _SAMPLED_STATES, np.random.default_rng(0))
        usual = np.quantile(fitted._newness(levels, sigmas, rows, sample)[sample], _USUALLY)
        return replace(fitted, usual_newness=float(usual))

    def expected(self, groups: Indices, local_seconds: Doubles) -> Doubles:
        """Return what should have been read, or for a counter its rise, or NaN."""
        values = self.baseline.at(groups, np.nan_to_num(local_seconds))
        return np.where(np.isnan(local_seconds + self.spreads[groups]), np.nan, values)

    def straying(self, written: Doubles, rows: Ordered) -> Doubles:
        """Return the size of each reading's greatest LEVELS evidence."""
        sigmas = self._levels_and_sigmas(written, rows)[1]
        return np.asarray(
            np.abs([softened(sigmas, KNEE), *self._averages(sigmas, rows)]).max(axis=0)
        )

    def evidence(self, written: Doubles, rows: Ordered) -> Doubles:
        """Return shape (rows, EVIDENCE), in sigmas."""
        levels, sigmas = self._levels_and_sigmas(written, rows)
        places = states.with_run_up(rows.wanted, len(written))
        newness = (self._newness(levels, sigmas, rows, places) - self.usual_newness).clip(0)
        fresh = states.without_aftermath(newness.astype(np.float32), rows.starts)
        silences = absence.silences(written, rows.timeline.seconds, rows.starts)
        is_told = absence.has_been_told(silences, self.usual_silence, self.pace.step)
        silences[is_told & np.isnan(written)] = 0
        repeats = absence.repeats(written, rows.starts)
        repeats[absence.has_been_told(repeats, self.usual_repeats, 1)] = 0
        return np.column_stack(
            [
                softened(sigmas, KNEE),
                *self._averages(sigmas, rows),
                softened(_SIGMAS_PER_NEWNESS * fresh.astype(float), KNEE),
                absence.sigmas_of(silences, self.usual_silence),
                absence.sigmas_of(repeats, self.usual_repeats),
            ]
        )

    def _levels_and_sigmas(self, written: Doubles, rows: Ordered) -> tuple[Doubles, Doubles]:
        """Return the values and their misses in sigmas. A gap counts as what was expected."""
        groups, values = rows.timeline.groups, written
        if self.is_counter:
            values = counters.rises(written, rows.timeline.seconds, rows.starts, self.pace.step)
        expected = self.expected(groups, rows.local_seconds)
        misses = np.nan_to_num(self.baseline.misses(values, expected))
        with np.errstate(over="ignore"):
            sigmas = np.nan_to_num(misses / self.spreads[groups]).clip(-1e30, 1e30)
            # The first holiday is no new state if it comes back every year.
            ordinary = self.baseline.on_an_ordinary_day(groups, rows.local_seconds)
            levels = np.nan_to_num(ordinary / self.spreads[groups]).clip(-1e30, 1e30) + sigmas
        return sigmas if self.baseline.circle else levels, sigmas

    def _averages(self, sigmas: Doubles, rows: Ordered) -> list[Doubles]:
        return [
            averages(sigmas, rows.timeline, window, 10 * self.pace.lull) / spread
            for window, spread in zip(WINDOWS, self.average_spreads, strict=True)
        ]

    def _newness(self, levels: Doubles, sigmas: Doubles, rows: Ordered, places: Indices) -> Doubles:
        starts, groups = rows.starts, rows.timeline.groups
        distances = [
            states.newness(states.states(each, starts) / spreads[groups], starts, places)
            for each, spreads in zip((levels, sigmas), self.state_spreads, strict=True)
        ]
        # At first everything is new.
        trust = (
            (np.arange(len(starts)) - starts) / np.clip(0.15 * self.pace.length, 30, 600)
        ).clip(max=1)
        return np.asarray(np.maximum(distances[0], _MISSES_WEIGHT * distances[1]) * trust)


def _spreads(readings: Readings, misses: Doubles) -> Doubles:
    rounding = max(1e-9 * float(np.median(np.abs(readings.values))), 1e-300)
    misses = np.where(np.abs(misses) < rounding, 0, misses)
    pooled = robust_spread(misses) or 1e6 * rounding
    own = MAD_TO_SIGMA * medians(readings.groups, np.abs(misses), readings.group_count)
    # Where most misses are rounding, the median says nothing.
    own = np.where(own < pooled / 1e6, pooled, own)
    # Heavy tails are the series' nature. Steps show them, and a long incident adds only two.
    steps = np.abs(np.diff(misses / own[readings.groups], prepend=0))
    return np.asarray(own * max(1, np.quantile(steps, _TAIL) / _NORMAL_TAIL))


def _state_spreads(values: Doubles, rows: Ordered, pace: Pace) -> Doubles:
    """The values are in sigmas, so noise alone gives each part a spread of more than a tenth."""
    groups, counts = (
        rows.timeline.groups,
        np.bincount(rows.timeline.groups, None, pace.group_count).clip(1),
    )
    spreads = []
    for part in states.states(values, rows.starts).T:
        centred = part - (np.bincount(groups, part, pace.group_count) / counts)[groups]
        spreads.append(np.sqrt(np.bincount(groups, centred**2, pace.group_count) / counts))
    return np.column_stack(spreads).clip(0.1)
