"""A table of events: its entities, its time and its amount, and the rows that each row sees."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self, cast

import numpy as np
import polars as pl

from oddsift_core.features.columns import Columns
from oddsift_core.numeric.groups import numbered_groups, running_sums
from oddsift_core.numeric.jit import Doubles, Indices, Keys
from oddsift_core.series.trail import NOBODY, Subject, Trail
from oddsift_core.storable import storable
from oddsift_core.tables import Layout
from oddsift_core.tables.fingerprints import fingerprints, mix
from oddsift_core.tables.times import DAY, Times
from oddsift_core.wording import shown

_OPENING = 0.3  # Of the fitted rows.
_WIDEST, _NO_MONEY = 4.0, 0.3
_LARGEST = 1e100  # So that sums and products of amounts cannot overflow.


@dataclass(frozen=True)
class Among:
    """A frame's rows after the earlier ones that bear on them.

    Fitted rows see each other. A later row sees only those that arrived before it, so its
    evidence is the same however the rows are split into files.
    """

    trail: Trail
    wanted: slice
    sees_all: bool
    _groups: dict[tuple[int, ...], Indices] = field(default_factory=dict)

    @cached_property
    def order(self) -> Indices:
        """In which one row comes before another."""
        rows = np.arange(len(self.trail))
        return (np.argsort(self.trail.seconds, stable=True) if self.sees_all else rows).astype(
            np.int32
        )

    @cached_property
    def ones(self) -> Doubles:
        return np.ones(len(self.trail))

    @cached_property
    def days(self) -> Doubles:
        return np.asarray(np.floor(self.trail.seconds / DAY))

    def keys(self, subject: Subject, period: int = 0) -> Keys:
        """Equal for the rows of one subject, or for those that it has in one period of seconds."""
        keys = self.trail.keys(subject)
        if not period:
            return keys
        return keyed_with(keys, np.floor(self.trail.seconds / period) * period + period / 2)

    def groups(self, subject: Subject, period: int = 0) -> Indices:
        if (asked := (period, *subject)) not in self._groups:
            self._groups[asked] = numbered_groups(self.keys(subject, period))
        return self._groups[asked]

    def so_far(self, groups: Indices, values: Any) -> Doubles:
        """Sum over each row and those of its group before it."""
        return running_sums(groups, np.asarray(values, np.float64), self.order)

    def seen(self, groups: Indices, values: Any) -> Doubles:
        """Sum over all the rows of its group that each row sees, itself included."""
        if self.sees_all:
            return np.asarray(np.bincount(groups, values)[groups], np.float64)
        return self.so_far(groups, values)


@storable
class Parties:
    names: list[str]  # The most specific first.
    amount: str | None
    sign: int  # -1 where spending is written as negative. A trail's amounts are turned by it.
    typical_amount: float
    is_money: bool  # If not, it may be a size or a duration, and counts less.
    times: Times
    settled_second: float  # Before it, everyone is new.
    last_second: float
    has_hours: bool

    @classmethod
    def of(cls, layout: Layout, columns: Columns, times: Times | None) -> Self | None:
        names = [c.name for c in layout.columns if c.is_entity and c.role != "shown"]
        seconds = columns.seconds(times, local=True) if times and names else np.empty(0)
        if not (times and len(seconds := seconds[np.isfinite(seconds)])):
            return None
        names.sort(key=lambda name: -columns.frame[name].n_unique())
        likeness = {name: _like_an_amount(layout, columns, name) for name in columns.number_names}
        amount = max(filter(likeness.get, likeness), key=likeness.__getitem__, default=None)
        written = columns.frame[amount] if amount else pl.Series([1.0])
        sizes, sign = written.abs(), _sign_of(written)
        typical = cast(float, sizes.filter(sizes > 0).median())
        settled, last = np.quantile(seconds, [_OPENING, 0.999]).tolist()
        has_hours = bool((seconds % DAY).any())
        is_money = bool(amount and (likeness[amount] > _WIDEST or not has_hours))
        return cls(names, amount, sign, typical, is_money, times, settled, last, has_hours)

    @property
    def singles(self) -> list[list[int]]:
        return [[place] for place in range(len(self.names))]

    @property
    def pairs(self) -> list[list[int]]:
        return [[place, place + 1] for place in range(len(self.names) - 1)]

    @property
    def closest(self) -> list[int]:
        """The subject that says most exactly who dealt with whom."""
        return (self.pairs or self.singles)[0]

    def trail(self, columns: Columns) -> Trail:
        def read() -> Trail:
            frame, blank = columns.frame, np.zeros(len(columns), np.uint64)
            entities = [
                np.where(frame[name].is_null(), NOBODY, fingerprints([_folded(frame[name])], blank))
                for name in self.names
            ]
            written = frame[self.amount].to_numpy() if self.amount else blank
            amounts = self.sign * np.nan_to_num(written.astype(np.float64)).clip(
                -_LARGEST, _LARGEST
            )
            return Trail(np.array(entities), columns.seconds(self.times, local=True), amounts)

        return columns.once((self, "trail"), read)

    def among(self, columns: Columns) -> Among:
        def gathered() -> Among:
            own, past = self.trail(columns), columns.past.trails
            whole = Trail.concatenate([*(each[each.meets(own)] for each in past), own])
            return Among(whole, slice(len(whole) - len(own), None), sees_all=not past)

        return columns.once(self, gathered)

    def stakes(self, trail: Trail) -> Doubles:
        """What is at stake in each row, from 1 up."""
        return 1 + np.abs(trail.amounts) / self.typical_amount * self.is_money

    def weight_of(self, column: str) -> float:
        return 1 if self.is_money or column != self.amount else _NO_MONEY

    def who(self, subject: Subject, values: dict[str, Any]) -> str:
        names = (self.names[place] for place in reversed(subject))
        return " with ".join(f"{name} {shown(values[name])}" for name in names)


def keyed_with(keys: Keys, numbers: Doubles) -> Keys:
    return mix(keys, (np.nan_to_num(numbers) + 0.0).view(np.uint64))


def _folded(cells: pl.Series) -> pl.Series:
    return cells.str.to_lowercase() if cells.dtype == pl.String else cells


def _sign_of(amounts: pl.Series) -> int:
    return -1 if (amounts < 0).sum() > (amounts > 0).sum() else 1


def _like_an_amount(layout: Layout, columns: Columns, name: str) -> float:
    """Amounts nearly all have one sign, and many sizes apart. Money has cents or a sign."""
    values = columns.frame[name].drop_nulls().head(20_000).to_numpy().astype(np.float64)
    positive = np.abs(values[values * _sign_of(columns.frame[name]) > 0])
    if len(positive) <= 0.7 * len(values) or len(np.unique(positive)) < min(20, len(values) / 2):
        return 0.0
    low, high = np.quantile(positive, [0.05, 0.95])
    cents = 100 * positive.clip(max=1e12)
    has_cents = bool((cents % 100).any()) and np.allclose(cents, cents.round(), 0, 1e-3)
    unit = layout.column(name).unit or ""
    is_money = any(sign in unit for sign in ("$", "£", "€", "¥", "USD", "EUR", "GBP", "CHF"))
    spread = float(np.log(high / low))
    return (
        min(spread, _WIDEST) + _WIDEST * (has_cents + 2 * is_money)
        if spread > 1 or is_money
        else 0.0
    )
