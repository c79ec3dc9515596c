"""What the encoders of readings share: their order, their past, and one scale."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np

from oddsift_core.features.base import Encoder, Feature, Row
from oddsift_core.features.columns import Columns
from oddsift_core.features.in_time.series import Series, Stretch
from oddsift_core.features.source import Source
from oddsift_core.numeric.jit import Doubles, Matrix
from oddsift_core.numeric.parallel import side_by_side
from oddsift_core.numeric.robust import softened, unsoftened
from oddsift_core.series.habits import usual_peaks
from oddsift_core.series.severity import KNEE
from oddsift_core.storable import storable

_NOISE_ALLOWANCE = (
    0.8  # In sigmas. It keeps the peaks of normal noise from raising the alarm level.
)


@storable
class InTime(Encoder):
    """Evidence on one column, in sigmas. It depends only on a reading and those before it, so it
    is the same however the rows arrive. A subclass writes `fit_column`, `evidence` and `sentence`.
    """

    # In a series that often strays, the alarm lies so many times above the usual peak.
    MARGIN: ClassVar[float] = 0.0

    features: list[Feature]
    series: Series
    restlessness: Doubles  # Shape (groups, features). The evidence is divided by it.

    @classmethod
    def fit_column(cls, series: Series, stretch: Stretch, column: str) -> Self | None:
        """Return the encoder, made by `of`."""
        raise NotImplementedError

    def evidence(self, stretch: Stretch) -> Sequence[Doubles]:
        """Return each feature's value at every place, or at least at the wanted ones."""
        raise NotImplementedError

    @classmethod
    def fit_all(cls, source: Source) -> list[Self]:
        if not (series := source.series):
            return []
        stretch = series.stretch(source.columns)

        def fit(column: str) -> Any:
            fitted = cls.fit_column(series, stretch, column)
            return fitted._calmed(source.columns) if fitted and cls.MARGIN else fitted

        return [each for each in side_by_side(fit, list(series.signals)) if each]

    @classmethod
    def of(cls, series: Series, features: list[Feature], *own_fields: Any) -> Self:
        following = [
            replace(each, scale=each.scale and "sigmas", follows_the_past=True, is_bounded=False)
            for each in features
        ]
        calm = np.ones((series.pace.group_count, len(features)))
        return cls(following, series, calm, *own_fields)

    @property
    def column(self) -> str:
        return self.features[0].column

    def transform(self, columns: Columns) -> Matrix:
        stretch = self.series.stretch(columns)
        scales = self.restlessness[stretch.rows.groups[stretch.rows.wanted]]
        result = np.zeros((len(columns), len(self.features)), np.float32)
        result[stretch.positions] = softened(self._measured(columns) / scales, KNEE)
        return result

    def measured_in(self, row: Row, name: str) -> float:
        """Return what `evidence` gave for a row."""
        position = [each.name for each in self.features].index(name)
        scale = self.restlessness[self.series.clock.groups(row.columns())[0], position]
        return float(unsoftened(row.outputs[self.features[position]], KNEE) * scale)

    def _measured(self, columns: Columns) -> Matrix:
        def measure() -> Matrix:
            stretch = self.series.stretch(columns)
            wanted = [each[stretch.rows.wanted] for each in self.evidence(stretch)]
            return np.column_stack(wanted).clip(-1e30, 1e30).astype(np.float32)

        return columns.once(self.features[0], measure)

    def _calmed(self, columns: Columns) -> Self:
        """What a series does all the time is no news."""
        rows = self.series.stretch(columns).rows
        sizes = np.abs(self._measured(columns)).T
        # Only the feature that gives a symptom's size can tell a gross fault from the rest.
        peaks = [
            usual_peaks(own, rows, may_recur=bool(self.features[0].symptom) and not position)
            for position, own in enumerate(sizes)
        ]
        scales = self.MARGIN * (np.column_stack(peaks) - _NOISE_ALLOWANCE) / self.series.alarm
        is_evidence = [each.is_evidence for each in self.features]
        return replace(self, restlessness=(scales * is_evidence).clip(1))
