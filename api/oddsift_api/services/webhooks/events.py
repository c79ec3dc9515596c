"""Reading a verdict out of a sender's event."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from urllib.parse import parse_qs

import jmespath
import msgspec
from jmespath.exceptions import JMESPathError

from oddsift_api.services.review.references import Target, targets_named
from oddsift_api.services.webhooks.presets import PRESETS
from oddsift_api.store.records import WebhookInfo
from oddsift_core.errors import InvalidInputError
from oddsift_core.review.labels import ANSWERS, Label, plain_word
from oddsift_core.tables.raw import text_of

_MILLISECONDS_FROM = 10**11


class NotAVerdictError(Exception):
    """The event is authentic, but gives no label. The message says why."""


@dataclass(frozen=True, kw_only=True)
class Said:
    target: Target
    label: Label | None
    only_replaces: Label | None
    decided_at: datetime | None
    reviewer: str | None
    ticket: str | None
    note: str | None


def check_paths(paths: dict[str, str]) -> None:
    for name, path in paths.items():
        try:
            jmespath.compile(path)
        except (JMESPathError, RecursionError) as error:
            raise InvalidInputError(f"paths.{name} is not a JMESPath expression: {error}") from None


def paths_of(webhook: WebhookInfo) -> dict[str, str]:
    return PRESETS[webhook.preset].paths | webhook.paths


def read_event(webhook: WebhookInfo, body: bytes) -> Said:
    event, paths = _json_of(body), paths_of(webhook)
    # Only our own two words are understood unasked: a tracker's "normal" is a priority.
    meanings = {plain_word(word): label for word, label in webhook.labels.items()}
    meanings = {label: label for label in ANSWERS if label} | meanings

    def find(name: str) -> Any:
        try:
            return jmespath.search(paths[name], event) if name in paths else None
        except (JMESPathError, TypeError, ValueError):
            return None  # An event of another shape.

    def words(name: str) -> list[str]:
        found = find(name)
        listed = found if isinstance(found, list) else [found]
        return [text_of(word) or "" for word in listed if word not in (None, False, "")]

    def label_in(name: str) -> Label | None:
        return next(filter(None, (meanings.get(plain_word(word)) for word in words(name))), None)

    def text(name: str, longest: int) -> str | None:
        return next((word[:longest] for word in words(name)), None)

    rows = targets_named(msgspec.json.encode(find("reference")).decode(), webhook.session_id)
    if len(rows) != 1:
        raise NotAVerdictError(
            f"It names {len(rows)} of this session's rows. A ticket must hold one row's reference."
        )
    label, withdrawn = label_in("verdict"), None
    if not label and (withdrawn := label_in("withdrawn")):
        label = label_in("remaining")
    if not (label or withdrawn):
        heard = text("verdict", 100)
        raise NotAVerdictError(
            f"{heard!r} is not a known verdict. If it is one, add it to the webhook's labels."
            if heard
            else "It holds no verdict."
        )
    return Said(
        target=rows[0],
        label=label,
        only_replaces=None if label else withdrawn,
        decided_at=_time_of(text("decided_at", 100)),
        reviewer=text("reviewer", 200),
        ticket=text("ticket", 500),
        note=text("note", 10_000),
    )


def _json_of(body: bytes) -> Any:
    try:
        if body.startswith(b"payload="):  # GitHub's default content type is a form.
            return msgspec.json.decode(parse_qs(body.decode())["payload"][0])
        return msgspec.json.decode(body)
    except (msgspec.DecodeError, UnicodeError, KeyError, RecursionError):
        raise NotAVerdictError("Its body is not JSON.") from None


def _time_of(written: str | None) -> datetime | None:
    if written is None:
        return None
    try:
        if written.replace(".", "", 1).isdigit():
            ticks = float(written)
            return datetime.fromtimestamp(
                ticks / 1000 if ticks > _MILLISECONDS_FROM else ticks, UTC
            )
        time = datetime.fromisoformat(written)
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError, OSError):
        raise NotAVerdictError(f"Its time, {written!r}, is not ISO 8601 or Unix time.") from None
