"""Deciding what each column is for."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl

from oddsift_core.errors import InvalidInputError
from oddsift_core.numeric.sampling import sample_rows
from oddsift_core.tables.entities import MOST_ENTITIES, entities_among
from oddsift_core.tables.kinds.parse import all_match
from oddsift_core.tables.names import suggests
from oddsift_core.tables.table import (
    EMPTY,
    Column,
    ReadOptions,
    Role,
    Table,
    TimePart,
)
from oddsift_core.tables.time_parts import time_parts
from oddsift_core.tables.times import Times, is_day_number, is_epoch

_SAMPLE_ROWS = 20_000
NUMBERS_THE_ROWS = "It numbers the rows."
CHOSEN = "You chose this."
_ENOUGH_ROWS = 20  # Below this, values differ from each other by chance.
_GROUP_EVIDENCE = 0.2
_Choice = tuple[Role, str]
_PROSE: _Choice = ("feature", "It holds free text, which is judged by its words.")


def assign_roles(table: Table, options: ReadOptions, place: Callable[[int], str]) -> Table:
    frame, columns = table.frame, table.layout.columns
    chosen = _named_roles(options)
    if options.time_column:
        require_times(table.layout.column(options.time_column))
    # Fixed steps could fall in with a table's own rhythm, such as machines taking turns.
    picks = sample_rows(np.arange(frame.height), _SAMPLE_ROWS, np.random.default_rng(0))
    sample = frame[np.sort(picks)]
    for name in options.feature:
        if _infer(table.layout.column(name), frame[name], sample[name]) == _PROSE:
            chosen[name] = _PROSE
    vacant = {"id": options.id_column is None, "time": options.time_column is None}
    for column in sorted(columns, key=lambda each: not suggests(each.name, "code")):
        if column.name not in chosen:
            role, reason = _infer(column, frame[column.name], sample[column.name])
            if column.name in options.entity:
                role, reason = "feature", CHOSEN
            if role in ("id", "time") and not vacant.pop(role, False):
                role = _second_of(role, column)
            chosen[column.name] = (role, reason)
    parts = _parts_of_the_time(frame, chosen, options)
    chosen |= {
        name: ("time", f"It holds the {part.replace('clock', 'time of day')}.")
        for name, part in parts.items()
    }
    columns = [replace(c, role=chosen[c.name][0], time_part=parts.get(c.name)) for c in columns]
    if options.group_column is None:
        features = [sample[column.name] for column in columns if column.role == "feature"]
        times = Times.of(Table(frame, replace(table.layout, columns=columns)))
        candidates = [
            each
            for each in features
            if each.name not in options.feature and chosen[each.name] != _PROSE
        ]
        group = times and _reporter(
            pl.Series(times.seconds(frame.head(_SAMPLE_ROWS))),
            [frame[column.name] for column in candidates],
        )
        if group := group or _owner(candidates, features):
            chosen[group] = ("group", "It says whose row this is, so numbers are judged within it.")
    entities = _entities(sample, chosen, options)
    columns = [
        replace(
            column,
            role=chosen[column.name][0],
            reason=chosen[column.name][1],
            is_entity=column.name in entities,
            is_prose=chosen[column.name] == _PROSE,
        )
        for column in columns
    ]
    for position, column in enumerate(columns):
        if column.role == "id":
            frame = frame.with_columns(frame[column.name].cast(pl.String))
            columns[position] = replace(column, type="text")
            require_ids(frame[column.name], place)
    return Table(frame, replace(table.layout, columns=columns))


def require_times(column: Column) -> None:
    if column.type in ("text", "boolean"):
        raise InvalidInputError(
            f"The time column {column.name!r} holds neither dates nor numbers. "
            "Write its times like 2024-03-04 10:15, or choose another."
        )


def with_a_role(column: Column, values: pl.Series) -> Column:
    """For a column whose first values come in a later file. It is too late to be the id or time."""
    role, reason = _infer(column, values, values.head(_SAMPLE_ROWS))
    role = _second_of(role, column) if role in ("id", "time") else role
    return replace(column, role=role, reason=reason, is_prose=(role, reason) == _PROSE)


def require_ids(ids: pl.Series, place: Callable[[int], str]) -> None:
    if ids.has_nulls() or ids.n_unique() < len(ids):
        row = int((ids.is_null() | ~ids.is_first_distinct()).arg_true()[0])
        fault = "is empty" if ids[row] is None else f"repeats {ids[row]!r}"
        raise InvalidInputError(
            f"The id column {ids.name!r} {fault} on {place(row)}. Every row needs an id of its own."
        )


def _entities(sample: pl.DataFrame, chosen: dict[str, _Choice], options: ReadOptions) -> list[str]:
    if named := list(dict.fromkeys(filter(None, options.entity))):
        if len(named) > MOST_ENTITIES:
            raise InvalidInputError(f"Name at most {MOST_ENTITIES} entities.")
        for name in named:
            if chosen[name][1] == CHOSEN and chosen[name][0] not in ("feature", "group"):
                raise InvalidInputError(f"Column {name!r} was given two roles. Give it one.")
    if options.entity:
        return named
    scored = {name: role for name, (role, _) in chosen.items() if role in ("feature", "group")}
    categories = [
        each
        for each in sample
        if each.name in scored
        and chosen[each.name] != _PROSE
        and (each.dtype == pl.String or scored[each.name] == "group")
    ]
    return entities_among(categories, next((n for n in scored if scored[n] == "group"), None))


def _named_roles(options: ReadOptions) -> dict[str, _Choice]:
    named: list[tuple[str | None, Role]] = [
        (options.id_column, "id"),
        (options.time_column, "time"),
        (options.group_column, "group"),
        *((name, "feature") for name in options.feature),
        *((name, "shown") for name in options.ignore),
    ]
    chosen: dict[str, _Choice] = {}
    for name, role in named:
        if name and chosen.setdefault(name, (role, CHOSEN))[0] != role:
            raise InvalidInputError(f"Column {name!r} was given two roles. Give it one.")
    return chosen


def _parts_of_the_time(
    frame: pl.DataFrame, chosen: dict[str, _Choice], options: ReadOptions
) -> dict[str, TimePart]:
    """Return nothing for a time that one column holds whole."""
    if options.time_column == "":
        return {}
    time = next((name for name, (role, _) in chosen.items() if role == "time"), None)
    named = _named_roles(options)
    free = [
        n
        for n in frame.columns
        if n in chosen and n not in named and chosen[n][0] in ("feature", "shown")
    ]
    parts = time_parts(frame, time, free)
    return {} if list(parts) == ["date"] else {name: part for part, name in parts.items()}


def _second_of(role: Role, column: Column) -> Role:
    """A table has one id and one time. Further dates still have an hour and a weekday."""
    return "feature" if role == "time" and column.type != "number" else "shown"


def _infer(column: Column, values: pl.Series, sample: pl.Series) -> _Choice:
    if not values.count():
        return "shown", EMPTY
    if column.type in ("date", "datetime"):
        return "time", "It holds dates."
    if column.type == "number":
        return _infer_number(values, sample.drop_nulls())
    if column.type == "boolean":
        return "feature", "It holds true or false."
    return _infer_text(values, sample.drop_nulls())


def _infer_number(values: pl.Series, sample: pl.Series) -> _Choice:
    name = values.name
    if suggests(name, "time") and (is_epoch(values) or is_day_number(values)):
        return "time", "Its name and its values say that it holds times."
    if len(values) >= _ENOUGH_ROWS and is_epoch(sample) and values.is_sorted():
        return "time", "Its values are rising Unix times."
    if suggests(name, "clock") and _keeps_a_beat(values):
        return "time", "Its name and its even steps say that it holds the time elapsed."
    if values.dtype == pl.Int64 and _all_differ(values, sample) and len(values) > 2:
        quartiles = np.quantile(sample.to_numpy(), [0.25, 0.75])
        # Measurements this close together would have repeated by now.
        expected_repeats = len(values) ** 2 / (4 * (quartiles[1] - quartiles[0]) or np.inf)
        counts_up = (values.diff() == 1).all() and (len(values) >= 5 or suggests(name, "counter"))
        if counts_up or (expected_repeats >= 8 and not _is_a_running_total(values)):
            return "shown", NUMBERS_THE_ROWS
        digits = sample.cast(pl.String).str.len_bytes()
        if len(values) >= _ENOUGH_ROWS and digits.min() == digits.max() and digits[0] >= 8:
            return "shown", "It holds long numbers that all differ, as ids do."
    return "feature", "It holds numbers."


def _keeps_a_beat(values: pl.Series) -> bool:
    steps = np.diff(values.head(_SAMPLE_ROWS).to_numpy())
    is_rising = len(steps) >= _ENOUGH_ROWS and (steps >= 0).all() and np.median(steps) > 0
    return bool(is_rising and np.isclose(steps, np.median(steps), rtol=0.1).mean() > 0.7)


def _is_a_running_total(values: pl.Series) -> bool:
    """The gaps that a filter leaves between row numbers are random. A meter's rises are alike."""
    rises = np.diff(values.head(_SAMPLE_ROWS).to_numpy()).astype(float)
    if (rises > 0).mean() < 0.95 or (rises := rises[rises > 0]).std() == 0:
        return False
    rises = rises.clip(max=np.quantile(rises, 0.99))
    has_memory = (
        rises[1:].std() * rises[:-1].std() > 0 and np.corrcoef(rises[1:], rises[:-1])[0, 1] > 0.3
    )
    return bool((rises == 1).mean() < 0.05 and (rises.std() < 0.7 * rises.mean() or has_memory))


def _infer_text(values: pl.Series, sample: pl.Series) -> _Choice:
    name, is_named_code = values.name, suggests(values.name, "code")
    if all_match(sample, r"^\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[APap][Mm])?$"):
        return "shown", "It holds times without a date."
    like_codes = all_match(sample, r"^\S*\d\S*$") and len(values) > 2
    if (is_named_code or like_codes) and _all_differ(values, sample):
        return "id", "Every row has a code of its own."
    words = sample.str.count_matches(r"\S+").mean() or 0
    distinct = sample.n_unique()
    if suggests(name, "prose") or (words >= 4 and 10 * distinct > len(sample)):  # type: ignore[operator]
        return _PROSE
    # A sample has more distinct values for its size than the whole column does.
    if 2 * distinct > len(sample) >= _ENOUGH_ROWS and 2 * values.n_unique() > values.count():
        return "shown", "Most rows have a value of their own."
    return "feature", "It holds categories."


def _all_differ(values: pl.Series, sample: pl.Series) -> bool:
    if values.has_nulls() or sample.n_unique() < len(sample):
        return False
    return values.n_unique() == len(values)


def _reporter(times: pl.Series, candidates: list[pl.Series]) -> str | None:
    """Where several machines report at each time, find the column that tells them apart."""
    most_at_once = int(times.unique_counts().max())  # type: ignore[arg-type]
    if len(times) < 2 * _ENOUGH_ROWS or times.n_unique() > 0.7 * len(times):
        return None
    for column in candidates:
        if column.dtype in (pl.String, pl.Int64):
            pairs = pl.DataFrame({"time": times, "who": column.head(_SAMPLE_ROWS)})
            is_few = pairs[:, 1].n_unique() <= 1.2 * most_at_once
            if is_few and pairs.n_unique() > 0.95 * len(times):
                return column.name
    return None


def _owner(candidates: list[pl.Series], features: list[pl.Series]) -> str | None:
    """Choose the category that most decides the numbers, if any does."""
    if not (categories := [column for column in candidates if column.dtype == pl.String]):
        return None
    numbers = [
        c.rank().fill_null(strategy="mean").to_numpy() for c in features if c.dtype.is_numeric()
    ]
    numbers = [ranks - ranks.mean() for ranks in numbers[:50] if np.ptp(ranks) > 0]
    evidence = {}
    for column in categories:
        if numbers:
            codes = column.fill_null("").rank("dense").to_numpy().astype(np.int64) - 1
            sizes = np.bincount(codes)
            if len(sizes) > 1 and len(codes) >= max(_ENOUGH_ROWS, 3 * len(sizes)):
                explained = max(_explained_share(ranks, codes) for ranks in numbers)
                evidence[column.name] = explained + _GROUP_EVIDENCE * 1.5 * suggests(
                    column.name, "owner"
                )
    best = max(evidence, key=evidence.__getitem__, default=None)
    return best if best and evidence[best] >= _GROUP_EVIDENCE else None


def _explained_share(centred: np.ndarray, codes: np.ndarray) -> float:
    """The share of the variance that lies between the groups, less what chance would give."""
    sizes = np.bincount(codes)
    between = (np.bincount(codes, centred) ** 2 / sizes).sum() / (centred**2).sum()
    return float(1 - (1 - between) * (len(codes) - 1) / (len(codes) - len(sizes)))
