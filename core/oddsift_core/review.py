"""The review loop: serve the best row, hear a label, learn."""

from collections.abc import Sequence
from datetime import datetime

import numpy as np

from oddsift_core.jit import Indices
from oddsift_core.labels import ANSWERS, Event, Label, Ledger
from oddsift_core.ranking import Ranking
from oddsift_core.strategies.base import Weights


class Review:
    """One session's state. The weights always equal a replay of the labels in force."""

    def __init__(self, ranking: Ranking) -> None:
        self.ranking = ranking
        self.ledger = Ledger()
        self._strategy = ranking.model.strategy
        self._closed = np.zeros(len(ranking), bool)  # The leaders of labelled cases.
        self._labelled: dict[int, list[int]] = {}  # Those leaders' labelled rows.
        self.decided_at: dict[int, datetime] = {}  # Each leader's latest verdict.
        self._adopt(self._strategy.start())

    def top(self, limit: int = 1, *, withheld: Sequence[int] = ()) -> list[tuple[int, float]]:
        """Return the best rows without a label, each with its score."""
        closed = self._closed
        if withheld:
            closed = closed.copy()
            closed[self.ranking.leaders_of(np.array(withheld, np.int32))] = True
        rows, scores = self.ranking.top(self.scorer, closed, limit)
        return list(zip(rows.tolist(), scores.tolist(), strict=True))

    def label(self, row: int, label: Label | None) -> None:
        """Give a row a label, correct its label, or with None take it back."""
        covering = self.covering(int(self.ranking.leaders_of(np.array([row], np.int32))[0]))
        events = [Event(covering.row if covering else row, label)]
        self.apply(events, self.weights_after(events))

    def covering(self, leader: int) -> Event | None:
        """Return the label in force on this leader's case."""
        rows = self._labelled.get(leader)
        return self.ledger.in_force[rows[-1]] if rows else None

    def weights_after(self, events: Sequence[Event]) -> Weights:
        """Work out the weights that these events would give, and change nothing."""
        lessons, from_start = self.ledger.lessons_after(events)
        return self._teach(self._strategy.start() if from_start else self.weights, lessons)

    def replayed_weights(self) -> Weights:
        return self._teach(self._strategy.start(), self.ledger.lessons())

    def apply(self, events: Sequence[Event], weights: Weights) -> None:
        """Take in events, with the weights that `weights_after` gave for them."""
        self.ledger.apply(events)
        for event, leader in zip(events, self._leaders(events).tolist(), strict=True):
            # A rebuild can merge labelled rows into one case, so a case may hold several.
            rows = [row for row in self._labelled.pop(leader, []) if row != event.row]
            if event.label:
                rows.append(event.row)
            if rows:
                self._labelled[leader] = rows
            self._closed[leader] = bool(rows)
            if event.decided_at:
                self.decided_at[leader] = event.decided_at
        self._adopt(weights)

    def extend(self, ranking: Ranking) -> None:
        """Move to the same model with more rows appended."""
        self._closed = np.pad(self._closed, (0, len(ranking) - len(self.ranking)))
        self.ranking = ranking

    def _adopt(self, weights: Weights) -> None:
        self.weights = weights
        self.scorer = self._strategy.scorer(weights)

    def _leaders(self, events: Sequence[Event]) -> Indices:
        return self.ranking.leaders_of(np.array([event.row for event in events], np.int32))

    def _teach(self, weights: Weights, lessons: Sequence[Event]) -> Weights:
        if not lessons:
            return weights
        answers = np.array([ANSWERS[event.label] for event in lessons], np.int8)
        return self._strategy.learn(weights, self.ranking.encoded(self._leaders(lessons)), answers)
