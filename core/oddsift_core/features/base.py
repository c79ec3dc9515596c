"""What every encoder offers, and the views of a table that they share."""

from collections.abc import Sequence
from functools import cached_property
from itertools import repeat
from typing import Any, Literal, Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray

from oddsift_core.numeric.jit import Indices
from oddsift_core.storable import storable
from oddsift_core.tables.times import seconds_of

Values = NDArray[np.float64]
Kind = Literal[
    "value",  # A number as it is.
    "small",  # How far a heavy-tailed amount falls short, which its long upper tail would hide.
    "gap",  # Whether a number is missing.
    "in_group",  # A number against its group's.
    "in_time",  # A number against its trend and its daily and weekly pattern.
    "spell",  # The same, averaged over neighbouring readings.
    "rare",  # How rare a category is.
    "pair",  # How rare a category is, given another.
    "level",  # Which category it is.
    "hour",
    "weekday",
]
SAMPLE_ROWS = 50_000
MAD_TO_SIGMA = 1.4826


@storable
class Feature:
    """Evidence can make a row look anomalous. The rest only helps to say which rows are alike."""

    kind: Kind
    column: str
    is_evidence: bool
    other: str | None = None  # The column that it is judged against.


class Columns:
    """A frame's columns as arrays, each converted once."""

    def __init__(self, frame: pl.DataFrame, number_names: Sequence[str]) -> None:
        self.frame, self.number_names = frame, list(number_names)
        self._seconds: dict[tuple[str, bool], Values] = {}
        self.codes: dict[str, Indices] = {}  # Filled in by each column's Vocabulary.

    def __len__(self) -> int:
        return self.frame.height

    @cached_property
    def numbers(self) -> Values:
        """Rows by `number_names`, with NaN for a gap."""
        if len(self) == 1:  # Each polars call costs more than the rest of a served row's features.
            row = self.frame.row(0, named=True)
            return np.array([[row[name] for name in self.number_names]], np.float64)
        if not self.number_names:
            return np.empty((len(self), 0))
        return self.frame.select(self.number_names).to_numpy().astype(np.float64, copy=False)

    def seconds(self, name: str, *, local: bool) -> Values:
        if (name, local) not in self._seconds:
            self._seconds[name, local] = seconds_of(self.frame.get_column(name), local=local)
        return self._seconds[name, local]


class Encoder(Protocol):
    @property
    def features(self) -> list[Feature]: ...

    def transform(self, columns: Columns) -> NDArray[np.floating]:
        """Return rows by `features`: finite, and small enough to square in a float32."""


@storable
class Vocabulary:
    """A column's categories, the commonest first. A gap is a category like any other."""

    column: str
    labels: list[Any]
    counts: Indices

    @classmethod
    def of(cls, values: pl.Series) -> "Vocabulary":
        counted = (
            values.alias("label").value_counts().sort("count", "label", descending=[True, False])
        )
        return cls(
            values.name, counted["label"].to_list(), counted["count"].to_numpy().astype(np.int32)
        )

    @cached_property
    def code_of(self) -> dict[Any, int]:
        return {label: code for code, label in enumerate(self.labels)}

    @cached_property
    def rows(self) -> int:
        return int(self.counts.sum())

    def codes(self, columns: Columns) -> Indices:
        """Number the rows' categories. One that was never seen gets the number after the last."""
        if self.column not in columns.codes:
            labels = columns.frame.get_column(self.column).to_list()
            found = map(self.code_of.get, labels, repeat(len(self.labels)))
            columns.codes[self.column] = np.fromiter(found, np.int32, len(labels))
        return columns.codes[self.column]


def robust_spread(deviations: Values) -> float:
    """A standard deviation that outliers do not move, and that is 0 only if all are."""
    sizes = np.abs(deviations[~np.isnan(deviations)])
    if not sizes.any():
        return 0.0
    return float(MAD_TO_SIGMA * np.median(sizes) or sizes.mean() * MAD_TO_SIGMA)


def softened(values: Any, knee: float) -> Any:
    """Leave values up to the knee as they are, and let larger ones grow only as a logarithm."""
    sizes = np.abs(values)
    if not (sizes > knee).any():
        return values
    beyond = np.log(np.clip(sizes, knee, 1e300) / knee)
    return np.where(sizes > knee, np.sign(values) * knee * (1 + beyond), values)
