"""The review loop: serve the best row, hear a label, learn."""

from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from itertools import islice

import numpy as np

from oddsift_core.jit import Doubles, Indices, Int8s
from oddsift_core.labels import ANSWERS, Event, Label, Ledger
from oddsift_core.novelty import Lift, Novelty
from oddsift_core.ranking import Ranking
from oddsift_core.scoring import Encoded, Scorer
from oddsift_core.strategies.base import Weights

_RECENT_LABELS = 128  # Their rows show how high feedback has raised the scores.


class Review:
    """One session's state. The weights always equal a replay of the labels in force."""

    def __init__(self, ranking: Ranking, examples: tuple[Encoded, Int8s] | None = None) -> None:
        """`examples` are rows of other tables with their answers, learned before all else."""
        self.ranking = ranking
        self.ledger = Ledger()
        self.decided_at: dict[int, datetime] = {}  # When each leader got its latest verdict.
        self._strategy = ranking.model.strategy
        self._closed = np.zeros(len(ranking), bool)  # The leaders of labelled cases.
        self._labelled: dict[int, dict[int, None]] = {}  # Those leaders' labelled rows, in order.
        self.start = self._strategy.start()
        if examples:
            self.start = self._strategy.learn(self.start, *examples)
        self._adopt(self.start)

    @cached_property
    def scorer(self) -> Scorer:
        return self._strategy.scorer(self.weights)

    @cached_property
    def lift(self) -> Lift:
        recent = islice(reversed(self.ledger.in_force.values()), _RECENT_LABELS)
        rows = np.append(self.ranking.reference, self._leaders(list(recent)))
        last = self.ranking.parts[-1]
        novel = last.novel + last.first_row
        dismissed = [
            row
            for row in novel[self._closed[novel]].tolist()
            if self.covering(row)[-1].label == "false_positive"
        ]
        return Lift.of(
            self.scorer.scores(self.ranking.encoded(rows)),
            self.ranking.novelty(np.array(dismissed, np.int32)),
            len(self.ranking.model.feature_map.features),
        )

    def lifted(self, scores: Doubles, novelty: Novelty) -> Doubles:
        return scores + self.lift(novelty) if novelty.amounts.any() else scores

    def top(self, limit: int = 1, *, withheld: Sequence[int] = ()) -> list[tuple[int, float]]:
        """Return the best rows without a label, each with its score."""
        closed = self._closed
        if withheld:
            closed = closed.copy()
            closed[self.ranking.leaders_of(np.array(withheld, np.int32))] = True
        rows, scores = self.ranking.top(self.scorer, lambda new: self.lift(new), closed, limit)
        return list(zip(rows.tolist(), scores.tolist(), strict=True))

    @property
    def remaining(self) -> int:
        cases = sum(len(part.index.rows) + len(part.novel) for part in self.ranking.parts)
        return cases - int(self._closed.sum())

    def label(self, row: int, label: Label | None) -> None:
        """Give a row a label, correct its label, or with None take it back."""
        labelled = [event.row for event in self.covering(self.ranking.leader_of(row))]
        events = [Event(each, label) for each in labelled or [row]]
        self.apply(events, self.weights_after(events)[0])

    def covering(self, leader: int) -> list[Event]:
        """Return the labels in force on this leader's case.

        There is one at most, unless prior labels or a rebuild brought labelled rows together.
        """
        return [self.ledger.in_force[row] for row in self._labelled.get(leader, ())]

    def weights_after(self, events: Sequence[Event]) -> tuple[Weights, bool]:
        """Return the weights that these events would give, and whether that took a replay."""
        lessons, from_start = self.ledger.lessons_after(events)
        return self._teach(self.start if from_start else self.weights, lessons), from_start

    def replayed_weights(self) -> Weights:
        return self._teach(self.start, self.ledger.lessons())

    def apply(self, events: Sequence[Event], weights: Weights) -> None:
        """Take in events, with the weights that `weights_after` gave for them."""
        self.ledger.apply(events)
        for event, leader in zip(events, self._leaders(events).tolist(), strict=True):
            rows = self._labelled.setdefault(leader, {})
            rows.pop(event.row, None)
            if event.label:
                rows[event.row] = None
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
        for derived in ("scorer", "lift"):
            vars(self).pop(derived, None)

    def _leaders(self, events: Sequence[Event]) -> Indices:
        return self.ranking.leaders_of(np.array([event.row for event in events], np.int32))

    def _teach(self, weights: Weights, lessons: Sequence[Event]) -> Weights:
        if not lessons:
            return weights
        answers = np.array([ANSWERS[event.label] for event in lessons], np.int8)
        return self._strategy.learn(weights, self.ranking.encoded(self._leaders(lessons)), answers)
