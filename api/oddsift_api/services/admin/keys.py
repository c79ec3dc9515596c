"""API keys. They are long and random, so a plain SHA-256 is enough to store them by."""

import hashlib
import hmac
import secrets
from typing import get_args

from msgspec.structs import replace

from oddsift_api.errors import NotFoundError
from oddsift_api.store.base import NEW
from oddsift_api.store.collection import attempts
from oddsift_api.store.records import ApiKey, Records, Role, now
from oddsift_core.errors import ConflictError

ROLES: tuple[Role, ...] = get_args(Role)  # Each may do all that those before it may.
FIRST_KEY_NAME = "admin"
_RING = "api"


class Keys:
    def __init__(self, records: Records, configured: str | None) -> None:
        self._keyrings = records.keyrings
        self._configured = [_key(FIRST_KEY_NAME, "admin", configured)] if configured else []
        self._has_seen_keys = bool(configured)  # A store that is emptied must not open the server.

    def stored(self) -> list[ApiKey]:
        return self._ring()[0]

    def identify(self, secret: str) -> tuple[ApiKey | None, bool]:
        """Return the key with this secret, and whether any key has ever been made."""
        if key := _matching(self._configured, secret):
            return key, True
        stored = self.stored()
        self._has_seen_keys |= bool(stored)
        return _matching(stored, secret), self._has_seen_keys

    def create(self, name: str, role: Role) -> str:
        """Return the new key's secret, which is not kept."""
        secret = _new_secret()
        for _ in attempts():
            keys, revision = self._ring()
            if any(key.name == name and not key.revoked_at for key in keys):
                raise ConflictError(f"A key named {name!r} exists. Revoke it or pick another name.")
            if self._keyrings.commit(_RING, revision, [*keys, _key(name, role, secret)]):
                break
        return secret

    def create_first(self) -> str | None:
        """Make an admin key if there has never been any. Of racing servers, one gets it."""
        if self._configured or self.stored():
            return None
        secret = _new_secret()
        made = self._keyrings.commit(_RING, NEW, [_key(FIRST_KEY_NAME, "admin", secret)])
        return secret if made else None

    def revoke(self, name: str) -> None:
        """The key stays listed, so that revoking the last one does not open the server."""

        def without(keys: list[ApiKey]) -> list[ApiKey] | None:
            live = [key for key in keys if key.name == name and not key.revoked_at]
            revoked = [replace(key, revoked_at=now()) if key in live else key for key in keys]
            return revoked if live else None

        if not self._keyrings.update(_RING, without):
            if self.stored():  # An earlier try may have revoked it, unconfirmed.
                self._keyrings.confirm(_RING)
            raise NotFoundError(f"No key named {name!r} is in use. See `oddsift keys list`.")

    def adopt(self, others: list[ApiKey]) -> None:
        """Add another store's keys to this one's. A key that either has revoked is revoked."""
        for _ in attempts():
            keys, revision = self._ring()
            merged = {key.digest: key for key in keys}
            for key in others:
                if key.digest not in merged or not merged[key.digest].revoked_at:
                    merged[key.digest] = key
            if self._keyrings.commit(_RING, revision, list(merged.values())):
                return

    def _ring(self) -> tuple[list[ApiKey], str]:
        return self._keyrings.find(_RING) or ([], NEW)


def _matching(keys: list[ApiKey], secret: str) -> ApiKey | None:
    digest = _digest(secret)
    live = (key for key in keys if not key.revoked_at)
    return next((key for key in live if hmac.compare_digest(key.digest, digest)), None)


def _new_secret() -> str:
    return f"oddsift_{secrets.token_urlsafe(32)}"


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def _key(name: str, role: Role, secret: str) -> ApiKey:
    return ApiKey(name=name, role=role, digest=_digest(secret), created_at=now())
