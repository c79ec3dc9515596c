"""A reading that is wrong for its time, and a mild change that lasts."""

from collections.abc import Iterator
from typing import Any, ClassVar, Self

import numpy as np

from oddsift_core.features.base import (
    ODD_SIGMAS,
    Condition,
    Feature,
    Row,
    Sentence,
    high_and_low,
    versus,
)
from oddsift_core.features.columns import Columns
from oddsift_core.features.in_time.base import InTime
from oddsift_core.features.in_time.series import Series, Stretch
from oddsift_core.numeric.jit import Doubles
from oddsift_core.numeric.robust import unsoftened
from oddsift_core.series.averages import Averages
from oddsift_core.series.severity import KNEE
from oddsift_core.storable import storable
from oddsift_core.wording import rounded_beside, shown

_READING_WEIGHT, _AVERAGE_WEIGHT = 0.2, 0.5


def level_features(column: str, other: str, symptom: str, weight: float) -> list[Feature]:
    """Describe a miss and its `Averages`."""
    weights = {"reading": weight, "short": _AVERAGE_WEIGHT, "long": _AVERAGE_WEIGHT}
    return [
        Feature(
            name,
            column,
            other,
            is_plain=True,
            shows_drift=name == "reading",
            weight=weights[name],
            symptom=symptom,
        )
        for name in weights
    ]


def with_its_run(sentence: Sentence, reading: float, output: float) -> Sentence:
    """Say so where only an average is odd."""
    if not abs(reading) < ODD_SIGMAS < abs(output):
        return sentence
    way = "high" if output > 0 else "low"
    return sentence._replace(text=f"{sentence.text} The readings up to it run {way}.")


@storable
class Level(InTime):
    MARGIN: ClassVar[float] = 2.1

    averages: Averages

    @classmethod
    def fit_column(cls, series: Series, stretch: Stretch, column: str) -> Self:
        drift = Feature("drift", column, is_evidence=False, scale=None)
        features = [
            *level_features(column, series.clock.times.column, "level", _READING_WEIGHT),
            drift,
        ]
        return cls.of(series, features, Averages.fit(stretch.judged[column].misses, stretch.rows))

    def evidence(self, stretch: Stretch) -> list[Doubles]:
        judged = stretch.judged[self.column]
        trend = self.series.signals[self.column].baseline.trend
        averages = self.averages(
            judged.misses * trend.has_caught_up(stretch.rows.ages), stretch.rows
        )
        return [judged.misses, *averages, judged.drifts]

    def expected(self, columns: Columns, outputs: dict[Feature, Any]) -> Doubles:
        """Return what should have been read, or for a counter its rise, or NaN."""
        clock, drifts = self.series.clock, unsoftened(outputs[self.features[-1]], KNEE)
        seconds = columns.seconds(clock.times, local=True)
        return self.series.signals[self.column].expected(clock.groups(columns), seconds, drifts)

    def sentence(self, feature: Feature, row: Row) -> Sentence | None:
        name, clock, signal = self.column, self.series.clock, self.series.signals[self.column]
        [expected] = self.expected(row.columns(), row.outputs).tolist()
        if np.isnan(expected):
            return None
        where = f" for {clock.whose(row.values, 'this time', '{} at this time')}"
        if signal.is_counter:
            groups, miss = clock.groups(row.columns()), self.measured_in(row, "reading")
            [rise] = expected + miss * signal.spreads_at(groups, np.array([expected]))
            typical, about = (float(f"{each:.4g}") for each in (expected, rise))
            text = f"{name} rose by about {shown(about)}, where {shown(typical)} is typical{where}."
            sentence = Sentence(text, typical)
        elif (circle := signal.baseline.circle) and row.values[name] is not None:
            away = abs(float(circle.nearest(row.values[name] - expected, 0)))
            typical = rounded_beside(expected, row.values[name])
            text = f"{name} is {shown(row.values[name])}, {away:.3g} round from the typical"
            sentence = Sentence(f"{text} {shown(typical)}{where}.", typical)
        else:
            sentence = versus(name, row, expected, where)
        return with_its_run(sentence, row.outputs[self.features[0]], row.outputs[feature])

    def conditions(self, feature: Feature, values: Doubles) -> Iterator[Condition]:
        if feature.name == "reading" and not self.series.signals[self.column].is_counter:
            yield from high_and_low(feature, values, "for its time")
        if feature.name == "long":
            yield from high_and_low(feature, values, "for a long spell")
