"""Managing webhooks, and taking in their events."""

import hashlib
from datetime import datetime, timedelta
from typing import Any

import msgspec
from msgspec.structs import replace

from oddsift_api.services.idempotency import digest_of, new_id, require_same_request
from oddsift_api.services.pages import Page
from oddsift_api.services.review.labelling import plan
from oddsift_api.services.sessions.live import LiveSession, LiveSessions
from oddsift_api.services.webhooks import signatures
from oddsift_api.services.webhooks.events import NotAVerdictError, Said, check_paths, read_event
from oddsift_api.services.webhooks.presets import PRESETS
from oddsift_api.store.base import NEW
from oddsift_api.store.collection import attempts
from oddsift_api.store.records import Delivery, Entry, Heard, Records, WebhookInfo, now
from oddsift_core.review.verdicts import Verdict

_DETAILS = {
    "recorded": "The label was stored and learned.",
    "unchanged": "The row already had this verdict.",
    "superseded": "A later verdict on this row stands.",
    "restated": "The ticket had this verdict before, and only a change counts.",
    "repeat": "This event had already been received.",
}


class Webhooks:
    def __init__(self, records: Records, live: LiveSessions) -> None:
        self._webhooks, self._sessions, self._live = records.webhooks, records.sessions, live

    def create(
        self, session_id: str, request_key: str | None, *, preset: str, **choices: Any
    ) -> tuple[WebhookInfo, str | None]:
        """Return the webhook, and its secret if this call made one."""
        self._sessions.get(session_id)
        secret = signatures.new_secret(PRESETS[preset])
        webhook = WebhookInfo(
            id=new_id("wh", request_key),
            session_id=session_id,
            created_at=now(),
            preset=preset,
            secret=secret,
            paths={},
            labels={},
            request_digest=digest_of(session_id, preset, choices),
        )
        is_new = self._webhooks.commit(webhook.id, NEW, _changed(webhook, choices))
        if not is_new:
            self._webhooks.confirm(webhook.id)
        stored = self._webhooks.get(webhook.id)
        require_same_request(stored.request_digest, webhook.request_digest)
        return stored, secret if is_new and "secret" not in choices else None

    def get(self, session_id: str, webhook_id: str) -> WebhookInfo:
        webhook = self._webhooks.get(webhook_id)
        if webhook.session_id != session_id:
            raise self._webhooks.missing(webhook_id)
        return webhook

    def of_session(self, session_id: str) -> list[WebhookInfo]:
        self._sessions.get(session_id)
        return [each for each in self._webhooks.all() if each.session_id == session_id]

    def change(self, session_id: str, webhook_id: str, **choices: Any) -> WebhookInfo:
        self.get(session_id, webhook_id)
        self._webhooks.update(webhook_id, lambda webhook: _changed(webhook, choices))
        return self.get(session_id, webhook_id)

    def delete(self, session_id: str, webhook_id: str) -> None:
        self._webhooks.delete(self.get(session_id, webhook_id).id)

    def deliveries(
        self, session_id: str, webhook_id: str, limit: int, offset: int
    ) -> Page[Delivery]:
        """Return a page of the log, newest first."""
        total = self.get(session_id, webhook_id).deliveries
        stop = max(total - offset, 0)
        entries = self._webhooks.entries(webhook_id, range(max(stop - limit, 0), stop))
        items = [msgspec.json.decode(entry, type=Delivery) for entry in reversed(entries)]
        return Page(items, total)

    def receive(self, webhook_id: str, header: signatures.Headers, body: bytes) -> Delivery:
        """Any authentic event is a success, since senders turn off a webhook that fails."""
        webhook, received_at = self._webhooks.get(webhook_id), now()
        preset = PRESETS[webhook.preset]
        signed = signatures.verify(preset, webhook.secret, header, body, received_at.timestamp())
        delivery_id = (header(preset.id_header) or "")[:200] or None
        try:
            said = read_event(webhook, body)
            # Most senders do not sign the delivery id, so a repeat is also known by its content.
            marks = [delivery_id and delivery_id.encode(), signed, said.decided_at and body]
            keys = [
                digest_of(webhook_id, hashlib.sha256(mark).hexdigest()) if mark else None
                for mark in marks
            ]
            outcome = self._record(webhook.session_id, said, keys)
        except NotAVerdictError as reason:
            outcome = {"outcome": "ignored", "detail": str(reason)}
        delivery = Delivery(received_at=received_at, delivery_id=delivery_id, **outcome)
        self._webhooks.update(
            webhook_id,
            lambda stored: replace(stored, deliveries=stored.deliveries + 1),
            entries=[msgspec.json.encode(delivery)],
        )
        return delivery

    def _record(self, session_id: str, said: Said, keys: list[str | None]) -> dict[str, Any]:
        """`keys` holds the delivery id's key, and then those of the content."""
        for _ in attempts():
            with self._live.open(session_id, wait=False) as live:
                if said.row >= live.dataset.info.rows:
                    raise NotAVerdictError("Its reference names a row that the dataset lacks.")
                [row_id] = live.dataset.row_ids([said.row])
                outcome, entry = _hear(live, said, row_id, keys)
                if live.commit(entry):
                    break
        about = {"row_id": row_id, "label": said.label, "ticket": said.ticket}
        shown = "unchanged" if outcome == "restated" else outcome
        return {"outcome": shown, "detail": _DETAILS[outcome], **about}


def _hear(
    live: LiveSession, said: Said, row_id: str, keys: list[str | None]
) -> tuple[str, Entry | None]:
    """Return what becomes of an event, and what it adds to the session's log."""
    present = now()
    heard = Heard(
        row=said.row,
        ticket=said.ticket,
        label=said.label,
        at=said.decided_at and min(said.decided_at, present),
    )
    before = live.heard.get((said.row, said.ticket))
    # A verdict that goes and comes back within one tick of the clock has the same content twice.
    may_be_back = before and heard.at and heard.at == before.at and heard != before
    if any(map(live.has_seen, keys[:1] if may_be_back else keys)):
        return "repeat", None
    entry = Entry(recorded_at=present, request_keys=tuple(filter(None, keys)))
    if before and before.at and heard.at and heard.at < before.at:
        return "superseded", entry
    if before and said.only_replaces and before.label not in (None, said.only_replaces):
        return "superseded", entry  # It withdraws a word that the ticket has already replaced.
    decided_at, last = _latest_instant(heard.at, present), live.ledger.latest.get(said.row)
    if decided_at and last and (last.source, last.reference) == ("webhook", said.ticket):
        decided_at = max(decided_at, last.decided_at or decided_at)  # Their order is settled above.
    verdict = Verdict(
        row_id=row_id,
        label=said.label,
        reviewer=said.reviewer,
        note=said.note,
        reference=said.ticket,
        decided_at=decided_at,
        source="webhook",
        only_replaces=said.only_replaces,
    )
    if before and before.label == said.label:
        if not (said.note and live.ledger.label_of(said.row) == said.label):
            return "restated", replace(entry, heard=heard)
        verdict = replace(verdict, decided_at=None)  # Only its note may be new.
    [result], events = plan(live, [verdict])
    return result.outcome, replace(entry, events=events, heard=heard)


def _latest_instant(time: datetime | None, present: datetime) -> datetime | None:
    """A time cut to this minute must not lose to a label given a few seconds ago."""
    is_this_minute = (
        time and not (time.second or time.microsecond) and present - time < timedelta(minutes=1)
    )
    return present if is_this_minute else time


def _changed(webhook: WebhookInfo, choices: dict[str, Any]) -> WebhookInfo:
    changed = replace(webhook, **choices)
    check_paths(changed.paths)
    signatures.key_of(PRESETS[changed.preset], changed.secret)
    return changed
