"""Whether a Redis keeps what it is given, and how many replicas must confirm a write.

INFO is used since it works where CONFIG is forbidden.
"""

import logging
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import msgspec
import redis

from oddsift_api.errors import StoreUnavailableError, UnsafeStoreError
from oddsift_api.store.redis_connection import RedisConnection

_REPLICAS_KEY = "oddsift:replicas"
_SURVEY_SECONDS = 1.0
_REPLICA_WAIT_MILLISECONDS = 1500  # Below the socket's timeout.
_FAILOVER_SECONDS = 10.0
log = logging.getLogger(__name__)


class _Replicas(msgspec.Struct, frozen=True):
    """What is remembered of a primary, in Redis, so that a restart of either forgets nothing."""

    count: int
    history: str = ""  # Its replication id.
    short_since: float | None = None


class RedisSafety:
    def __init__(self, connection: RedisConnection, *, allow_unsafe: bool) -> None:
        self._redis, self._allow_unsafe = connection, allow_unsafe
        self._surveys: dict[str, tuple[float, int, int]] = {}
        self._has_warned = False

    def write(self, primary: Any, *command: Any) -> Any:
        """Run a command. If it returns anything, wait until no failover can lose it."""
        connected, needed = self.survey(primary)
        if not needed:
            return primary.execute_command(*command)
        if connected >= needed:
            pipeline = primary.pipeline(transaction=False).execute_command(*command)
            *_, result, connected = pipeline.wait(needed, _REPLICA_WAIT_MILLISECONDS).execute()
            if not result or connected >= needed:
                return result
        self._surveys.clear()
        self._redis.rediscover()  # The replica may have become the primary.
        raise StoreUnavailableError(
            f"{connected} of {needed} Redis replica(s) could confirm the write, so a failover "
            "could lose it. It may or may not be stored: send it again with the same "
            f"Idempotency-Key. If the replicas are gone for good, delete the key {_REPLICAS_KEY} "
            "in oddsift's Redis database."
        )

    def survey(self, primary: Any) -> tuple[int, int]:
        """Return how many replicas are connected and how many must confirm a write, as of the
        last second. Refuse a primary that could lose labels."""
        taken_at, *counts = self._surveys.get(self._redis.address_of(primary), (0.0, 0, 0))
        if taken_at and time.monotonic() - taken_at < _SURVEY_SECONDS:
            return counts[0], counts[1]
        info = self._info(primary)
        address = self._redis.address_of(primary)
        stored = self._redis.command("HGET", _REPLICAS_KEY, address)
        known = msgspec.json.decode(stored, type=_Replicas) if stored else _Replicas(0)
        connected = _connected_replicas(primary, info, known.count)
        needed = (
            min(connected, 1)
            if self._allow_unsafe
            else self._needed(address, info, known, connected)
        )
        self._surveys[address] = (time.monotonic(), connected, needed)
        return connected, needed

    def _info(self, primary: Any) -> Mapping[str, Any]:
        try:
            info: dict[str, Any] = primary.info()
        except redis.exceptions.NoPermissionError:
            if not self._has_warned:
                log.warning(
                    "This Redis user may not run INFO, so nothing checks that Redis has "
                    "appendonly yes and no allkeys eviction. Give the user +info."
                )
            self._has_warned = True
            return {}
        if info["role"] != "master":
            raise redis.ReadOnlyError("This Redis is a replica.")
        if not self._allow_unsafe:
            _require_safe(info)
        return info

    def _needed(
        self, address: str, info: Mapping[str, Any], known: _Replicas, connected: int
    ) -> int:
        """Any replica may be promoted, so all must confirm. One that leaves may be the one being
        promoted, so it is missed for as long as a failover takes, and the last one for ever."""
        history = str(info.get("master_replid", ""))
        # A replica that was promoted starts afresh. A restart changes the id too, but leaves no
        # second one.
        was_promoted = history != known.history and str(info.get("master_replid2", "")).strip("0")
        if connected >= known.count or was_promoted:
            now = _Replicas(connected, history)
        elif known.short_since is None:
            now = _Replicas(known.count, known.history, time.time())
        elif connected and time.time() - known.short_since > _FAILOVER_SECONDS:
            now = _Replicas(connected, history)
        else:
            now = known
        if now != known and (known.count or connected):
            with suppress(StoreUnavailableError):  # A full Redis must still take deletions.
                self._redis.command("HSET", _REPLICAS_KEY, address, msgspec.json.encode(now))
        return now.count


def _connected_replicas(primary: Any, info: Mapping[str, Any], expected: int) -> int:
    if (
        not info
    ):  # WAIT counts the replicas that have caught up, so it asks for one more than known.
        return int(primary.wait(expected + 1, 50))
    # A replica that is still loading cannot confirm. Nor can redis-cli --rdb, which passes for one.
    replicas = (info.get(f"slave{number}", {}) for number in range(info["connected_slaves"]))
    return sum(replica.get("state") == "online" for replica in replicas)


def _require_safe(info: Mapping[str, Any]) -> None:
    risks = []
    # The volatile-* policies drop only keys with an expiry, and no key of ours has one.
    if (policy := info.get("maxmemory_policy", "")).startswith("allkeys"):
        risks.append(
            f"its eviction policy is {policy} "
            "(cure: redis-cli CONFIG SET maxmemory-policy noeviction)"
        )
    # A replica is no substitute: a primary that restarts empty empties its replicas too.
    if not info.get("aof_enabled"):
        risks.append("it has no append-only file (cure: redis-cli CONFIG SET appendonly yes)")
    if risks:
        raise UnsafeStoreError(
            f"This Redis could lose labels: {', and '.join(risks)}. Put the same in redis.conf so "
            "that it lasts. To accept the risk instead, pass --allow-unsafe-redis or set "
            "ODDSIFT_ALLOW_UNSAFE_REDIS=true."
        )
