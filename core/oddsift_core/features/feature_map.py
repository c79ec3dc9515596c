"""The fitted map from a table's columns to z-scored features."""

from functools import cached_property
from typing import Self, cast

import numpy as np
import polars as pl

from oddsift_core.errors import InvalidInputError
from oddsift_core.features.base import Columns, Encoder, Feature, Kind, Vocabulary
from oddsift_core.features.calendar import Calendar
from oddsift_core.features.categories import Category
from oddsift_core.features.groups import InGroup
from oddsift_core.features.in_time import Clock, InTime
from oddsift_core.features.novelty import Novelty
from oddsift_core.features.numbers import Numbers
from oddsift_core.features.pairs import Pair
from oddsift_core.numeric.jit import Doubles, Floats, Indices, Keys, Matrix, kernel
from oddsift_core.storable import storable
from oddsift_core.tables import Table
from oddsift_core.tables.fingerprints import fingerprints

NOTHING_VARIES = (
    "Nothing varies in this table: every row has the same features, so none can stand out. "
    "Check the columns' roles."
)


@storable
class FeatureMap:
    """Features come in three runs: evidence, context, and those that never varied.

    Models see the first two. The last can only show that a new row is unlike any before.
    """

    encoders: list[Encoder]
    number_names: list[str]
    label_names: list[str]
    features: list[Feature]
    evidence: int  # Where the first run ends,
    varying: int  # and the second.
    order: Indices  # Each feature's place among the encoders' outputs.
    means: Doubles
    spreads: Doubles
    lowest: Floats
    highest: Floats

    @classmethod
    def fit(cls, table: Table, *, as_series: bool | None = None) -> tuple[Self, Matrix]:
        """Return the map and the table's features. By default it decides if this is a series."""
        scored = [c for c in table.layout.columns if c.role in ("feature", "group")]
        number_names = [c.name for c in scored if (c.role, c.type) == ("feature", "number")]
        label_names = [c.name for c in scored if c.role == "group" or c.type in ("text", "boolean")]
        columns = Columns(table.frame, number_names)
        encoders = _fit_encoders(table, columns, label_names, as_series)
        features = [feature for encoder in encoders for feature in encoder.features]
        if not features:
            raise InvalidInputError(NOTHING_VARIES)
        raw = _encode(encoders, columns)
        means, spreads, lowest, highest = _moments(raw)
        varies = highest > lowest
        replaced = _replaced(encoders, features)
        is_evidence = varies & [each.is_evidence and each not in replaced for each in features]
        if not is_evidence.any():  # Only common categories: their combinations are all there is.
            is_evidence = varies & [feature.kind in ("level", "gap") for feature in features]
        if not is_evidence.any():
            raise InvalidInputError(NOTHING_VARIES)
        order = np.argsort(2 - varies - is_evidence.astype(int), kind="stable").astype(np.int32)
        means, spreads = means[order], np.where(varies, spreads, 1)[order]
        edges = _z_scored(np.array([lowest, highest], np.float32), order, means, spreads)
        fitted = cls(
            encoders=encoders,
            number_names=number_names,
            label_names=label_names,
            features=[features[position] for position in order],
            evidence=int(is_evidence.sum()),
            varying=int(varies.sum()),
            order=order,
            means=means,
            spreads=spreads,
            lowest=edges[0],
            highest=edges[1],
        )
        return fitted, _z_scored(raw, order[: fitted.varying], means, spreads)

    def measure(self, frame: pl.DataFrame) -> Matrix:
        """Return all three runs of features."""
        raw = _encode(self.encoders, Columns(frame, self.number_names))
        return _z_scored(raw, self.order, self.means, self.spreads)

    def transform(self, frame: pl.DataFrame) -> Matrix:
        """Return the features that models see."""
        return np.ascontiguousarray(self.measure(frame)[:, : self.varying])

    def positions(self, *kinds: Kind) -> Indices:
        """Return where models see the features of these kinds."""
        seen = self.features[: self.varying]
        return np.array([n for n, each in enumerate(seen) if each.kind in kinds], np.int32)

    @property
    def plain(self) -> Indices:
        """The features that say what a row is about: effort is measured on them.

        For a table of numbers they are its columns, z-scored.
        """
        own: list[Kind] = ["in_time", "spell"] if self.in_time else ["value", "level"]
        plain = self.positions(*own, "in_group", "pair", "rare")
        return plain if len(plain) else np.arange(self.evidence, dtype=np.int32)

    @cached_property
    def in_time(self) -> InTime | None:
        return next((each for each in self.encoders if isinstance(each, InTime)), None)

    def encoder_of(self, feature: Feature) -> Encoder:
        return self._encoders[feature.kind, feature.column, feature.other]

    @cached_property
    def _encoders(self) -> dict[tuple[str, str, str | None], Encoder]:
        return {(f.kind, f.column, f.other): each for each in self.encoders for f in each.features}

    def median_of(self, name: str) -> float:
        return float(cast(Numbers, self.encoders[0]).medians[self.number_names.index(name)])

    def value_at(self, position: int, z_score: float) -> float:
        """Turn a number's feature back into its own units."""
        feature, numbers = self.features[position], cast(Numbers, self.encoders[0])
        raw = z_score * self.spreads[position] + self.means[position]
        return numbers.value_of(self.number_names.index(feature.column), raw)

    def novelty(self, measured: Matrix) -> Novelty:
        return Novelty.of(measured, *self._usual_range)

    @cached_property
    def _usual_range(self) -> tuple[Floats, Floats]:
        """A rising series leaves its old range, and a new hour is no surprise in a short table."""
        unbounded = ("value", "small") if self.in_time else ()
        free = [
            each.kind in unbounded or (not each.is_evidence and each.kind in ("hour", "weekday"))
            for each in self.features
        ]
        reach = np.where(free, np.float32(1e10), np.float32(0))
        return self.lowest - reach, self.highest + reach

    def groups_and_seconds(self, frame: pl.DataFrame) -> tuple[Indices, Doubles]:
        """Place readings in time. Both are empty for a table that is no series."""
        if not self.in_time:
            return np.empty(0, np.int32), np.empty(0)
        clock, columns = self.in_time.clock, Columns(frame, [])
        return clock.groups(columns), columns.seconds(clock.column, local=False)

    def fingerprints(self, frame: pl.DataFrame, features: Matrix) -> Keys:
        """Return a key per row, equal where rows have the same values and the same evidence."""
        timed = [n for n in self.positions("hour", "weekday") if n < self.evidence]
        columns = [frame[name] for name in (*self.number_names, *self.label_names)]
        columns += [pl.Series(features[:, n]) for n in timed]
        return fingerprints(columns, np.zeros(frame.height, np.uint64))


def _fit_encoders(
    table: Table, columns: Columns, label_names: list[str], as_series: bool | None
) -> list[Encoder]:
    rng = np.random.default_rng(0)  # Features are the same for every session's seed.
    layout = table.layout
    vocabularies = {name: Vocabulary.of(table.frame[name]) for name in label_names}
    encoders: list[Encoder] = [Numbers.fit(columns, rng)] if columns.number_names else []
    encoders += map(Category.fit, vocabularies.values())
    encoders += Pair.fit_all(list(vocabularies.values()), columns, rng)
    group = vocabularies.get(layout.name_of("group") or "")
    clock = Clock(name, group) if (name := layout.name_of("time")) else None
    if clock and (_is_series(table, clock, columns) if as_series is None else as_series):
        encoders.append(InTime.fit(clock, columns))
    elif group:
        encoders += InGroup.fit_all(group, columns)
    for column in layout.columns:
        if column.role == "time" or (column.role == "feature" and column.type.startswith("date")):
            encoders.append(Calendar.fit(column.name, columns))
    return encoders


def _replaced(encoders: list[Encoder], features: list[Feature]) -> set[Feature]:
    """A summer's high or a large vendor's usual invoice is no anomaly, so some numbers count
    only against their own time or group."""
    if any(isinstance(encoder, InTime) for encoder in encoders):
        return {each for each in features if each.kind in ("value", "small", "hour", "weekday")}
    grouped = (each for each in encoders if isinstance(each, InGroup) and each.explains_tail)
    names = {encoder.features[0].column for encoder in grouped}
    return {each for each in features if each.kind == "value" and each.column in names}


def _is_series(table: Table, clock: Clock, columns: Columns) -> bool:
    """One invoice a day keeps a beat too. Events that have ids or categories give themselves
    away by having nothing to do with the one before."""
    timeline = clock.timeline(columns)
    if not (columns.number_names and timeline.is_regular()):
        return False
    roles = [(column.role, column.type) for column in table.layout.columns]
    may_be_events = ("id", "text") in roles or ("feature", "text") in roles
    return not may_be_events or any(map(timeline.has_memory, columns.numbers.T[:20]))


def _encode(encoders: list[Encoder], columns: Columns) -> Matrix:
    parts = [encoder.transform(columns).astype(np.float32, copy=False) for encoder in encoders]
    return np.ascontiguousarray(parts[0] if len(parts) == 1 else np.hstack(parts))


@kernel
def _moments(raw: Matrix) -> tuple[Doubles, Doubles, Floats, Floats]:
    """Return each column's mean, standard deviation, least and greatest value."""
    first = raw[0].astype(np.float64)  # Sums about a member lose no digits.
    sums, squares = np.zeros(len(first)), np.zeros(len(first))
    lowest, highest = raw[0].copy(), raw[0].copy()
    for row in range(len(raw)):
        for column in range(len(first)):
            value = raw[row, column]
            sums[column] += value - first[column]
            squares[column] += (value - first[column]) ** 2
            lowest[column] = min(lowest[column], value)
            highest[column] = max(highest[column], value)
    shifts = sums / len(raw)
    return first + shifts, np.sqrt(squares / len(raw) - shifts**2), lowest, highest


@kernel
def _z_scored(raw: Matrix, order: Indices, means: Doubles, spreads: Doubles) -> Matrix:
    scores = np.empty((len(raw), len(order)), np.float32)
    for row in range(len(raw)):
        for column in range(len(order)):
            score = (raw[row, order[column]] - means[column]) / spreads[column]
            scores[row, column] = min(max(score, -1e9), 1e9)
    return scores
