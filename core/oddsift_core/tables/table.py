"""A typed table, and the options and limits under which one is read."""

from dataclasses import dataclass
from typing import Literal

import polars as pl

from oddsift_core.storable import storable

ColumnType = Literal["number", "text"]
Role = Literal["id", "time", "group", "feature", "shown"]


@storable
class Column:
    name: str
    type: ColumnType
    role: Role
    missing: int


@storable
class Layout:
    """What was decided about a file, so that later files are read the same way."""

    columns: list[Column]
    encoding: str

    def names(self, *roles: Role) -> list[str]:
        return [column.name for column in self.columns if column.role in roles]

    def name_of(self, role: Role) -> str | None:
        return next(iter(self.names(role)), None)


@dataclass(frozen=True)
class Table:
    frame: pl.DataFrame
    layout: Layout


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    id_column: str | None = None
    time_column: str | None = None
    group_column: str | None = None
    ignore: tuple[str, ...] = ()
    encoding: str | None = None


@dataclass(frozen=True, kw_only=True)
class Limits:
    """Each field is also a setting of the server, named ODDSIFT_ and the field in capitals."""

    max_upload_bytes: int = 2**30
