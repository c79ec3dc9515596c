"""Conditions on a table's cells, as filters, mutes and learned rules write them."""

import math
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, Literal

import msgspec
import polars as pl

from oddsift_core.errors import InvalidInputError
from oddsift_core.tables.table import Column, Layout

Operator = Literal["eq", "ne", "lt", "le", "gt", "ge", "in", "contains"]
_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


class Clause(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A value of None stands for an empty cell."""

    column: str
    op: Operator
    value: Any


Where = Sequence[Clause]


def matcher(where: Where, layout: Layout) -> pl.Expr:
    """Return the expression that holds where every clause does. Refuse one that cannot apply."""
    tests = [_test(clause, layout.column(clause.column)).fill_null(False) for clause in where]
    return pl.all_horizontal(tests) if tests else pl.repeat(True, pl.len())


def _test(clause: Clause, column: Column) -> pl.Expr:
    if clause.op == "in":
        if not isinstance(clause.value, list):
            raise _refusal(clause, "`in` takes a list")
        if column.type.startswith("date"):
            each = [_test(Clause(column.name, "eq", value), column) for value in clause.value]
            return pl.any_horizontal(pl.col(column.name).is_null() & False, *each)
        values = [_typed(Clause(column.name, "eq", value), column) for value in clause.value]
        cells = _comparable(column, None)
        return cells.is_in([each for each in values if each is not None]) | (
            cells.is_null() & (None in values)
        )
    if clause.op == "contains":
        if not isinstance(clause.value, str):
            raise _refusal(clause, "`contains` takes text")
        text = pl.col(column.name).cast(pl.String).str.to_lowercase()
        return text.str.contains(clause.value.lower(), literal=True)
    value = _typed(clause, column)
    cells = _comparable(column, clause.value)
    if clause.op in ("eq", "ne"):
        return cells.eq_missing(pl.lit(value)) ^ (clause.op == "ne")
    if value is None:
        raise _refusal(clause, "only `eq` and `ne` take null")
    compared: pl.Expr = getattr(cells, clause.op)(pl.lit(value))
    return compared


def _comparable(column: Column, written: Any) -> pl.Expr:
    """A time is compared as finely as the value is written: a date stands for its whole day, and
    a time without a zone is on the column's own clock."""
    cells = pl.col(column.name)
    if column.type == "number":
        return cells.cast(pl.Float64)
    if not (column.type.startswith("date") and isinstance(written, str) and written):
        return cells
    times = cells if column.time_zone else cells.cast(pl.Datetime("us"))
    if datetime.fromisoformat(written).tzinfo and column.time_zone:
        return times.dt.convert_time_zone("UTC")
    times = times.dt.replace_time_zone(None)
    return times.dt.truncate("1d") if len(written) <= len("2025-01-31") else times


def _typed(clause: Clause, column: Column) -> Any:
    value = clause.value
    if value is None or value == "":
        return None
    if isinstance(value, list | dict):
        raise _refusal(clause, f"`{clause.op}` takes one value")
    try:
        if column.type == "text":
            return value if isinstance(value, str) else str(value).lower().removesuffix(".0")
        if column.type == "boolean":
            return _BOOLEANS[str(value).lower()]
        if column.type == "number":
            if isinstance(value, bool) or not math.isfinite(number := float(value)):
                raise ValueError(value)
            return number
        time = datetime.fromisoformat(value)
        if time.tzinfo and column.time_zone:
            return time.astimezone(UTC)
        return time.replace(tzinfo=None)
    except (KeyError, OverflowError, TypeError, ValueError):
        kinds = {"boolean": "true or false", "number": "numbers"}
        held = kinds.get(column.type, "times such as 2025-01-31 or 2025-01-31T14:30")
        raise _refusal(clause, f"it holds {held}") from None


def _refusal(clause: Clause, reason: str) -> InvalidInputError:
    return InvalidInputError(
        f"Column {clause.column!r} cannot be compared with {str(clause.value)[:100]!r}: {reason}."
    )
