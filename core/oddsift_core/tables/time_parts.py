"""Finding a time that is written across several columns, or as a bare year.

The parts of a time turn like an odometer's wheels: in a file that is in order, adding the next part
tells more rows apart and leaves them in order. That needs no names, so it works in any language.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl

from oddsift_core.numeric.jit import Doubles
from oddsift_core.tables.kinds.dates import CLOCK
from oddsift_core.tables.kinds.parse import all_match
from oddsift_core.tables.names import suggests
from oddsift_core.tables.table import TimePart
from oddsift_core.tables.times import DAY, Times

_HEAD_ROWS = 20_000
_LEAST_TIMES = 12
_IN_ORDER = 0.9
_YEARS = (1500, 2200)
_RANGES: dict[TimePart, tuple[int, int]] = {
    "month": (1, 12),
    "day": (1, 31),
    "hour": (0, 24),
    "minute": (0, 59),
    "second": (0, 60),
}
Parts = dict[TimePart, str]


def time_parts(frame: pl.DataFrame, time: str | None, free: Sequence[str]) -> Parts:
    """Return the columns that make up the time. `time` is the one that is known, if any."""
    head = frame.head(_HEAD_ROWS)
    whole = [name for name in (*free, time) if name and frame[name].dtype == pl.Int64]
    years = [name for name in whole if frame[name].count() and _within(frame[name], _YEARS)]
    for year in years:
        parts = _with_finer(frame, {"year": year}, whole, free, list(_RANGES))
        # Only its name tells a quarter from the number of one of four sensors.
        quarters = (n for n in whole if suggests(n, "quarter") and _within(frame[n], (1, 4)))
        if "month" not in parts and (quarter := next(quarters, None)):
            parts["quarter"] = quarter
        if time in parts.values() if time else _is_a_time(head, parts):
            return parts
    if time is None:
        return {}
    parts = {"date": time}
    if np.nansum(_seconds(head, parts) % DAY):
        return parts
    return _with_finer(frame, parts, whole, free, ["hour", "minute", "second"])


def _with_finer(
    frame: pl.DataFrame,
    parts: Parts,
    whole: Sequence[str],
    free: Sequence[str],
    finer: list[TimePart],
) -> Parts:
    head = frame.head(_HEAD_ROWS)
    for part in finer:
        if part == "hour" and (clock := next((n for n in free if _is_clock(frame[n])), None)):
            return parts | {"clock": clock}
        fitting = [n for n in whole if n not in parts.values() and _within(frame[n], _RANGES[part])]
        named = (name for name in fitting if suggests(name, part))
        turning = (name for name in fitting if _turns_within(head, parts, part, name))
        if not (found := next(named, None) or next(turning, None)):
            break
        parts = parts | {part: found}
    return parts


def _turns_within(head: pl.DataFrame, coarser: Parts, part: TimePart, name: str) -> bool:
    """A sensor's number also counts up within each time, but does not fill a wheel's range."""
    low, high = _RANGES[part]
    if head[name].drop_nulls().is_between(low, (low + high) / 2, "left").all():
        return False
    before, after = (np.diff(_seconds(head, each)) for each in (coarser, coarser | {part: name}))
    moves = np.sign(after[(before == 0) & (np.abs(after) > 0)])
    fills_it = part in ("minute", "second") or head[name].max() >= high - 1  # type: ignore[operator]
    return bool(fills_it and len(moves) >= _LEAST_TIMES and abs(moves.mean()) >= _IN_ORDER)


def _is_a_time(head: pl.DataFrame, parts: Parts) -> bool:
    """A year alone may describe a thing, such as a car. It is the time if it keeps a beat."""
    if "day" in parts:
        return True
    seconds = _seconds(head, parts)
    counts = np.unique(seconds[~np.isnan(seconds)], return_counts=True)[1]
    moves = np.sign(np.diff(seconds))
    is_in_order = abs(np.nansum(moves)) >= 0.8 * np.nansum(np.abs(moves))
    is_even = np.median(counts) >= 0.8 * counts.max(initial=0) if len(counts) else False
    return bool(len(counts) >= _LEAST_TIMES and is_in_order and is_even)


def _seconds(frame: pl.DataFrame, parts: Parts) -> Doubles:
    return Times.from_parts(frame, parts).seconds(frame, local=True)


def _within(values: pl.Series, limits: tuple[int, int]) -> bool:
    return bool(values.head(100).is_between(*limits).all() and values.is_between(*limits).all())


def _is_clock(cells: pl.Series) -> bool:
    return cells.dtype == pl.String and cells.count() > 0 and all_match(cells, CLOCK)
