"""A model with its rows: everything that sessions on the same settings share."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from oddsift_core.cases import Cases
from oddsift_core.jit import Doubles, Flags, Indices
from oddsift_core.model import Batch, Model, ModelSettings, Progress, fit_model
from oddsift_core.scoring import Encoded, Scorer
from oddsift_core.search import best_first
from oddsift_core.storable import storable
from oddsift_core.tables import Table


@storable
class Part:
    """A run of the dataset's rows. Positions within it count from `first_row`."""

    first_row: int
    encoded: Encoded
    cases: Cases
    leaders: Indices  # The rows that can be served.

    @property
    def span(self) -> slice:
        return slice(self.first_row, self.first_row + len(self.encoded))


@storable
class Ranking:
    model: Model
    parts: list[Part]  # The fitted rows, then the appended ones if there are any.

    @classmethod
    def build(
        cls,
        table: Table,
        settings: ModelSettings | None = None,
        progress: Progress = lambda _: None,
    ) -> Self:
        model, batch = fit_model(table, settings or ModelSettings.of(), progress)
        cases = Cases.of(batch.keys, batch.may_lead)
        return cls(model, [Part(0, batch.encoded, cases, cases.leaders())])

    def with_appended(self, batches: Sequence[Batch]) -> "Ranking":
        """Return the ranking of the fitted rows followed by these."""
        fitted, batch = self.parts[0], Batch.concatenate(batches)
        cases = Cases.of(batch.keys, batch.may_lead)
        leaders = cases.leaders()
        leaders = leaders[fitted.cases.leaders_for(batch.keys[leaders]) < 0]
        appended = Part(len(fitted.encoded), batch.encoded, cases, leaders)
        return Ranking(self.model, [fitted, appended])

    def __len__(self) -> int:
        return int(self.parts[-1].span.stop)

    def top(self, scorer: Scorer, closed: Flags, limit: int) -> tuple[Indices, Doubles]:
        """Return the best leaders that are not closed, and their scores."""
        found_rows, found_scores = [], []
        for part in self.parts:
            rows = part.leaders[~closed[part.span][part.leaders]]
            found_rows.append(rows + part.first_row)
            found_scores.append(scorer.scores(part.encoded, rows))
        return best_first(np.concatenate(found_rows), np.concatenate(found_scores), limit)

    def scores(self, scorer: Scorer) -> Doubles:
        return np.concatenate([scorer.scores(part.encoded) for part in self.parts])

    def encoded(self, rows: Indices) -> Encoded:
        if len(self.parts) == 1:
            return self.parts[0].encoded[rows]
        fitted, appended = self.parts
        is_new = rows >= appended.first_row
        pieces = [
            fitted.encoded[rows[~is_new]],
            appended.encoded[rows[is_new] - appended.first_row],
        ]
        return Encoded.concatenate(pieces)[np.argsort(np.argsort(is_new, kind="stable"))]

    def leaders_of(self, rows: Indices) -> Indices:
        """Return the row that stands for each row's case."""
        fitted = self.parts[0].cases
        if len(self.parts) == 1:
            return fitted.rows[fitted.starts[rows]]
        first_new, appended = self.parts[1].first_row, self.parts[1].cases
        is_new = rows >= first_new
        leaders = fitted.rows[fitted.starts[np.where(is_new, 0, rows)]]
        keys = appended.keys_of(rows[is_new] - first_new)
        earlier = fitted.leaders_for(keys)
        leaders[is_new] = np.where(earlier >= 0, earlier, appended.leaders_for(keys) + first_new)
        return leaders

    def members(self, row: int) -> Indices:
        """Return every row of this row's case, the leader first."""
        home = self.parts[row >= len(self.parts[0].encoded)]
        key = home.cases.sorted_keys[home.cases.starts[row - home.first_row]]
        return np.concatenate([part.cases.members(key) + part.first_row for part in self.parts])
