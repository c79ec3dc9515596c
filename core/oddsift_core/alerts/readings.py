"""Signs among readings. An incident is about one group, whichever of its columns are out."""

import math
from functools import partial

import numpy as np

from oddsift_core.alerts.rows import Take
from oddsift_core.alerts.signs import Fault, Rhythm, Sign, Verdicts, recent_verdicts
from oddsift_core.alerts.silences import Silences
from oddsift_core.features.in_time.series import Series
from oddsift_core.numeric.jit import Doubles, Flags, Floats, Indices
from oddsift_core.review import Review
from oddsift_core.series.absence import length_of
from oddsift_core.series.episodes import SHOULDER
from oddsift_core.series.severity import CLEARLY_WORSE, odd_sizes
from oddsift_core.tables.times import DAY

_CALM_STEPS, _FLOOD_AFTER = 12, 5
_GROSS = 2.0  # Times the alarm level. A reading beyond it is never a habit.
_LEAST, _LEAST_NEW = 1.1, 1.3  # Times the alarm level. Noise is a new state now and then.
_HABIT_READINGS, _HABIT_TIMES, _ABOVE_HABIT = 2_048, 3, 1.15
_DAILY_TIMES, _JITTER = 2, 20 * 60  # Days, and seconds.


class ReadingWatch:
    def __init__(self, review: Review, take: Take, one_in: float | None, series: Series) -> None:
        self._ranking, self._take, self._series = review.ranking, take, series
        self._level = math.log(one_in) if one_in else None
        calm = max(series.pace.lull, (_CALM_STEPS + 0.5) * series.pace.step)
        self.rhythm = Rhythm(calm, calm, _FLOOD_AFTER, 2 * float(series.pace.pauses[-1]))
        events = recent_verdicts(review)
        peaks = review.cases.growth.peaks(events)
        judged = zip(events, self._faults(peaks), self._oddness(peaks), strict=True)
        self.verdicts = Verdicts((e, fault) for e, fault, oddness in judged if oddness > SHOULDER)
        dismissed = [event.row for event in events if event.label == "false_positive"]
        self.silences = Silences(review.ranking, series, dismissed)

    def signs(self, rows: Indices, allowed: Flags) -> list[Sign]:
        oddness, is_rare = self._oddness(rows), np.zeros(len(rows), bool)
        if self._level is not None:
            is_rare = self._ranking.surprises(rows, self._take) >= self._level
        is_odd = (oddness > 1) | is_rare
        picked = np.flatnonzero((is_odd | (oddness > SHOULDER)) & ~np.isnan(self._seconds(rows)))
        silent, resumed = self.silences.among(rows)
        signs = [sign for sign in silent if allowed[sign.row]]
        seconds = self._seconds(rows[picked]).tolist()
        for at, place, fault in zip(picked, seconds, self._faults(rows[picked]), strict=True):
            row = int(rows[at])
            if allowed[row] and not (fault.symptom.startswith("absence") and row in resumed):
                test = (
                    is_rare[at].__bool__
                    if self._level is not None
                    else partial(self._stands_out, row, fault)
                )
                signs.append(Sign(row, place, fault, bool(is_odd[at]), test, row))
        return sorted(signs, key=lambda sign: sign.raised_by)

    def place_of(self, row: int) -> float:
        return float(self._seconds(np.array([row], np.int32))[0])

    def _stands_out(self, row: int, fault: Fault) -> bool:
        """A mild incident is no news after several like it, or where many groups give chance more
        tries."""
        ranking, series = self._ranking, self._series
        earlier = ranking.around(row, _HABIT_READINGS)
        earlier = earlier[: np.flatnonzero(earlier == row)[0] + 1][-_HABIT_READINGS:]
        oddness, seconds = self._oddness(earlier), self._seconds(earlier)
        if _comes_daily(oddness, seconds, series.pace.step):
            return False
        if oddness[-1] > _GROSS:
            return True
        is_odd = oddness > 1
        starts = np.diff(seconds[is_odd], prepend=-np.inf) > self.rhythm.calm
        peaks = np.sort(np.maximum.reduceat(oddness[is_odd], np.flatnonzero(starts))[:-1])
        habit = _ABOVE_HABIT * peaks[-_HABIT_TIMES] if len(peaks) >= _HABIT_TIMES else 1
        groups = max(series.pace.group_count - 1, 1)
        by_chance = math.sqrt(1 + 2 * math.log(groups) / series.alarm**2)
        # The distances of states have a longer tail than misses do.
        least = _LEAST * by_chance if fault.column else _LEAST_NEW * by_chance**2
        return bool(oddness[-1] > max(habit, least))

    def _faults(self, rows: Indices) -> list[Fault]:
        ranking, vocabulary = self._ranking, self._series.clock.vocabulary
        symptoms = list(ranking.model.feature_map.symptoms)
        labels = [*vocabulary.labels, "new"] if vocabulary else [""]
        groups = ranking.course(rows, lambda course: course.track.groups).tolist()
        sizes = odd_sizes(ranking.course(rows, lambda course: course.severities))
        faults = []
        for group, own, oddness in zip(groups, sizes, self._oddness(rows).tolist(), strict=True):
            size = float(own[worst := int(np.abs(own).argmax())])
            column, symptom = symptoms[worst] if size else ("", "new state")
            if symptom == "absence":
                size = length_of((oddness - 1) * self._series.alarm, 0.5)
            way = "high" if size >= 0 else "low"
            size = abs(size) or oddness
            is_gross = bool(column) and size > _GROSS
            faults.append(Fault(repr(labels[group]), column, f"{symptom} {way}", size, is_gross))
        return faults

    def _oddness(self, rows: Indices) -> Floats:
        return self._ranking.course(rows, lambda course: course.oddness)

    def _seconds(self, rows: Indices) -> Doubles:
        return self._ranking.course(rows, lambda course: course.track.seconds)


def _comes_daily(oddness: Floats, seconds: Doubles, step: float) -> bool:
    """Whether about as much happened at this time on each of the days before. A job that starts a
    little early or late has no slot in a pattern."""
    lags = seconds[-1] - seconds[oddness > oddness[-1] / CLEARLY_WORSE]
    days = np.arange(1, _DAILY_TIMES + 1) * DAY
    return step < _JITTER and all((np.abs(lags - each) <= _JITTER).any() for each in days)
