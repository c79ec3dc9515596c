"""Readings judged against their trend, their patterns and the readings before them."""

from collections.abc import Iterator
from datetime import timedelta
from functools import reduce
from itertools import repeat
from statistics import NormalDist
from typing import Self

import numpy as np

from oddsift_core.features.base import (
    ODD_SIGMAS,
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
from oddsift_core.numeric.jit import Doubles, Floats, Matrix
from oddsift_core.numeric.parallel import side_by_side
from oddsift_core.numeric.robust import unsoftened
from oddsift_core.series.absence import length_of
from oddsift_core.series.past import Track
from oddsift_core.series.severity import severities
from oddsift_core.series.signal import EVIDENCE, KNEE, LEVELS, Ordered, Pace, Signal
from oddsift_core.storable import storable
from oddsift_core.wording import rounded_beside, shown, spell_of

_FALSE_ALARMS = 0.001  # The share of ordinary readings that look odd by chance.
_MOST_ODD = 0.15  # The alarm level rises until no more readings are odd,
_HIGHEST_ALARM = 10.0  # but not so far as to pass over a long, plain incident.
_IS_LEVEL = np.isin(EVIDENCE, LEVELS)
_IS_ABSENCE = np.isin(EVIDENCE, ["silence", "stuck"])


@storable
class InTime(Encoder):
    features: list[Feature]  # Per number column, its EVIDENCE.
    clock: Clock
    pace: Pace
    signals: dict[str, Signal]
    alarm: float  # A reading is odd where some feature passes this.

    @classmethod
    def fit_all(cls, source: Source) -> list[Self]:
        return [cls._fit(source.series, source.columns)] if source.series else []

    @classmethod
    def _fit(cls, clock: Clock, columns: Columns) -> Self:
        rows, values = _in_order(clock.track(columns), past=[])
        timeline, names = rows.timeline, columns.number_names
        length = len(timeline.rows) // len(np.unique(timeline.groups))
        pace = Pace(clock.group_count, timeline.usual_step(), length)
        signals = list(side_by_side(lambda own: Signal.fit(own, rows, pace), values))
        features = [
            Feature(
                kind,
                name,
                clock.times.column,
                scale="sigmas",
                is_plain=bool(is_level),
                shows_drift=kind == "reading",
                follows_the_past=True,
            )
            for name in names
            for kind, is_level in zip(EVIDENCE, _IS_LEVEL, strict=True)
        ]
        straying = reduce(np.maximum, map(Signal.straying, signals, values, repeat(rows)))
        by_chance = -NormalDist().inv_cdf(_FALSE_ALARMS / 2 / len(LEVELS) / len(names))
        alarm = np.clip(np.quantile(straying, 1 - _MOST_ODD), by_chance, _HIGHEST_ALARM)
        return cls(features, clock, pace, dict(zip(names, signals, strict=True)), float(alarm))

    def expected(self, columns: Columns, name: str) -> Values:
        """Return what a column should have read, or for a counter its rise, or NaN."""
        seconds = columns.seconds(self.clock.times, local=True)
        return self.signals[name].expected(self.clock.groups(columns), seconds)

    def transform(self, columns: Columns) -> Matrix:
        track = self.clock.track(columns)
        rows, values = _in_order(track, past := columns.past.before(track))
        own = rows.timeline.rows[rows.wanted] - sum(map(len, past))
        result = np.zeros((len(columns), len(self.signals), len(EVIDENCE)), np.float32)
        pairs = list(zip(self.signals.values(), values, strict=True)) if len(own) else []
        evidence = side_by_side(lambda pair: pair[0].evidence(pair[1], rows)[rows.wanted], pairs)
        for position, each in enumerate(evidence):
            result[own, position] = each
        return result.reshape(len(columns), len(self.features))

    def severities(self, sigmas: Doubles) -> Floats:
        """Read these features as `series/severity.py` needs them. An absence has no size, and
        counts as a column of its own."""
        by_column = sigmas.reshape(len(sigmas), len(self.signals), len(EVIDENCE))
        signs = np.sign(by_column) * (np.abs(by_column) > self.alarm)
        lasting = np.sign(signs[..., _IS_LEVEL].sum(axis=2))
        is_absent = signs[..., _IS_ABSENCE].any(axis=2)
        sizes = unsoftened(by_column[..., 0], KNEE) / self.alarm
        return severities(
            np.hstack([sizes, is_absent]),
            np.hstack([np.where(signs[..., 0], signs[..., 0], lasting), is_absent]),
        )

    def sentence(self, feature: Feature, row: Row) -> Sentence | None:
        name, signal = feature.column, self.signals[feature.column]
        [expected], output = (
            self.expected(row.columns(), name).tolist(),
            row.outputs[feature.name, name],
        )
        if feature.name == "silence" and output > 0.1:
            lasted = spell_of(timedelta(seconds=length_of(output, signal.usual_silence)))
            return Sentence(f"{name} had no reading for {lasted} before this.", None)
        if feature.name == "stuck" and output > 0.1:
            count = round(length_of(output, signal.usual_repeats))
            return Sentence(
                f"{name} has stayed at {shown(row.values[name])} for {count:,} readings.", None
            )
        if np.isnan(expected):
            return None
        sigmas = row.outputs["reading", name]
        if signal.is_counter:
            spread = signal.spreads[self.clock.groups(row.columns())[0]]
            rise = expected + float(unsoftened(sigmas, KNEE)) * spread
            typical = rounded_beside(expected, rise)
            about = shown(rounded_beside(rise, expected))
            text = f"{name} rose by about {about}, where {shown(typical)} is typical for this time."
        else:
            text, typical = versus(name, row, expected, " for this time")
        if abs(sigmas) < ODD_SIGMAS < abs(output):
            if feature.name in LEVELS:
                text += f" The readings around it run {'high' if output > 0 else 'low'}."
            else:
                text += " It has not moved like this before."
        return Sentence(text, typical)

    def conditions(self, feature: Feature, values: Doubles) -> Iterator[Condition]:
        if feature.name == "reading" and not self.signals[feature.column].is_counter:
            yield from high_and_low(feature, values, "for its time")


def _in_order(new: Track, past: list[Track]) -> tuple[Ordered, list[Doubles]]:
    """Return the new rows among their past, and each column's values in that order."""
    track = Track.concatenate([*past, new])
    timeline = track.timeline()
    wanted = np.flatnonzero(timeline.rows >= len(track) - len(new)).astype(np.int32)
    values = [column[timeline.rows] for column in track.values.T]
    return Ordered(timeline, track.local_seconds[timeline.rows], wanted), values
