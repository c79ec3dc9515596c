"""A typed table, and the options and limits under which one is read."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import polars as pl

from oddsift_core.errors import InvalidInputError, TooLargeError
from oddsift_core.storable import storable
from oddsift_core.tables.written import written_name

ColumnType = Literal["number", "boolean", "date", "datetime", "text"]
Role = Literal["id", "time", "group", "feature", "shown"]
Decimal = Literal["point", "comma"]
TimePart = Literal["date", "year", "quarter", "month", "day", "clock", "hour", "minute", "second"]
DateOrder = Literal["dmy", "mdy", "ymd"]
EMPTY = "It is empty."
_SMALL_BYTES = 2**27


@storable
class Column:
    name: str
    type: ColumnType
    missing: int
    role: Role = "feature"
    reason: str = ""  # Why it has that role.
    unit: str | None = None  # What was written beside each number, such as "kg" or "$".
    decimal: Decimal | None = None
    date_order: DateOrder | None = None
    time_zone: str | None = None
    zoned_span: list[int] = field(default_factory=list)  # Its first and last second, with a zone.
    time_part: TimePart | None = None  # Where the time is a year, or is in several columns.
    is_entity: bool = False  # It says who or what a row is about.
    is_prose: bool = False  # It is free text, judged by its words.
    has_written: bool = False  # Some of its cells are kept as written: see `written.py`.
    markers: list[float] = field(default_factory=list)  # Numbers that stand for a gap.

    @property
    def is_unsettled(self) -> bool:
        """Whether it has been empty, or nearly, so that a later file decides what it holds."""
        return self.reason == EMPTY

    def cells_in(self, frame: pl.DataFrame) -> pl.Series:
        cells: pl.Series | None = frame.get_column(self.name, default=None)
        if cells is None or (
            cells.dtype == pl.String and self.type != "text"
        ):  # It had no type yet.
            dtypes: dict[ColumnType, Any] = {
                "number": pl.Int64,
                "boolean": pl.Boolean,
                "date": pl.Date,
                "datetime": pl.Datetime("us", self.time_zone),
                "text": pl.String,
            }
            return pl.Series(self.name, [], dtypes[self.type]).clear(frame.height)
        return cells.dt.convert_time_zone(self.time_zone) if self.time_zone else cells

    def followed_by(self, later: "Column") -> "Column":
        """Return the column once a later file's cells have joined it."""
        ends = [*self.zoned_span, *later.zoned_span]
        return replace(
            later if self.is_unsettled else self,
            has_written=self.has_written or later.has_written,
            missing=self.missing + later.missing,
            time_zone=later.time_zone,
            zoned_span=ends and [min(ends), max(ends)],
        )


@storable
class Layout:
    """What was decided about a file, so that later files are read the same way."""

    columns: list[Column]
    format: str
    encoding: str | None = None
    separator: str | None = None
    missing_words: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # Whatever was left out or assumed.

    def names(self, *roles: Role) -> list[str]:
        return [column.name for column in self.columns if column.role in roles]

    def name_of(self, role: Role) -> str | None:
        return next(iter(self.names(role)), None)

    @property
    def time_parts(self) -> dict[TimePart, str]:
        """Empty unless the parts add up to a time. A whole time counts as the part `date`."""
        parts = {c.time_part or "date": c.name for c in self.columns if c.role == "time"}
        return parts if parts.keys() & {"date", "year"} else {}

    @cached_property
    def shape(self) -> int:
        """Within one process, it differs once a later file has changed the stored columns."""
        return hash(tuple((c.name, c.type, c.time_zone, c.has_written) for c in self.columns))

    def followed_by(self, later: "Layout") -> "Layout":
        """Return the layout once a later file has joined. That file has these columns first."""
        known = list(map(Column.followed_by, self.columns, later.columns))
        return replace(self, columns=known + later.columns[len(known) :])

    def completed(self, frame: pl.DataFrame, names: Sequence[str] | None = None) -> pl.DataFrame:
        """Give an earlier file's rows the present columns, or those named, in the present zones."""
        wanted = list(map(self.column, names)) if names else self.columns
        kept = [written_name(column.name) for column in wanted if column.has_written]
        texts = {name for name, dtype in frame.schema.items() if dtype == pl.String}
        is_plain = all((c.name in texts) == (c.type == "text") and not c.time_zone for c in wanted)
        if is_plain and frame.columns == [*(column.name for column in wanted), *kept]:
            return frame
        blank = pl.Series(dtype=pl.String).clear(frame.height)
        # Words that came before a column had a type are its first strays.
        written = [
            frame.get_column(name, default=(frame[own] if own in texts else blank).alias(name))
            for own, name in zip((c.name for c in wanted if c.has_written), kept, strict=True)
        ]
        return pl.DataFrame([*(column.cells_in(frame) for column in wanted), *written])

    def showing(self, names: Sequence[str]) -> "Layout":
        """Return the layout in which these columns are only shown."""
        require_columns(names, [column.name for column in self.columns])
        columns = [replace(c, role="shown") if c.name in names else c for c in self.columns]
        return replace(self, columns=columns)

    def column(self, name: str) -> Column:
        require_columns([name], [column.name for column in self.columns])
        return next(column for column in self.columns if column.name == name)


@dataclass(frozen=True)
class Table:
    frame: pl.DataFrame
    layout: Layout


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """An empty name for the id, time, group or entity column means that the table has none."""

    id_column: str | None = None
    time_column: str | None = None
    group_column: str | None = None
    ignore: Sequence[str] = ()
    feature: Sequence[str] = ()
    entity: Sequence[str] = ()
    text: Sequence[str] = ()
    missing: Sequence[str] = ()
    format: Literal["csv", "log"] | None = None
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    header_row: int | None = None
    decimal: Decimal | None = None
    date_order: DateOrder | None = None
    ragged_lines: Literal["refuse", "skip"] | None = None
    has_one_header_row: bool = False  # For a later file, where the first had only one.
    keeps_every_row: bool = False  # For a frame, whose rows must line up with their scores.
    rename: Sequence[str] = ()  # For a later file: each is NAME_IN_IT:NAME_IN_THE_DATASET.


@dataclass(frozen=True, kw_only=True)
class Limits:
    """Each field is also a setting of the server, named ODDSIFT_ and the field in capitals."""

    max_upload_bytes: int = 2**30
    max_unpacked_bytes: int = 2 * 2**30
    max_expansion: int = 200  # Times the packed size, once that passes _SMALL_BYTES.
    max_rows: int = 10_000_000
    max_columns: int = 2_000
    max_cells: int = 250_000_000

    def check_shape(self, rows: int, columns: int) -> None:
        self._check("columns", columns)
        self._check("rows", rows)
        self.check_cells(rows * columns)

    def check_cells(self, cells: int) -> None:
        self._check("cells", cells)

    def check_unpacked(self, size: int, packed_size: int) -> None:
        self._check("unpacked_bytes", size)
        if size > max(_SMALL_BYTES, self.max_expansion * packed_size):
            raise TooLargeError(
                f"The file unpacks to over {self.max_expansion} times its size. Send it "
                "uncompressed, or raise ODDSIFT_MAX_EXPANSION."
            )

    def _check(self, what: str, count: int) -> None:
        if count > (limit := getattr(self, f"max_{what}")):
            raise TooLargeError(
                f"The table is over the limit of {limit} {what.replace('_', ' ')}. "
                f"Split it, or raise ODDSIFT_MAX_{what.upper()}."
            )


def require_columns(wanted: Sequence[str], present: Sequence[str]) -> None:
    for name in wanted:
        if name not in present:
            some = ", ".join(map(repr, present[:30])) + " and more" * (len(present) > 30)
            raise InvalidInputError(f"No column is named {name!r}. There are {some}.")
