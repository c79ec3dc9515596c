"""A sudden step in a series that wanders smoothly. Beside the wandering, it may be small."""

from collections.abc import Iterator
from typing import ClassVar, Self

import numpy as np

from oddsift_core.features.base import ODD_SIGMAS, Condition, Feature, Row, Sentence
from oddsift_core.features.in_time.base import InTime
from oddsift_core.features.in_time.series import Series, Stretch
from oddsift_core.numeric.jit import Doubles
from oddsift_core.numeric.robust import robust_spread
from oddsift_core.storable import storable

_JUMP_WEIGHT = 0.5
_SMOOTH = 0.85  # The steps' spread, as a share of the misses'. Above it they say nothing more.


@storable
class Jump(InTime):
    MARGIN: ClassVar[float] = 2.1

    spread: float

    @classmethod
    def fit_column(cls, series: Series, stretch: Stretch, column: str) -> Self | None:
        misses = stretch.judged[column].misses
        spread = robust_spread(misses - _just_before(misses, stretch))
        if not 0 < spread < _SMOOTH * robust_spread(misses):
            return None
        time = series.clock.times.column
        feature = Feature("jump", column, time, weight=_JUMP_WEIGHT)
        return cls.of(series, [feature], spread)

    def evidence(self, stretch: Stretch) -> list[Doubles]:
        misses = stretch.judged[self.column].misses
        before = _just_before(misses, stretch)
        is_recovery = np.abs(before) >= np.maximum(2 * np.abs(misses), ODD_SIGMAS)
        return [(misses - before) * (~is_recovery & (stretch.rows.ages >= 3)) / self.spread]

    def sentence(self, feature: Feature, row: Row) -> Sentence:
        sentence, output = row.sentence_on(self.column), row.outputs[feature]
        how = " It left its course suddenly." * bool(abs(output) > 2)
        return sentence._replace(text=sentence.text + how)

    def conditions(self, feature: Feature, values: Doubles) -> Iterator[Condition]:
        yield Condition(self.column, f"a sudden step in {self.column}", np.abs(values) > ODD_SIGMAS)


def _just_before(misses: Doubles, stretch: Stretch) -> Doubles:
    """The median of three, so that the reading after a spike is not held against the spike."""
    places, starts = np.arange(len(misses)), stretch.rows.starts
    a, b, c = (misses[np.maximum(places - lag, starts)] for lag in (1, 2, 3))
    return np.asarray(np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c)))
