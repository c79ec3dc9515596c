"""A level, a spread or a shape that the series has not had before."""

from collections.abc import Iterator
from typing import ClassVar, Self

import numpy as np

from oddsift_core.features.base import ODD_SIGMAS, Condition, Feature, Row, Sentence
from oddsift_core.features.in_time.base import InTime
from oddsift_core.features.in_time.series import Series, Stretch
from oddsift_core.numeric.jit import Doubles
from oddsift_core.numeric.parallel import at_once, side_by_side
from oddsift_core.series.states import STATE_READINGS, States
from oddsift_core.storable import storable

_VALUES_SIGMAS, _MISSES_SIGMAS = 2.2, 1.8  # Per unit of distance.
_VALUES_WEIGHT, _MISSES_WEIGHT = 1.25, 0.8
_SUPPORT = 1.5


@storable
class NewState(InTime):
    MARGIN: ClassVar[float] = 1.7

    of_values: States
    of_misses: States

    @classmethod
    def fit_column(cls, series: Series, stretch: Stretch, column: str) -> Self:
        time, judged = series.clock.times.column, stretch.judged[column]
        features = [
            Feature("values", column, time, weight=_VALUES_WEIGHT),
            Feature("misses", column, time, weight=_MISSES_WEIGHT),
        ]
        states = side_by_side(
            lambda own: States.fit(own, stretch.rows), (judged.levels, judged.misses)
        )
        return cls.of(series, features, *states)

    def evidence(self, stretch: Stretch) -> list[Doubles]:
        judged = stretch.judged[self.column]
        of_values, of_misses = at_once(
            lambda: self.of_values.newness(judged.levels, judged, stretch.rows),
            lambda: self.of_misses.newness(judged.misses, judged, stretch.rows),
        )
        # The first weekend is new, but it is no news if the pattern expects it.
        is_first_turn = stretch.rows.ages < judged.turn + STATE_READINGS * bool(judged.turn)
        of_values = np.where(is_first_turn, np.minimum(of_values, _SUPPORT * of_misses), of_values)
        # Neither a gap nor a reading that is just as expected can be blamed.
        is_off = judged.misses != 0
        return [_VALUES_SIGMAS * of_values * is_off, _MISSES_SIGMAS * of_misses * is_off]

    def sentence(self, feature: Feature, row: Row) -> Sentence | None:
        sentence = row.sentence_on(self.column)
        if row.outputs[feature] < self.series.alarm:
            return sentence
        return sentence._replace(text=f"{sentence.text} It has not moved like this lately.")

    def conditions(self, feature: Feature, values: Doubles) -> Iterator[Condition]:
        yield Condition(self.column, f"{self.column} moving in a new way", values > ODD_SIGMAS)
