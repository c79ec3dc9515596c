"""Turning what people say about rows into log events."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal

import msgspec

from oddsift_api.services.idempotency import digest_of, reused_key
from oddsift_api.services.live_session import LiveSession, LiveSessions
from oddsift_api.services.records import now
from oddsift_api.services.serving import next_rows
from oddsift_api.store.collection import attempts
from oddsift_core.labels import ANSWERS, Event, Label

Outcome = Literal["recorded", "unchanged", "superseded"]


class Verdict(msgspec.Struct, frozen=True, kw_only=True, gc=False):
    """No label takes the row's label back."""

    row_id: str
    label: Label | None
    reviewer: str | None = None
    note: str | None = None
    reference: str | None = None
    decided_at: datetime | None = None
    source: Literal["api", "prior", "webhook"] = "api"


class Labelling:
    def __init__(self, live: LiveSessions) -> None:
        self._live = live

    def record(
        self, session_id: str, verdicts: Sequence[Verdict], request_key: str | None = None
    ) -> dict[str, Any]:
        """Store all verdicts or none. Return their outcomes, the version and the next row."""
        keys = (request_key, digest_of(request_key, verdicts)) if request_key else ()
        for _ in attempts():
            with self._live.open(session_id) as live:
                if keys and keys[0] in live.request_keys:
                    if keys[1] not in live.request_keys:
                        raise reused_key()
                    events: list[Event] = []
                    outcomes: list[Outcome] = ["unchanged"] * len(verdicts)
                else:
                    events, outcomes = plan(live, verdicts, keys)
                # Even with no events: the first try's write may not have reached a replica.
                if live.commit(events):
                    served = next_rows(live, 1)
                    break
        return {
            "outcomes": outcomes,
            "version": served["version"],
            "state": served["state"],
            "next": next(iter(served["items"]), None),
        }


def plan(
    live: LiveSession, verdicts: Sequence[Verdict], request_keys: tuple[str, ...] = ()
) -> tuple[list[Event], list[Outcome]]:
    """Decide what each verdict adds to the log, given those before it."""
    review, recorded_at = live.review, now()
    rows = live.dataset.rows_of([verdict.row_id for verdict in verdicts])
    leaders = review.ranking.leaders_of(rows)
    planned: dict[int, Event] = {}
    decided: dict[int, datetime] = {}
    events: list[Event] = []
    outcomes: list[Outcome] = []
    for verdict, row, leader in zip(verdicts, rows.tolist(), leaders.tolist(), strict=True):
        earlier = planned.get(leader) or review.covering(leader)
        earlier_label = earlier.label if earlier else None
        latest = decided.get(leader) or review.decided_at.get(leader)
        if verdict.decided_at and latest and verdict.decided_at < latest:
            outcomes.append("superseded")
            continue
        outcomes.append("unchanged" if verdict.label == earlier_label else "recorded")
        # A dated confirmation is logged, so that it outranks an older verdict still to come.
        if verdict.label == earlier_label and verdict.decided_at in (None, latest):
            continue
        decides = verdict.source != "prior" and (
            verdict.label in ANSWERS or earlier_label in ANSWERS
        )
        event = planned[leader] = Event(
            row=earlier.row if earlier else row,
            row_id=earlier.row_id if earlier else verdict.row_id,
            label=verdict.label,
            reviewer=verdict.reviewer,
            note=verdict.note,
            reference=verdict.reference,
            source=verdict.source,
            recorded_at=recorded_at,
            decided_at=verdict.decided_at or (recorded_at if decides else None),
            request_keys=() if events else request_keys,
        )
        if event.decided_at:
            decided[leader] = event.decided_at
        events.append(event)
    return events, outcomes
