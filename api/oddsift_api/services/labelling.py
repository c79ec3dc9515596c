"""Turning what people say about rows into log events."""

from collections.abc import Sequence
from datetime import datetime
from itertools import repeat
from typing import Any, Literal

import msgspec
import numpy as np
from msgspec.structs import asdict

from oddsift_api.errors import NotFoundError
from oddsift_api.services.idempotency import is_repeat, keys_for
from oddsift_api.services.live_session import LiveSession, LiveSessions
from oddsift_api.services.records import now
from oddsift_api.services.serving import next_rows
from oddsift_api.store.collection import attempts
from oddsift_core.labels import ANSWERS, Event, Label, Source

Outcome = Literal["recorded", "unchanged", "superseded"]


class Verdict(msgspec.Struct, frozen=True, kw_only=True, gc=False):
    """No label takes the row's label back."""

    row_id: str
    label: Label | None
    reviewer: str | None = None
    note: str | None = None
    reference: str | None = None
    decided_at: datetime | None = None
    source: Source = "api"
    only_replaces: Label | None = None  # If the row has any other label, that one stays.


class Labelling:
    def __init__(self, live: LiveSessions) -> None:
        self._live = live

    def record(
        self, session_id: str, verdicts: Sequence[Verdict], request_key: str | None = None
    ) -> dict[str, Any]:
        """Store all verdicts or none. Return their outcomes, the version and the next row."""
        keys = keys_for(request_key, verdicts)
        for _ in attempts():
            with self._live.open(session_id) as live:
                fresh = [] if is_repeat(keys, live.request_keys) else verdicts
                if (outcomes := try_to_record(live, fresh, keys)) is not None:
                    served = next_rows(live, 1, verdicts[-1].reviewer)
                    break
        return {
            "outcomes": outcomes or ["unchanged"] * len(verdicts),
            "version": served["version"],
            "state": served["state"],
            "next": next(iter(served["items"]), None),
        }

    def take_back(self, session_id: str, row_id: str, reviewer: str | None) -> dict[str, Any]:
        with self._live.open(session_id) as live:
            live.dataset.row_at(row_id)
        reply = self.record(session_id, [Verdict(row_id=row_id, label=None, reviewer=reviewer)])
        if reply["outcomes"] != ["recorded"]:
            raise NotFoundError(f"Row {row_id!r} has no label to take back.")
        return reply

    def in_force(
        self, session_id: str, labels: Sequence[str], page: slice, with_values: bool
    ) -> dict[str, Any]:
        with self._live.open(session_id) as live:
            in_force, dataset = live.review.ledger.in_force.values(), live.dataset
            events = [event for event in in_force if not labels or event.label in labels]
        shown = events[page]
        rows = (
            dataset.take([event.row for event in shown]).to_dicts() if with_values else repeat(None)
        )
        items = [asdict(event) | {"values": row} for event, row in zip(shown, rows, strict=False)]
        return {"items": items, "total": len(events)}

    def history(self, session_id: str, row_id: str | None) -> list[tuple[int, Event]]:
        """Return every event, or those on one row's case, each with the version that it made."""
        with self._live.open(session_id) as live:
            numbered = list(enumerate(live.events, 1))
            if row_id is None:
                return numbered
            case = set(live.review.ranking.members(int(live.dataset.rows_of([row_id])[0])).tolist())
        return [(version, event) for version, event in numbered if event.row in case]


def try_to_record(
    live: LiveSession, verdicts: Sequence[Verdict], request_keys: tuple[str, ...]
) -> list[Outcome] | None:
    """Return each verdict's outcome, or None if another writer came first.

    It commits even with nothing to add, since the write that made a repeat a repeat may not
    have reached a replica yet.
    """
    plan = _Plan(live, request_keys)
    rows = live.dataset.rows_of([verdict.row_id for verdict in verdicts])
    leaders_of = live.review.ranking.leaders_of
    outcomes = list(map(plan.add, verdicts, rows.tolist(), leaders_of(rows).tolist()))
    if claims := live.claims():
        leaders = leaders_of(np.array([claim.row for claim in claims], np.int32)).tolist()
        claims = [
            c for c, leader in zip(claims, leaders, strict=True) if not plan.labels.get(leader)
        ]
    return outcomes if live.commit(plan.events, claims=claims) else None


class _Plan:
    """What verdicts add to the log, each given those before it."""

    def __init__(self, live: LiveSession, request_keys: tuple[str, ...]) -> None:
        self._review, self._request_keys, self._now = live.review, request_keys, now()
        self._decided_at: dict[int, datetime] = {}
        self.labels: dict[int, list[Event]] = {}  # What each touched leader is left with.
        self.events: list[Event] = []

    def add(self, verdict: Verdict, row: int, leader: int) -> Outcome:
        earlier = self.labels[leader] if leader in self.labels else self._review.covering(leader)
        labels_before = {event.label for event in earlier} or {None}
        latest = self._decided_at.get(leader) or self._review.decided_at.get(leader)
        if verdict.decided_at and latest and verdict.decided_at < latest:
            return "superseded"
        if verdict.only_replaces and not labels_before <= {None, verdict.only_replaces}:
            return "superseded"
        is_change = labels_before != {verdict.label}
        # A dated confirmation is logged too, so that it outranks an older verdict still to come.
        if is_change or verdict.decided_at not in (None, latest) or verdict.source == "webhook":
            decides = verdict.label in ANSWERS or not labels_before.isdisjoint(ANSWERS)
            decided_at = verdict.decided_at or (self._now if decides else None)
            targets = [(event.row, event.row_id) for event in earlier] or [(row, verdict.row_id)]
            events = [self._log(verdict, *target, decided_at) for target in targets]
            self.labels[leader] = events if verdict.label else []
            if decided_at:
                self._decided_at[leader] = decided_at
        return "recorded" if is_change else "unchanged"

    def _log(self, verdict: Verdict, row: int, row_id: str, decided_at: datetime | None) -> Event:
        event = Event(
            row=row,
            row_id=row_id,
            label=verdict.label,
            reviewer=verdict.reviewer,
            note=verdict.note,
            reference=verdict.reference,
            source=verdict.source,
            recorded_at=self._now,
            decided_at=decided_at,
            request_keys=() if self.events else self._request_keys,
        )
        self.events.append(event)
        return event
