"""The fitted map from a table's columns to z-scored features."""

from typing import Self

import numpy as np
import polars as pl

from oddsift_core.errors import InvalidInputError
from oddsift_core.features.base import Columns, Encoder, Feature, Vocabulary
from oddsift_core.features.calendar import Calendar
from oddsift_core.features.categories import Category
from oddsift_core.features.fingerprints import fingerprints
from oddsift_core.features.groups import InGroup
from oddsift_core.features.numbers import Numbers
from oddsift_core.features.pairs import Pair
from oddsift_core.jit import Doubles, Floats, Indices, Keys, Matrix, kernel
from oddsift_core.storable import storable
from oddsift_core.tables import Table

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
    def fit(cls, table: Table) -> tuple[Self, Matrix]:
        """Return the map, and the table's features."""
        layout = table.layout
        scored = [column for column in layout.columns if column.role in ("feature", "group")]
        number_names = [column.name for column in scored if column.type == "number"]
        label_names = [column.name for column in scored if column.type in ("text", "boolean")]
        columns = Columns(table.frame, number_names)
        encoders = _fit_encoders(table, columns, label_names)
        features = [feature for encoder in encoders for feature in encoder.features]
        if not features:
            raise InvalidInputError(NOTHING_VARIES)
        raw = _encode(encoders, columns)
        means, spreads, lowest, highest = _moments(raw)
        varies = highest > lowest
        is_evidence = varies & [feature.is_evidence for feature in features]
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

    @property
    def plain(self) -> Indices:
        """The features that are the table's own columns, z-scored: effort is measured on them."""
        kinds = [feature.kind for feature in self.features[: self.varying]]
        plain = np.flatnonzero(np.isin(kinds, ["value", "level"]))
        return (plain if len(plain) else np.arange(self.evidence)).astype(np.int32)

    def fingerprints(self, frame: pl.DataFrame, features: Matrix) -> Keys:
        """Return a key per row, equal where rows have the same values and the same evidence."""
        kinds = [feature.kind for feature in self.features[: self.evidence]]
        timed = np.flatnonzero(np.isin(kinds, ["hour", "weekday"]))
        columns = [frame[name] for name in (*self.number_names, *self.label_names)]
        return fingerprints([*columns, *(pl.Series(features[:, n]) for n in timed)])


def _fit_encoders(table: Table, columns: Columns, label_names: list[str]) -> list[Encoder]:
    rng = np.random.default_rng(0)  # Features are the same for every session's seed.
    layout = table.layout
    vocabularies = {name: Vocabulary.of(table.frame[name]) for name in label_names}
    encoders: list[Encoder] = [Numbers.fit(columns, rng)] if columns.number_names else []
    encoders += map(Category.fit, vocabularies.values())
    encoders += Pair.fit_all(list(vocabularies.values()), columns, rng)
    if group := layout.name_of("group"):
        encoders += InGroup.fit_all(vocabularies[group], columns)
    for column in layout.columns:
        if column.role == "time" or (column.role == "feature" and column.type.startswith("date")):
            encoders.append(Calendar.fit(column.name, columns))
    return encoders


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
