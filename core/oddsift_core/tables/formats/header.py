"""Finding the header among a sheet's first rows, below any title."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from oddsift_core.errors import InvalidInputError
from oddsift_core.tables.kinds.missing import MISSING_WORDS

SAMPLE_ROWS = 100
NO_ROWS = "The file has no rows of data. Check the export."
_LOOKS_LIKE_DATA = re.compile(r"[-+−($€£]*\.?\d[\d\s.,:/'’eETZ%)$€£+-]*")
Rows = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Header:
    names: list[str]  # As written, and so perhaps empty.
    first_data_row: int
    notes: list[str]


def find_header(rows: Rows, chosen: int | None) -> Header:
    """`chosen` counts from 1, and 0 says that there is no header."""
    rows = [[cell.strip() for cell in row] for row in rows]
    filled = [position for position, row in enumerate(rows) if any(row)]
    if not filled or (chosen or 0) > len(rows):
        raise InvalidInputError(NO_ROWS)
    if chosen is None:
        position, is_header = _guess([rows[position] for position in filled])
        start = filled[position]
    else:
        start, is_header = (chosen - 1, True) if chosen else (filled[0], False)
    notes = []
    if skipped := [row for row in rows[:start] if any(row)]:
        title = next(filter(None, skipped[0]))[:60]
        notes.append(f"Left out {len(skipped)} title row(s) above the table, from {title!r}.")
    if is_header:
        return Header(list(rows[start]), start + 1, notes)
    notes.append("Found no header, so the columns are numbered. To name one, pass header_row=1.")
    return Header([""] * len(rows[start]), start, notes)


def _guess(rows: Rows) -> tuple[int, bool]:
    """Return the position of the table's first row, and whether that is a header."""
    widths = [sum(map(bool, row)) for row in rows]
    wide = [n for n, width in enumerate(widths) if 2 * width > max(widths[: n + 10])]
    typed = _typed_columns(rows[max(wide[0] + 1, len(rows) // 2) :])
    if not typed:
        return wide[0], True
    best = None
    for position in wide[:30]:
        cells = [rows[position][column] for column in typed if column < len(rows[position])]
        if _names_columns(cells):
            if best is None or widths[position] > widths[best]:
                best = position
        elif widths[position] >= min(widths[len(rows) // 2 :]):
            break  # The data has begun, so a later wordy row is data too.
    return (wide[0], False) if best is None else (best, True)


def _typed_columns(rows: Rows) -> list[int]:
    """Return the columns that hold mostly numbers or dates."""
    typed = []
    for column in range(max(map(len, rows), default=0)):
        cells = [row[column] for row in rows if column < len(row) and row[column]]
        if 2 * sum(bool(_LOOKS_LIKE_DATA.fullmatch(cell)) for cell in cells) > len(cells):
            typed.append(column)
    return typed


def _names_columns(cells: Sequence[str]) -> bool:
    """Whether these cells, above columns of numbers or dates, are their names."""
    written = [cell for cell in cells if cell.lower() not in MISSING_WORDS]
    numbers = [cell for cell in written if _LOOKS_LIKE_DATA.fullmatch(cell)]
    if len(written) > len(numbers):
        return True
    # Years, or the 0, 1, 2 that pandas writes.
    if len(numbers) > 1 and all(re.fullmatch(r"[0-9]{1,4}", number) for number in numbers):
        first = int(numbers[0])
        in_sequence = numbers == [str(first + step) for step in range(len(numbers))]
        return in_sequence and (first == 0 or 1900 < first < 2100)
    return False
