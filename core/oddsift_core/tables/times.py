"""A table's times as instants, whether it holds dates, numbers, or parts in several columns."""

from typing import Literal, Self

import numpy as np
import polars as pl

from oddsift_core.numeric.jit import Doubles
from oddsift_core.storable import storable
from oddsift_core.tables.kinds.dates import seconds_of_day
from oddsift_core.tables.table import Table, TimePart

DAY = 86_400
_PLAUSIBLE_EPOCHS = (4e8, 4.2e9)  # 1982 to 2103.
_SERIAL_DAYS = (30_000, 75_000)
_SERIAL_OF_1970 = 25_569
_SECONDS_IN: dict[TimePart, int] = {"hour": 3600, "minute": 60, "second": 1}
_Spelling = Literal["dates", "compact", "serial", "ticks"]


def is_epoch(numbers: pl.Series) -> bool:
    return _epoch_unit(numbers) is not None


def is_day_number(numbers: pl.Series) -> bool:
    """Whether the numbers are a spreadsheet's serial days, or days written as 20240131."""
    return _spelling_of(numbers) in ("compact", "serial")


@storable
class Times:
    """How to read the times. It is settled on the fitted rows, since a lone number says little."""

    parts: dict[TimePart, str]  # The column for each part, the coarsest first.
    spelling: _Spelling = "dates"
    ticks_per_second: int = 1

    @classmethod
    def of(cls, table: Table) -> Self | None:
        parts = table.layout.time_parts
        return cls.from_parts(table.frame, parts) if parts else None

    @classmethod
    def from_parts(cls, frame: pl.DataFrame, named: dict[TimePart, str]) -> Self:
        parts = dict(sorted(named.items(), key=lambda part: part[0] not in ("date", "year")))
        if "date" not in parts:
            return cls(parts)
        dates = frame[parts["date"]]
        spelling = _spelling_of(dates)
        return cls(parts, spelling, (spelling == "ticks" and _epoch_unit(dates)) or 1)

    @property
    def column(self) -> str:
        return next(iter(self.parts.values()))

    def seconds(self, frame: pl.DataFrame, *, local: bool = False) -> Doubles:
        """Return seconds since 1970, or NaN. With `local`, they count on the wall clock."""
        cells = {part: frame.get_column(name) for part, name in self.parts.items()}
        seconds = self._whole(cells["date"], local) if "date" in cells else _from_the_year(cells)
        if "clock" in cells:
            seconds = seconds + _floats(seconds_of_day(cells["clock"]))
        for part in _SECONDS_IN:
            if part in cells:
                seconds = seconds + _SECONDS_IN[part] * _floats(cells[part])
        return seconds

    def shown(self, frame: pl.DataFrame) -> pl.Series:
        """Return the time column itself, or what its parts add up to."""
        if len(self.parts) == 1:
            return frame[self.column]
        return self.moments(frame)

    def moments(self, frame: pl.DataFrame) -> pl.Series:
        """Return the times on the wall clock. Numbers that merely count have none."""
        ticks = pl.Series(self.seconds(frame, local=True) * 1e6, nan_to_null=True)
        if self.spelling == "ticks" and not is_epoch(frame[self.column]):
            ticks = ticks.clear(len(ticks))
        return ticks.cast(pl.Int64, strict=False).cast(pl.Datetime("us"))

    def _whole(self, times: pl.Series, local: bool) -> Doubles:
        if self.spelling == "serial":
            return np.round((_floats(times) - _SERIAL_OF_1970) * DAY)
        if self.spelling == "ticks":
            return _floats(times) / self.ticks_per_second
        if self.spelling == "compact":
            times = _compact_dates(times)
        if local and getattr(times.dtype, "time_zone", None):
            times = times.dt.replace_time_zone(None)
        return np.asarray((times.to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "s"))


def _from_the_year(cells: dict[TimePart, pl.Series]) -> Doubles:
    """Count in months and days, so that a day which the month lacks rolls over and never fails."""
    year, month, day = (
        _floats(cells[part]) if part in cells else 1.0 for part in ("year", "month", "day")
    )
    if "quarter" in cells:
        month = 3 * _floats(cells["quarter"]) - 2
    months = np.asarray(12 * (year - 1970) + month - 1)
    is_known = np.abs(months) < 12 * 8_000
    firsts = np.where(is_known, months, 0).astype(np.int64).astype("datetime64[M]")
    return np.where(
        is_known, firsts.astype("datetime64[s]").astype(float) + (day - 1) * DAY, np.nan
    )


def _floats(cells: pl.Series) -> Doubles:
    return cells.to_numpy().astype(np.float64)


def _spelling_of(times: pl.Series) -> _Spelling:
    if not times.dtype.is_numeric():
        return "dates"
    if times.is_between(*_SERIAL_DAYS).all():
        return "serial"
    is_compact = times.is_between(19_000_101, 21_001_231).all()
    return "compact" if is_compact and _compact_dates(times).count() == times.count() else "ticks"


def _epoch_unit(numbers: pl.Series) -> int | None:
    low, high = _PLAUSIBLE_EPOCHS
    units = (1, 10**3, 10**6, 10**9)
    return next((u for u in units if numbers.is_between(low * u, high * u).all()), None)


def _compact_dates(numbers: pl.Series) -> pl.Series:
    return numbers.cast(pl.Int64, strict=False).cast(pl.String).str.to_date("%Y%m%d", strict=False)
