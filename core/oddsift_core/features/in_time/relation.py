"""Sensors that move together, until one of them does not."""

from collections.abc import Iterator
from typing import ClassVar, Self

import numpy as np

from oddsift_core.features.base import Condition, Feature, Row, Sentence, high_and_low, versus
from oddsift_core.features.in_time.base import InTime
from oddsift_core.features.in_time.level import level_features, with_its_run
from oddsift_core.features.in_time.series import Series, Stretch
from oddsift_core.numeric.jit import Doubles, Indices
from oddsift_core.numeric.relations import Relations
from oddsift_core.numeric.sampling import sample_rows
from oddsift_core.series.averages import Averages
from oddsift_core.series.signal import Signal
from oddsift_core.storable import storable
from oddsift_core.wording import shown

_SAMPLE_ROWS = 20_000
_MOST_COLUMNS = 40
_MISS_WEIGHT = 0.7
_FAR = 5.0  # In sigmas. Readings beyond it do not bend a line.


@storable
class Line:
    """One column as a line in others. The slopes hold in each group's own spreads."""

    column: str
    slopes: dict[str, float]

    def rest(self, series: Series, values: dict[str, Doubles], groups: Indices) -> Doubles:
        """Return the column less what its partners explain."""
        signals = {name: series.signals[name] for name in (self.column, *self.slopes)}
        evened = {
            name: signal.scale.evened(values[name], groups) for name, signal in signals.items()
        }
        own = signals[self.column].spreads[groups]
        explained = (
            slope * own / signals[name].spreads[groups] * evened[name]
            for name, slope in self.slopes.items()
        )
        with np.errstate(over="ignore", invalid="ignore"):
            return np.asarray((evened[self.column] - sum(explained)).clip(-1e290, 1e290))

    def refined(self, series: Series, stretch: Stretch) -> "Line":
        """Each column's patterns were fitted apart, and their errors flatten the first slopes."""
        rows, rest = stretch.rows, self.rest(series, stretch.values, stretch.rows.groups)
        signal = Signal.fit(rest, rows, is_evened=True)
        units = (signal.spreads / series.signals[self.column].spreads)[rows.groups]
        left = signal.judge(rest, rows).misses.clip(-_FAR, _FAR) * units
        partners = np.column_stack([stretch.judged[name].misses for name in self.slopes])
        is_calm = (np.abs(partners) < _FAR).all(axis=1)
        changes = np.linalg.lstsq(partners[is_calm], np.nan_to_num(left[is_calm]), rcond=None)[0]
        slopes = (changes + list(self.slopes.values())).tolist()
        return Line(self.column, dict(zip(self.slopes, slopes, strict=True)))


@storable
class Relation(InTime):
    """What a line leaves is judged as a series of its own."""

    MARGIN: ClassVar[float] = 2.1

    line: Line
    signal: Signal
    averages: Averages

    @classmethod
    def fit_column(cls, series: Series, stretch: Stretch, column: str) -> Self | None:
        if not (line := _line_for(column, series, stretch)):
            return None
        rows, line = stretch.rows, line.refined(series, stretch)
        rest = line.rest(series, stretch.values, rows.groups)
        signal = Signal.fit(rest, rows, is_evened=True)
        averages = Averages.fit(signal.judge(rest, rows).misses, rows)
        features = level_features(column, next(iter(line.slopes)), "relation", _MISS_WEIGHT)
        return cls.of(series, features, line, signal, averages)

    def evidence(self, stretch: Stretch) -> list[Doubles]:
        rows, members = stretch.rows, (self.column, *self.line.slopes)
        rest = self.line.rest(self.series, stretch.values, rows.groups)
        # Where one side is far out, that is the fault, and the relation only echoes it.
        furthest = np.abs([stretch.judged[name].misses for name in members]).max(axis=0)
        misses = self.signal.judge(rest, rows).misses * (furthest < self.series.alarm)
        return [misses, *self.averages(misses, rows)]

    def sentence(self, feature: Feature, row: Row) -> Sentence | None:
        clock, value = self.series.clock, row.values[self.column]
        scale, groups = self.series.signals[self.column].scale, clock.groups(row.columns())
        if value is None or not abs(miss := self.measured_in(row, "reading")) > 0.01:
            return None
        evened = scale.evened(np.array([value], float), groups) - miss * self.signal.spreads[groups]
        [expected] = scale.as_written(evened, groups).tolist()
        others = " and ".join(f"{name} is {shown(row.values[name])}" for name in self.line.slopes)
        where = f"{clock.whose(row.values, '', ' for {}')} where {others}"
        sentence = versus(self.column, row, expected, where)
        return with_its_run(sentence, row.outputs[self.features[0]], row.outputs[feature])

    def conditions(self, feature: Feature, values: Doubles) -> Iterator[Condition]:
        if feature.name == "reading":
            yield from high_and_low(feature, values, f"for its {feature.other}")


def _line_for(column: str, series: Series, stretch: Stretch) -> Line | None:
    """Fit it on the misses, since any two columns with a daily pattern go together."""
    signals = series.signals.items()
    names = [n for n, each in signals if not (each.is_counter or each.baseline.circle)]
    if column not in (names := names[:_MOST_COLUMNS]) or len(names) < 2:
        return None
    picks = sample_rows(stretch.rows.wanted, _SAMPLE_ROWS, np.random.default_rng(0))
    misses = np.column_stack([stretch.judged[name].misses[picks] for name in names])
    found = Relations.fit(
        misses.clip(-_FAR, _FAR).astype(np.float32), np.arange(len(names), dtype=np.int32)
    )
    seen = set()
    for target, partners, slopes in zip(found.targets, found.partners, found.slopes, strict=True):
        members = frozenset([target, *partners])
        if names[target] == column and members not in seen:
            pairs = zip(partners, slopes.tolist(), strict=True)
            return Line(column, {names[partner]: slope for partner, slope in pairs if slope})
        seen.add(members)
    return None
