"""Finding the best rows without scoring them all.

Up to FULL_SCAN rows, all are scored. Beyond that the search looks where the best can be: among
the rows that were oddest to begin with, and in the cells whose first rows now score highest.
The result depends only on the model, the weights and the labels, so all workers agree.
"""

from typing import Protocol, Self

import numpy as np
import polars as pl

from oddsift_core.numeric.jit import Doubles, Flags, Indices, kernel, offsets_of
from oddsift_core.storable import storable
from oddsift_core.strategies.scoring import Encoded, Scorer

FULL_SCAN = 32_768
_GOLDEN_RATIO = 0.6180339887
_ODDEST = 2_048
# Each round scores the first open rows of the cells that did best in the round before.
_ROUNDS = [(4_096, 2, 8_192), (1_536, 8, 12_288), (1_536, 512, 14_336)]  # Cells, rows each, in all.


class Priority(Protocol):
    def scores(self, encoded: Encoded, rows: Indices | None = None) -> Doubles: ...


@storable
class Index:
    rows: Indices  # Oddest first, unless there are so few that all are scored.
    by_cell: Indices  # The same rows, cell by cell.
    cell_offsets: Indices

    @classmethod
    def of(cls, rows: Indices, cells: Indices, encoded: Encoded, first: Scorer) -> Self:
        if len(rows) <= FULL_SCAN:
            return cls(rows, rows[:0], offsets_of([]))
        rows = rows[_ascending(-first.scores(encoded, rows))]
        own = cells[rows].astype(np.uint16)  # numpy sorts so short a type in linear time.
        by_cell, sizes = rows[np.argsort(own, kind="stable")], np.bincount(own)
        offsets = offsets_of(sizes)
        starts, counts = offsets[:-1].repeat(sizes), sizes.repeat(sizes)
        # A cell's oddest rows lie at its edge, so they take turns with rows from all over it.
        ranks = np.arange(len(rows)) - starts
        turns = np.minimum(ranks, (0.5 + ranks * _GOLDEN_RATIO) % 1 * counts + 0.5)
        return cls(rows, by_cell[_ascending(2 * starts + turns)], offsets)

    def restricted_to(self, allowed: Flags) -> "Index":
        rows = self.rows[allowed[self.rows]]
        if len(rows) <= FULL_SCAN:
            return Index(np.sort(rows), rows[:0], offsets_of([]))
        is_kept = allowed[self.by_cell]
        return Index(rows, self.by_cell[is_kept], offsets_of(is_kept)[self.cell_offsets])

    def search(self, scorer: Priority, encoded: Encoded, closed: Flags) -> tuple[Indices, Doubles]:
        """Return open rows among which the best very likely are, with their scores."""
        whole, one = offsets_of([len(self.rows)]), np.zeros(1, np.int32)
        if not len(self.by_cell):
            rows, _ = _open_rows(self.rows, whole, one, closed, len(self.rows), len(self.rows))
            return rows, scorer.scores(encoded, rows)
        cells = np.arange(len(self.cell_offsets) - 1, dtype=np.int32)
        for count, each, most in _ROUNDS:
            rows, homes = _open_rows(
                self.by_cell, self.cell_offsets, cells[:count], closed, each, most
            )
            if (count, each, most) != _ROUNDS[-1]:
                promise = _best_per_cell(
                    scorer.scores(encoded, rows), homes, len(self.cell_offsets)
                )
                cells = best_first(cells, promise[cells], _ROUNDS[-1][0])[0]
        oddest, _ = _open_rows(self.rows, whole, one, closed, _ODDEST, _ODDEST)
        rows = np.concatenate([oddest, rows])
        rows.sort()  # Memory is read faster in order, and this also brings repeats together.
        rows = rows[np.append(True, rows[1:] != rows[:-1])[: len(rows)]]
        return rows, scorer.scores(encoded, rows)


def _ascending(values: Doubles) -> Indices:
    """Ties keep their order. Polars sorts on all cores, twice as fast as numpy on two."""
    order = pl.DataFrame({"value": values}).select(pl.arg_sort_by("value", maintain_order=True))
    return order.to_series().to_numpy().astype(np.int32)


def best_first(rows: Indices, scores: Doubles, limit: int) -> tuple[Indices, Doubles]:
    """Return the `limit` highest scores with their rows. Ties go to the earlier row."""
    if len(rows) > limit:
        least = scores.max() if limit == 1 else np.partition(scores, -limit)[-limit]
        kept = np.flatnonzero(scores >= least)
        rows, scores = rows[kept], scores[kept]
    order = np.lexsort((rows, -scores))[:limit]
    return rows[order], scores[order]


@kernel
def _open_rows(
    rows: Indices, offsets: Indices, runs: Indices, closed: Flags, each: int, most: int
) -> tuple[Indices, Indices]:
    """Take the first open rows of these runs in turn. Return them, and the run of each."""
    size = min(most, each * len(runs))
    found, homes, count = np.empty(size, np.int32), np.empty(size, np.int32), 0
    for run in runs:
        stop = min(count + each, size)
        for row in rows[offsets[run] : offsets[run + 1]]:
            if count == stop:
                break
            found[count], homes[count] = row, run
            count += not closed[row]
    return found[:count], homes[:count]


@kernel
def _best_per_cell(scores: Doubles, cells: Indices, count: int) -> Doubles:
    best = np.full(count, -np.inf)
    for probe in range(len(scores)):
        best[cells[probe]] = max(best[cells[probe]], scores[probe])
    return best
