"""Read a plain numeric CSV file."""

from typing import IO

import polars as pl

from oddsift_core.errors import InvalidInputError
from oddsift_core.tables.table import Column, Layout, Limits, ReadOptions, Role, Table


def read_table(
    source: IO[bytes], options: ReadOptions | None = None, limits: Limits | None = None
) -> Table:
    options = options or ReadOptions()
    encoding = options.encoding or "utf-8"
    try:
        cells = pl.read_csv(source.read().decode(encoding).encode(), infer_schema=False)
    except (pl.exceptions.PolarsError, UnicodeError, LookupError) as error:
        raise InvalidInputError(f"The file is not readable CSV: {error}") from error
    if cells.is_empty():
        raise InvalidInputError("The file has no rows below its header.")
    roles = _roles(cells, options)
    frame = cells.with_columns(_numbers(cells[name]) for name in cells.columns if name not in roles)
    columns = [
        Column(name, "text" if name in roles else "number", roles.get(name, "feature"), gaps)
        for name, gaps in frame.null_count().row(0, named=True).items()
    ]
    return Table(frame, Layout(columns, encoding))


def _roles(cells: pl.DataFrame, options: ReadOptions) -> dict[str, Role]:
    named: list[tuple[str | None, Role]] = [
        *((name, "shown") for name in options.ignore),
        (options.id_column, "id"),
        (options.time_column, "time"),
        (options.group_column, "group"),
    ]
    roles = {name: role for name, role in named if name is not None}
    if unknown := roles.keys() - set(cells.columns):
        raise InvalidInputError(f"No column is named {min(unknown)!r}; there are {cells.columns}.")
    if options.id_column and cells[options.id_column].drop_nulls().n_unique() < cells.height:
        raise InvalidInputError(f"The id column {options.id_column!r} has gaps or repeats.")
    return roles


def _numbers(cells: pl.Series) -> pl.Series:
    numbers = cells.str.strip_chars().cast(pl.Float64, strict=False)
    bad = (~numbers.is_finite().fill_null(False)).arg_true()
    if len(bad):
        raise InvalidInputError(
            f"Column {cells.name!r} has {cells[bad[0]]!r} in row {bad[0] + 1}, which is not a "
            f"number. Correct it, or pass ignore={cells.name}."
        )
    return numbers
