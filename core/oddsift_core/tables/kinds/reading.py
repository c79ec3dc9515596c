"""One way to read a column."""

from dataclasses import dataclass

import polars as pl


@dataclass(frozen=True)
class Reading:
    """Values under one convention, such as a decimal comma. A cell that it rejects is null."""

    values: pl.Series
    convention: str | None = None  # None where no convention was needed.
    unit: str | None = None


def best_of(readings: list[Reading]) -> list[Reading]:
    """Keep the readings that understand the most cells. Several mean that they disagree."""
    fewest = min(reading.values.null_count() for reading in readings)
    best = [reading for reading in readings if reading.values.null_count() == fewest]
    if all(reading.values.equals(best[0].values) for reading in best[1:]) and best[1:]:
        return [Reading(best[0].values, None, best[0].unit)]
    return best


def all_match(cells: pl.Series, pattern: str) -> bool:
    """Look at the first cells first, since they nearly always settle it."""
    return bool(cells.head(100).str.contains(pattern).all() and cells.str.contains(pattern).all())
