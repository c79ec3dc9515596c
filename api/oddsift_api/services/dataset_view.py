"""A dataset's rows, kept as small Parquet blocks and loaded as they are needed."""

import io
from bisect import bisect_right
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from oddsift_api.services.cache import Cache
from oddsift_api.services.records import DatasetInfo, Segment
from oddsift_api.services.row_ids import IdIndex
from oddsift_api.store.base import new_token
from oddsift_api.store.collection import Collection, Cursor
from oddsift_core.errors import InvalidInputError
from oddsift_core.jit import Indices
from oddsift_core.parallel import chunks, side_by_side
from oddsift_core.tables import Table

_BLOCK_CELLS = 2**17  # Small enough that a cold worker loads one in about a millisecond.
_LEAST_BLOCK_ROWS = 512


def write_segment(table: Table, first_row: int, **request: Any) -> tuple[Segment, dict[str, bytes]]:
    """Return a file's log entry and its blobs."""
    frame = table.frame
    block_rows = max(_LEAST_BLOCK_ROWS, _BLOCK_CELLS // frame.width)
    segment = Segment(
        token=new_token(), first_row=first_row, rows=frame.height, block_rows=block_rows, **request
    )
    pieces = {str(n): frame[rows] for n, rows in enumerate(chunks(frame.height, block_rows))}
    if id_column := table.layout.name_of("id"):
        pieces["ids"] = frame[id_column].to_frame()
    blobs = side_by_side(_parquet, list(pieces.values()))
    return segment, {f"{segment.token}-{n}": blob for n, blob in zip(pieces, blobs, strict=True)}


def _parquet(frame: pl.DataFrame) -> bytes:
    frame.write_parquet(buffer := io.BytesIO(), compression="lz4", statistics=False)
    return buffer.getvalue()


class DatasetView:
    """A dataset as of one moment."""

    def __init__(
        self,
        info: DatasetInfo,
        segments: list[Segment],
        cursor: Cursor,
        datasets: Collection[DatasetInfo],
        cache: Cache,
    ) -> None:
        self.info, self.segments, self.cursor = info, segments, cursor
        self._datasets, self._cache = datasets, cache
        self._first_rows = [segment.first_row for segment in segments]
        self._id_column = info.layout.name_of("id")

    def table(self, rows: range | None = None) -> Table:
        """Return a run of rows, or all. Bulk reads pass the cache by, so as not to flush it."""
        rows = range(self.info.rows) if rows is None else rows
        wanted = [
            (segment, number, start)
            for segment in self.segments
            for number, start in enumerate(_starts(segment))
            if start < rows.stop and rows.start < min(start + segment.block_rows, _end(segment))
        ]
        blocks = list(side_by_side(lambda block: self._read(block[0], block[1]), wanted))
        frame = pl.concat(blocks, how="vertical_relaxed").slice(
            rows.start - wanted[0][2], len(rows)
        )
        return Table(frame, self.info.layout)

    def row(self, row: int) -> dict[str, Any]:
        segment = self._segment_of(row)
        number, position = divmod(row - segment.first_row, segment.block_rows)
        return self._block(segment, number).row(position, named=True)

    def describe(self, row: int) -> dict[str, Any]:
        values = self.row(row)
        row_id = values[self._id_column] if self._id_column else str(row + 1)
        return {"row_id": row_id, "values": values}

    def row_ids(self, rows: Sequence[int]) -> list[str]:
        if not self._id_column:
            return [str(row + 1) for row in rows]
        homes = map(self._segment_of, rows)
        return [self._ids(s).ids[row - s.first_row] for row, s in zip(rows, homes, strict=True)]

    def find(self, row_ids: Sequence[str]) -> Indices:
        """Return each id's row, or -1."""
        if not self._id_column:
            return np.array([self._position(row_id) for row_id in row_ids], np.int32)
        wanted = pl.Series(row_ids, dtype=pl.String)
        rows = np.full(len(wanted), -1, np.int32)
        for segment in self.segments:
            found = self._ids(segment).positions(wanted)
            rows = np.where(found >= 0, found + segment.first_row, rows)
            if rows.min() >= 0:
                break
        return rows

    def rows_of(self, row_ids: Sequence[str]) -> Indices:
        rows = self.find(row_ids)
        if len(rows) and rows.min() < 0:
            ids = f"values of {self._id_column!r}" if self._id_column else f"1 to {self.info.rows}"
            raise InvalidInputError(
                f"There is no row {row_ids[int(rows.argmin())]!r}. Row ids here are {ids}."
            )
        return rows

    def _position(self, row_id: str) -> int:
        is_number = row_id.isascii() and row_id.isdigit() and len(row_id) < 12 and row_id[0] != "0"
        return int(row_id) - 1 if is_number and int(row_id) <= self.info.rows else -1

    def _segment_of(self, row: int) -> Segment:
        return self.segments[bisect_right(self._first_rows, row) - 1]

    def _block(self, segment: Segment, number: int) -> pl.DataFrame:
        def load() -> tuple[pl.DataFrame, int]:
            block = self._read(segment, number)
            return block, int(block.estimated_size())

        return self._cache.load((segment.token, number), load)

    def _ids(self, segment: Segment) -> IdIndex:
        def load() -> tuple[IdIndex, int]:
            index = IdIndex(self._read(segment, "ids").to_series().rechunk())
            return index, index.size

        return self._cache.load((segment.token, "ids"), load)

    def _read(self, segment: Segment, piece: int | str) -> pl.DataFrame:
        blob = self._datasets.blob(self.info.id, f"{segment.token}-{piece}")
        if blob is None:
            raise self._datasets.missing(self.info.id)
        return pl.read_parquet(blob)


def _end(segment: Segment) -> int:
    return segment.first_row + segment.rows


def _starts(segment: Segment) -> range:
    return range(segment.first_row, _end(segment), segment.block_rows)
