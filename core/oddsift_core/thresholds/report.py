"""A column's normal range, its outliers, and a sentence for a customer."""

import calendar
from typing import Any

import msgspec
import numpy as np
import polars as pl

from oddsift_core.errors import InvalidInputError
from oddsift_core.features.calendar import hours_and_weekdays
from oddsift_core.tables import Table
from oddsift_core.tables.row_ids import row_ids
from oddsift_core.tables.times import Times
from oddsift_core.thresholds.in_time import expectation_of
from oddsift_core.thresholds.limits import Judge, Side
from oddsift_core.wording import count_of, rounded_beside, shown

HOUR_OF_WEEK = "hour_of_week"
_LEAST_VALUES = 8
_MOST_GROUPS = 1_000


class Range(msgspec.Struct, frozen=True, kw_only=True):
    lower: float | None
    upper: float | None
    distribution: str
    rows: int
    outlier_count: int


class GroupRange(Range, frozen=True, kw_only=True):
    group: str | None


class Outlier(msgspec.Struct, frozen=True, kw_only=True):
    row_id: str
    value: float
    tail_probability: float
    group: str | None
    lower: float | None  # The limits that it was held to.
    upper: float | None


class Latest(msgspec.Struct, frozen=True):
    group: str | None
    lower: float | None
    upper: float | None


class NormalRange(Range, frozen=True, kw_only=True):
    column: str
    alpha: float
    side: Side
    outliers: list[Outlier]
    groups: list[GroupRange]
    latest: Latest | None  # For the newest reading, where each is held to its own time.
    summary: str


def normal_range(
    table: Table,
    column: str,
    *,
    alpha: float = 0.05,
    side: Side = "both",
    distribution: str = "auto",
    by: str | None = None,
    limit: int = 100,
) -> NormalRange:
    """On clean data, the chance that any row at all is called an outlier is about `alpha`.

    With `by`, each group is judged by its own limits, and in a series each reading by those for
    its time, unless `by` is empty. Outliers come least likely first.
    """
    if table.layout.column(column).type != "number":
        raise InvalidInputError(f"Column {column!r} does not hold numbers. Choose one that does.")
    values = table.frame[column].cast(pl.Float64).to_numpy()
    present = np.flatnonzero(~np.isnan(values))
    if len(present) < _LEAST_VALUES:
        raise InvalidInputError(
            f"Column {column!r} has {len(present)} values, and limits need {_LEAST_VALUES}."
        )
    sides = 2 if side == "both" else 1
    judge = Judge(alpha / len(present) / sides, side, distribution)  # Bonferroni's correction.
    expected = expectation_of(table, column) if by is None and distribution == "auto" else None
    overall, latest = judge.column(values[present]), None
    if expected:
        overall = judge.in_time(values[present], expected)
    whole, tails = overall.limits, overall.tails
    groups: list[GroupRange] = []
    names, held_to = np.full(len(present), None), np.full(len(present), whole)

    def limits_at(at: int) -> dict[str, Any]:
        if overall.own_limits is None:
            return {end: held_to[at][end] for end in ("lower", "upper")}
        return judge.sides(*overall.own_limits[at].tolist())

    def add_group(name: str | None, rows: np.ndarray, limits: dict[str, Any]) -> None:
        names[rows], found = name, int((tails[rows] < 1).sum())
        groups.append(GroupRange(group=name, rows=len(rows), outlier_count=found, **limits))

    if expected:
        owner = expected.group_column
        for name, rows in _groups(table, owner, present, most=len(present)) if owner else ():
            add_group(name, rows, whole | limits_at(rows[expected.seconds[rows].argmax()]))
        newest = int(expected.seconds.argmax())
        whose = owner and table.frame[owner].cast(pl.String)[int(present[newest])]
        latest = Latest(whose, **limits_at(newest))
    if by:
        members = _groups(table, by, present)
        judged = judge.groups([values[present[rows]] for _, rows in members], overall.fit)
        for (name, rows), own in zip(members, judged, strict=True):
            tails[rows], held_to[rows] = own.tails, own.limits
            add_group(name, rows, own.limits)
    outside = np.flatnonzero(tails < 1)
    distances = np.abs(values[present[outside]] / 2 - np.median(values[present] / 2))
    listed = outside[np.lexsort((-distances, tails[outside]))][:limit]
    shown_rows = table.frame[present[listed]]
    outliers = [
        Outlier(
            row_id=row_id,
            value=value,
            tail_probability=float(tails[at]),
            group=names[at],
            **limits_at(at),
        )
        for at, row_id, value in zip(
            listed,
            row_ids(table.layout, present[listed], shown_rows),
            shown_rows[column],
            strict=True,
        )
    ]
    return NormalRange(
        column=column,
        alpha=alpha,
        side=side,
        rows=len(present),
        outlier_count=len(outside),
        outliers=outliers,
        groups=groups[:_MOST_GROUPS],
        latest=latest,
        summary=_sentence(column, whole, by, latest, len(outside), len(present)),
        **whole,
    )


def _groups(
    table: Table, by: str, present: np.ndarray, most: int = _MOST_GROUPS
) -> list[tuple[str | None, np.ndarray]]:
    """Return each group's name, and its positions among the present values."""
    by_hour = by == HOUR_OF_WEEK and by not in table.frame.columns
    if not by_hour:
        keys = table.frame[table.layout.column(by).name]
    elif times := Times.of(table):
        hours, weekdays = hours_and_weekdays(times.seconds(table.frame, local=True))
        keys = pl.Series(np.where(hours < 24, 24 * weekdays + hours, np.nan), nan_to_null=True)
    else:
        raise InvalidInputError(f"{HOUR_OF_WEEK} needs a time column, and this table has none.")
    found = (
        pl.DataFrame({"key": keys.gather(present)}).with_row_index().group_by("key").agg("index")
    )
    if found.height > most:
        raise InvalidInputError(
            f"{by!r} has {found.height} groups, and at most {most} can be judged at once."
        )

    def name_of(key: Any) -> str:
        return f"{calendar.day_name[int(key // 24)]} {int(key % 24):02}:00" if by_hour else str(key)

    return [
        (None if key is None else name_of(key), rows.to_numpy())
        for key, rows in zip(*found.sort("key", nulls_last=True), strict=True)
    ]


def _sentence(
    column: str,
    limits: dict[str, Any],
    by: str | None,
    latest: Latest | None,
    found: int,
    rows: int,
) -> str:
    normal = _span(limits["lower"], limits["upper"])
    outside = f"{found:,} of {count_of(rows, 'value')} {'lies' if found == 1 else 'lie'} outside"
    if latest:
        now = _span(latest.lower, latest.upper) + f" for {shown(latest.group)}" * bool(latest.group)
        return f"{column} is now normally {now}, and {outside} the range for their own time."
    if not by:
        return f"{column} is normally {normal}, and {outside} that."
    unit = "hour of the week" if by == HOUR_OF_WEEK else by
    return f"Overall {column} is normally {normal}, and {outside} the range for their own {unit}."


def _span(lower: Any, upper: Any) -> str:
    def said(limit: float, other: float) -> str:
        return shown(limit if isinstance(limit, int) else rounded_beside(limit, other))

    if lower is None or upper is None:
        return f"at most {said(upper, 0)}" if lower is None else f"at least {said(lower, 0)}"
    return f"between {said(lower, upper)} and {said(upper, lower)}"
