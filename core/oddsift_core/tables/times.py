"""A time column as instants, whether it holds dates or numbers."""

import numpy as np
import polars as pl

from oddsift_core.numeric.jit import Doubles

DAY = 86_400
_PLAUSIBLE_EPOCHS = (4e8, 4.2e9)  # 1982 to 2103.
_SERIAL_DAYS = (30_000, 75_000)
_SERIAL_OF_1970 = 25_569


def is_epoch(numbers: pl.Series) -> bool:
    return _epoch_unit(numbers) is not None


def is_day_number(numbers: pl.Series) -> bool:
    """Whether the numbers are a spreadsheet's serial days, or days written as 20240131."""
    return bool(numbers.is_between(*_SERIAL_DAYS).all()) or _compact_dates(numbers) is not None


def seconds_of(times: pl.Series, *, local: bool = False) -> Doubles:
    """Return seconds since 1970, or NaN. With `local`, they count on the wall clock."""
    if times.dtype.is_numeric() and (dates := _compact_dates(times)) is not None:
        times = dates
    if times.dtype.is_temporal():
        if local and getattr(times.dtype, "time_zone", None):
            times = times.dt.replace_time_zone(None)
        ticks = times.to_physical().to_numpy().astype(np.float64)
        return ticks * DAY if times.dtype == pl.Date else ticks / 1e6
    numbers = times.to_numpy().astype(np.float64)
    if times.is_between(*_SERIAL_DAYS).all():
        return np.round((numbers - _SERIAL_OF_1970) * DAY)
    return numbers / (_epoch_unit(times) or 1)


def _epoch_unit(numbers: pl.Series) -> int | None:
    low, high = _PLAUSIBLE_EPOCHS
    units = (1, 10**3, 10**6, 10**9)
    return next((u for u in units if numbers.is_between(low * u, high * u).all()), None)


def _compact_dates(numbers: pl.Series) -> pl.Series | None:
    if not numbers.is_between(19_000_101, 21_001_231).all():
        return None
    dates = numbers.cast(pl.String).str.to_date("%Y%m%d", strict=False)
    return dates if dates.null_count() == numbers.null_count() else None
