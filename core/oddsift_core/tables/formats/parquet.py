"""Parquet, whose columns say their own types."""

import polars as pl

from oddsift_core.errors import InvalidInputError
from oddsift_core.tables.cells import Cells, as_cells
from oddsift_core.tables.table import Limits


def read_parquet(data: bytes, limits: Limits) -> Cells:
    try:
        scan = pl.scan_parquet(data)
        limits.check_shape(scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
        frame = scan.collect()
        limits.check_unpacked(int(frame.estimated_size()))
        columns = [plain for column in frame for plain in _plain(column)]
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = str(error).partition("\n")[0]
        raise InvalidInputError(f"The Parquet file is damaged ({cause}). Write it again.") from None
    return Cells(columns=columns, format="parquet")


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
