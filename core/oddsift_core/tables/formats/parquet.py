"""Parquet, whose columns say their own types."""

import polars as pl

from oddsift_core.errors import InvalidInputError
from oddsift_core.tables.raw import RawTable, as_cells
from oddsift_core.tables.table import Limits


def read_parquet(data: bytes, limits: Limits) -> RawTable:
    # polars cannot tell how large a file unpacks, and pyarrow reads that from its footer.
    import pyarrow as pa
    from pyarrow.parquet import read_metadata

    try:
        footer = read_metadata(pa.BufferReader(data))
        limits.check_shape(footer.num_rows, footer.num_columns)
        groups = map(footer.row_group, range(footer.num_row_groups))
        pieces = [group.column(n) for group in groups for n in range(group.num_columns)]
        limits.check_cells(sum(piece.num_values for piece in pieces))
        texts = (piece for piece in pieces if piece.physical_type.endswith("BYTE_ARRAY"))
        limits.check_unpacked(sum(piece.total_uncompressed_size for piece in texts), len(data))
        frame = pl.read_parquet(data)
        limits.check_unpacked(sum(map(_text_bytes, frame)), len(data))
        columns = [plain for column in frame for plain in _plain(column)]
    except (
        pl.exceptions.PolarsError,
        pl.exceptions.PanicException,
        pa.ArrowException,
        OSError,
    ) as error:
        cause = str(error).partition("\n")[0]
        raise InvalidInputError(f"The Parquet file is damaged ({cause}). Write it again.") from None
    return RawTable(columns=columns, format="parquet")


def _text_bytes(column: pl.Series) -> int:
    """A repeated text is stored once, but takes its full size in every row from here on."""
    if column.dtype == pl.Struct:
        return sum(map(_text_bytes, column.struct.unnest()))
    if column.dtype in (pl.List, pl.Array):
        return _text_bytes(column.explode())
    if column.dtype in (pl.Categorical, pl.Enum):
        texts, counts = column.alias("text").value_counts()
        return int((texts.cast(pl.String).str.len_bytes().cast(pl.Int64) * counts).sum())
    return int(column.estimated_size()) if column.dtype in (pl.String, pl.Binary) else 0


def _plain(column: pl.Series) -> list[pl.Series]:
    dtype = column.dtype
    if isinstance(dtype, pl.Struct):
        children = (child.alias(f"{column.name}.{child.name}") for child in column.struct.unnest())
        return [plain for child in children for plain in _plain(child)]
    if (dtype.is_float() and dtype != pl.Float64) or (
        isinstance(dtype, pl.Decimal) and dtype.scale
    ):
        return [column.cast(pl.String).cast(pl.Float64)]  # So 0.1 does not become 0.10000000149.
    if dtype == pl.Duration:
        return [column.dt.total_microseconds() / 1e6]
    if dtype == pl.Binary:
        return [column.bin.encode("hex")]
    if dtype.is_nested():
        encoded = column.alias("").to_frame().to_struct().struct.json_encode()
        return [encoded.str.slice(4).str.strip_suffix("}").alias(column.name)]
    return [as_cells(column)]
