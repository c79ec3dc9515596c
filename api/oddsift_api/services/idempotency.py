"""Repeated requests. A key decides the id of what it creates, so nothing else need be stored."""

import dataclasses
import hashlib
from io import BufferedReader
from typing import IO, Any, cast

import msgspec

from oddsift_api.store.base import new_token
from oddsift_core.errors import InvalidInputError
from oddsift_core.tables import ReadOptions

# Stored ids were made from these, set or not. Any other option counts only when it is set, so
# adding one changes no id.
_ALWAYS_DIGESTED = {
    *("id_column", "time_column", "group_column", "ignore", "feature", "text", "missing"),
    *("encoding", "separator", "sheet", "header_row", "decimal", "date_order"),
}


def digest_of(*values: Any) -> str:
    return hashlib.sha256(msgspec.json.encode(values, order="sorted")).hexdigest()[:32]


def upload_digest(file: IO[bytes], options: ReadOptions, *more: Any) -> str:
    content = hashlib.file_digest(cast(BufferedReader, file), "sha256").hexdigest()
    file.seek(0)
    given = dataclasses.asdict(options).items()
    chosen = {name: value for name, value in given if value or name in _ALWAYS_DIGESTED}
    return digest_of(content, chosen, *more)


def new_id(prefix: str, request_key: str | None) -> str:
    return f"{prefix}_{digest_of(prefix, request_key)[:16] if request_key else new_token()}"


def require_same_request(earlier_digest: str, digest: str) -> None:
    if earlier_digest not in (digest, ""):  # Format 1 kept none for a label or a claim.
        raise InvalidInputError(
            "This Idempotency-Key was already used for a different request. Send a new key."
        )
