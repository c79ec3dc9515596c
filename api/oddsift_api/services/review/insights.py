"""Questions about a session's model that change nothing: scores, drift and learned rules."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
import numpy as np
import polars as pl

from oddsift_api.services.sessions.catching_up import LiveSessions
from oddsift_core.reports.drift import Drift, drift
from oddsift_core.reports.explanation import Explanation, explanations, score_parts
from oddsift_core.reports.rules import Labelled, Rule, learned_rules
from oddsift_core.tables import read_records

_NEWEST_ROWS = 2_000
_RULE_LABELS = 1_000


class Scores(msgspec.Struct, frozen=True):
    version: int
    items: list[Explanation]


class Insights:
    def __init__(self, live: LiveSessions) -> None:
        self._live = live

    def score(self, session_id: str, records: Sequence[Mapping[str, Any]]) -> Scores:
        with self._live.open(session_id) as live:
            model = live.review.ranking.model
            frame = read_records(records, live.dataset.info.layout, model.needed_columns)
            new = model.encode(frame, live.review.ranking.past())
            items = explanations(
                live.review, frame, frame.to_dicts(), new.features, new.encoded, new.novelty
            )
            return Scores(live.info.version, items)

    def drift(self, session_id: str) -> Drift:
        with self._live.open(session_id) as live:
            model, dataset, fitted_rows = (
                live.review.ranking.model,
                live.dataset,
                live.info.fitted_rows,
            )
        new_rows = range(fitted_rows, dataset.info.rows)
        sample, newest = dataset.sample(fitted_rows)[1], dataset.take(new_rows[-_NEWEST_ROWS:])
        return drift(model, sample, newest, fitted_rows=fitted_rows, new_rows=len(new_rows))

    def rules(self, session_id: str) -> list[Rule]:
        with self._live.open(session_id) as live:
            review, dataset = live.review, live.dataset
            lessons = review.ledger.lessons()[-_RULE_LABELS:]
            rows = np.array([event.row for event in lessons], np.int32)
            _, parts = score_parts(
                review, review.ranking.encoded(rows), review.ranking.novelty(rows)
            )
        if not lessons:
            return []
        labelled, (_, sample) = dataset.take(rows.tolist()), dataset.sample(dataset.info.rows)
        reviewed = Labelled(
            frame=pl.concat([labelled, sample], how="vertical_relaxed"),
            is_hit=np.array([event.label == "true_positive" for event in lessons]),
            feedback=np.array([each.feedback for each in parts]),
        )
        return learned_rules(review.ranking.model.feature_map, reviewed)
