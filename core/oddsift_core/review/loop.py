"""The review loop: serve the best row, hear a label, learn."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cached_property
from itertools import islice

import numpy as np

from oddsift_core.errors import InvalidInputError
from oddsift_core.features.novelty import Lift, Novelty
from oddsift_core.numeric.jit import Doubles, Indices, Int8s
from oddsift_core.ranking import Ranking
from oddsift_core.ranking.search import best_first
from oddsift_core.review.labels import ANSWERS, label_for
from oddsift_core.review.ledger import Ledger
from oddsift_core.review.log import Decision, Event
from oddsift_core.review.open_cases import OpenCases
from oddsift_core.review.verdicts import Plan, Verdict
from oddsift_core.strategies.base import Weights
from oddsift_core.strategies.scoring import Encoded, Scorer

_RECENT_LABELS = 128  # Their rows show how high feedback has raised the scores.


class Review:
    """One session's state. The weights always equal a replay of the labels in force."""

    def __init__(
        self,
        ranking: Ranking,
        examples: tuple[Encoded, Int8s] | None = None,
        first_file_rows: int | None = None,
    ) -> None:
        """`examples` are rows of other tables with their answers, learned before all else."""
        self.ledger = Ledger()
        self._first_file_rows = first_file_rows or len(ranking)
        self._strategy = ranking.model.strategy
        self.start = self._strategy.start()
        if examples:
            self.start = self._strategy.learn(self.start, *examples)
        self.weights = self.start
        self.extend(ranking)

    @cached_property
    def scorer(self) -> Scorer:
        return self._strategy.scorer(self.weights)

    @cached_property
    def lift(self) -> Lift:
        recent = islice(reversed(self.ledger.in_force), _RECENT_LABELS)
        rows = np.append(self.ranking.reference, np.fromiter(recent, np.int32))
        last = self.ranking.parts[-1]
        novel = np.flatnonzero(last.novelty.amounts) + last.first_row
        novel = novel[self.cases.is_labelled[novel]]
        dismissed = [row for row in novel.tolist() if self.ledger.label_of(row) == "false_positive"]
        return Lift.of(
            self.scorer.scores(self.ranking.encoded(rows)),
            self.ranking.novelty(np.array(dismissed, np.int32)),
            len(self.ranking.model.feature_map.features),
        )

    def lifted(self, scores: Doubles, novelty: Novelty) -> Doubles:
        return scores + self.lift(novelty) if novelty.amounts.any() else scores

    def urgency(self, rows: Indices) -> Doubles:
        """Return what is added to these rows' scores so that the urgent ones come first."""
        leaders, bonus = self._urgent
        if not bonus:
            return np.zeros(len(rows))
        return np.where(np.isin(self.ranking.leaders_of(rows), leaders), bonus, 0.0)

    def scores(self) -> Doubles:
        """Score every row."""
        scores = self.ranking.scores(self.scorer, self.lift)
        leaders, bonus = self._urgent
        for row in np.concatenate([leaders[:0], *map(self.ranking.members, leaders.tolist())]):
            scores[row] += bonus * (not self.ledger.label_of(row))
        return scores

    def top(self, limit: int = 1, *, withheld: Sequence[int] = ()) -> list[tuple[int, float]]:
        """Return the best rows without a label, each with its score."""
        rows, scores = self._best(limit, withheld, *self._urgent)
        return list(zip(map(self.cases.row_for, rows.tolist()), scores.tolist(), strict=True))

    @property
    def remaining(self) -> int:
        cases = sum(len(part.index.rows) + len(part.novel) for part in self.ranking.parts)
        return cases - int(self.cases.closed.sum()) + len(self.cases.stand_ins)

    def label(self, row: int, label: str | int | None) -> None:
        """Give a row a label, correct its label, or with None take it back."""
        if not 0 <= row < len(self.ranking):
            raise InvalidInputError(f"There is no row {row}. Rows count from 0.")
        rows, now = np.array([row], np.int32), datetime.now(UTC)
        plan = Plan(self.ledger, self.cases.grouped_with(rows), len(self.ranking), now)
        plan.add_all([Verdict(row_id="", label=None if label is None else label_for(label))], rows)
        decision = Decision(events=plan.events, recorded_at=now)
        self.apply([decision], self.weights_after(plan.events)[0])

    def weights_after(self, events: Sequence[Event]) -> tuple[Weights, bool]:
        """Return the weights that these events would give, and whether that took a replay."""
        lessons, from_start = self.ledger.lessons_after(events)
        return self._teach(self.start if from_start else self.weights, lessons), from_start

    def replayed_weights(self) -> Weights:
        return self._teach(self.start, self.ledger.lessons())

    def apply(self, decisions: Sequence[Decision], weights: Weights) -> None:
        """Take in decisions, with the weights that `weights_after` gave for their events."""
        for decision in decisions:
            self.ledger.apply(decision)
        if rows := [row for each in decisions for event in each.events for row in event.rows]:
            self.cases.refresh(rows)
            self.weights = weights
            self._forget("scorer", "lift", "_urgent")

    def extend(self, ranking: Ranking) -> None:
        """Move to the same model with more rows appended."""
        self.ranking = ranking
        self.cases = OpenCases(ranking, self.ledger, self._first_file_rows)
        self._forget("lift", "_urgent")

    @cached_property
    def _urgent(self) -> tuple[Indices, float]:
        """The leaders of the cases to serve first, and the bonus that puts them there."""
        if not len(rows := self.cases.urgent()):
            return rows, 0.0
        lead = self._best(1, (), rows[:0], 0.0)[1][0] - self._scores_of(rows).min()
        return self.ranking.leaders_of(rows), max(float(lead), 0.0) + self.lift.span / 10

    def _best(
        self, limit: int, withheld: Sequence[int], urgent: Indices, bonus: float
    ) -> tuple[Indices, Doubles]:
        closed, stand_ins = self.cases.closed, self.cases.stand_ins
        if len(urgent) or withheld:
            held = set(self.ranking.leaders_of(np.array(withheld, np.int32)).tolist())
            closed = closed.copy()
            closed[[*held, *urgent]] = True
            apart = {leader: leader for leader in urgent.tolist()} | stand_ins
            stand_ins = {leader: row for leader, row in apart.items() if leader not in held}
        rows, scores = self.ranking.top(self.scorer, lambda new: self.lift(new), closed, limit)
        if not stand_ins:
            return rows, scores
        others = np.fromiter(stand_ins.values(), np.int32)
        theirs = self._scores_of(others) + bonus * np.isin(list(stand_ins), urgent)
        return best_first(np.append(rows, others), np.append(scores, theirs), limit)

    def _scores_of(self, rows: Indices) -> Doubles:
        learned = self.scorer.scores(self.ranking.encoded(rows))
        return self.lifted(learned, self.ranking.novelty(rows))

    def _forget(self, *derived: str) -> None:
        for name in derived:
            vars(self).pop(name, None)

    def _teach(self, weights: Weights, lessons: Sequence[Event]) -> Weights:
        if not lessons:
            return weights
        answers = np.array([ANSWERS[event.label] for event in lessons], np.int8)
        rows = self.cases.peaks(lessons)
        return self._strategy.learn(weights, self.ranking.encoded(rows), answers)
