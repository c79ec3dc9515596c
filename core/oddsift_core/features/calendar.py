"""The hour and the weekday. How early or late a date is never counts."""

from typing import Self

import numpy as np

from oddsift_core.features.base import Columns, Feature, Values
from oddsift_core.features.categories import rarities
from oddsift_core.numeric.jit import Doubles, Indices
from oddsift_core.storable import storable
from oddsift_core.tables.times import DAY

_THURSDAY = 3  # The first day of 1970.
_LEAST_CYCLES = 3  # In a shorter table, an hour or a day is rare only for being at its edge.
_LEAST_ROWS = 200


def hours_and_weekdays(seconds: Values) -> tuple[Indices, Indices]:
    """Monday is 0. A missing time has the hour 24 and the weekday 7."""
    known = ~np.isnan(seconds)
    days, rest = np.divmod(np.where(known, seconds, 0), DAY)
    hours, weekdays = np.where(known, rest // 3600, 24), np.where(known, (days + _THURSDAY) % 7, 7)
    return hours.clip(0, 24).astype(np.int32), weekdays.astype(np.int32)


@storable
class Calendar:
    features: list[Feature]
    hour_rarities: Doubles
    weekday_rarities: Doubles
    hour_counts: Indices
    weekday_counts: Indices

    @classmethod
    def fit(cls, name: str, columns: Columns) -> Self:
        seconds = columns.seconds(name, local=True)
        known = seconds[~np.isnan(seconds)]
        days = np.ptp(known) / DAY if len(known) >= _LEAST_ROWS else 0
        hours, weekdays = hours_and_weekdays(seconds)
        hour_counts = np.bincount(hours, minlength=25).astype(np.int32)
        weekday_counts = np.bincount(weekdays, minlength=8).astype(np.int32)
        features = [Feature("hour", name, True), Feature("weekday", name, True)]
        features += [Feature("hour", name, False)] * 2 + [Feature("weekday", name, False)]
        return cls(
            features,
            rarities(hour_counts) * (days >= _LEAST_CYCLES),
            rarities(weekday_counts) * (days >= 7 * _LEAST_CYCLES),
            hour_counts,
            weekday_counts,
        )

    def transform(self, columns: Columns) -> Values:
        hours, weekdays = hours_and_weekdays(columns.seconds(self.features[0].column, local=True))
        angles = hours * (np.pi / 12)
        rare = [self.hour_rarities[hours], self.weekday_rarities[weekdays]]
        return np.column_stack([*rare, np.cos(angles), np.sin(angles), weekdays])
