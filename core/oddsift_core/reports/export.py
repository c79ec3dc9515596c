"""Writing tables out, a piece at a time."""

import tempfile
from collections.abc import Iterator
from typing import Literal

import polars as pl

from oddsift_core.numeric.jit import Indices
from oddsift_core.numeric.parallel import chunks

Format = Literal["csv", "jsonl", "parquet"]
# A spreadsheet runs a cell that starts like a formula, even after blanks.
_FORMULA = r"^(?:\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r\n])"
_PLAIN_NUMBER = r"^-[0-9]+(?:\.[0-9]+)?$"
_PIECE_CELLS = 500_000


def spreadsheet_safe(frame: pl.DataFrame) -> pl.DataFrame:
    """Put an apostrophe before text, and names, that would run as a formula."""

    def quoted(text: pl.Series) -> pl.Series:
        runs = text.str.contains(_FORMULA) & ~text.str.contains(_PLAIN_NUMBER)
        return ("'" + text).zip_with(runs, text) if runs.any() else text

    names = quoted(pl.Series(frame.columns))
    return pl.DataFrame(
        [
            (quoted(column) if column.dtype == pl.String else column).alias(name)
            for column, name in zip(frame, names, strict=True)
        ]
    )


def write(frame: pl.DataFrame, order: Indices, file_format: Format) -> Iterator[bytes]:
    """Yield the file that holds these rows, in this order."""
    if file_format == "parquet":
        with tempfile.TemporaryFile() as file:
            frame[order].write_parquet(file)
            file.seek(0)
            yield from iter(lambda: file.read(2**20), b"")
        return
    for rows in chunks(len(order), _PIECE_CELLS // frame.width + 1) or [slice(0, 0)]:
        piece = frame[order[rows]].with_columns(pl.selectors.datetime().dt.to_string("iso:strict"))
        if file_format == "csv":
            yield spreadsheet_safe(piece).write_csv(include_header=not rows.start).encode()
        else:
            yield piece.write_ndjson().encode()
