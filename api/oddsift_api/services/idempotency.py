"""Repeated requests. A key decides the id of what it creates, so nothing else need be stored."""

import hashlib
from collections.abc import Container
from io import BufferedReader
from typing import IO, Any, cast

import msgspec

from oddsift_api.store.base import new_token
from oddsift_core.errors import InvalidInputError


def digest_of(*values: Any) -> str:
    return hashlib.sha256(msgspec.json.encode(values, order="sorted")).hexdigest()[:32]


def file_digest(file: IO[bytes]) -> str:
    return hashlib.file_digest(cast(BufferedReader, file), "sha256").hexdigest()


def new_id(prefix: str, request_key: str | None) -> str:
    return f"{prefix}_{digest_of(prefix, request_key)[:16] if request_key else new_token()}"


def require_same_request(earlier_digest: str, digest: str) -> None:
    if earlier_digest != digest:
        raise InvalidInputError(
            "This Idempotency-Key was already used for a different request. Send a new key."
        )


def keys_for(request_key: str | None, *request: Any) -> tuple[str, ...]:
    """Return the key alone, and the key with the request that it was used for."""
    return (request_key, digest_of(request_key, *request)) if request_key else ()


def is_repeat(keys: tuple[str, ...], seen: Container[str]) -> bool:
    if keys and keys[0] in seen:
        require_same_request(keys[1] if keys[1] in seen else "", keys[1])
        return True
    return False
