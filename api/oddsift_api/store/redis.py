"""The deployment store. All of a record's keys share a hash tag, so Redis Cluster works.

oddsift:{KIND:ID}               hash   the revision and the fields
oddsift:{KIND:ID}:log           list   the log
oddsift:{KIND:ID}:blobs         set    the blobs' names
oddsift:{KIND:ID}:blob:NAME     list   a blob's chunks
oddsift:{KIND:ID}:staged:TOKEN  list   a blob before its commit; expires
oddsift:index:KIND              zset   ids by creation time
"""

import hashlib
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib.resources import files
from itertools import chain
from typing import Any

from huey.storage import BaseStorage
from redis.exceptions import NoScriptError

from oddsift_api.errors import StoreUnavailableError
from oddsift_api.store.base import NEW, Change, Key, Record, chunks_of, new_token, staging_seconds
from oddsift_api.store.redis_connection import RedisConnection
from oddsift_api.store.redis_safety import require_safe

_SURVEY_SECONDS = 1.0
_REPLICA_WAIT_MILLISECONDS = 1500  # Below the socket's timeout.
_CREATION_SECONDS = 60


class RedisStore:
    def __init__(self, url: str, *, allow_unsafe: bool = False) -> None:
        self._redis = RedisConnection(url)
        self._allow_unsafe = allow_unsafe
        self._surveys: dict[int, tuple[float, dict[str, Any]]] = {}

    def read(
        self, key: Key, fields: Sequence[str], log: range = range(0), unless: str = NEW
    ) -> Record | None:
        found = self._script("read", _keys(key)[:2], [unless, log.start, log.stop, *fields])
        if found is None:
            return None
        revision, values, entries = found
        pairs = zip(fields, values, strict=False)
        return Record(revision.decode(), {n: v for n, v in pairs if v is not None}, entries)

    def commit(self, key: Key, revision: str, change: Change) -> str | None:
        keys, new_revision = _keys(key), new_token()
        staged = {name: f"{keys[0]}:staged:{new_token()}" for name in change.blobs}
        seconds = staging_seconds(change)
        arguments: list[Any] = [revision, new_revision, len(change.fields)]
        arguments += chain.from_iterable(change.fields.items())
        try:
            for name, staged_key in staged.items():
                pieces = list(chunks_of(change.blobs[name]))
                for position, piece in enumerate(pieces):
                    self._script("stage", [staged_key], [position, piece, seconds])
                keys += [staged_key, _blob_key(key, name)]
                arguments += [name, len(pieces)]
            # The index is in another slot. Writing it first survives a crash in between, and
            # writing it again survives a racing delete.
            if revision == NEW:
                self._index(key)
            if not self._script("commit", keys, [*arguments, *change.entries], durable=True):
                return None
            if revision == NEW:
                self._index(key)
            return new_revision
        finally:
            if staged:
                with suppress(StoreUnavailableError):  # They also expire.
                    self._command("UNLINK", *staged.values())

    def delete(self, key: Key, revision: str | None = None) -> bool:
        deleted = self._script("delete", _keys(key), [revision or "", _blob_key(key, "")])
        if deleted:
            self._unindex(key)
        return bool(deleted)

    def read_blob(self, key: Key, name: str) -> bytes | None:
        blob_key = _blob_key(key, name)
        count = self._command("LLEN", blob_key)
        pieces = [self._command("LINDEX", blob_key, position) for position in range(count)]
        return b"".join(pieces) if pieces and None not in pieces else None

    def contents(self, key: Key) -> tuple[list[str], list[str]]:
        record, _, blob_names = _keys(key)
        fields = {name.decode() for name in self._command("HKEYS", record)} - {"revision"}
        return sorted(fields), sorted(n.decode() for n in self._command("SMEMBERS", blob_names))

    def ids(self, kind: str) -> list[str]:
        return [found.decode() for found in self._command("ZRANGE", _index_key(kind), 0, -1)]

    def sweep(self, kinds: Sequence[str]) -> None:
        settled = time.time() - _CREATION_SECONDS
        for kind in kinds:
            for found in self._command("ZRANGEBYSCORE", _index_key(kind), "-inf", settled):
                if not self._exists(key := Key(kind, found.decode())):
                    self._unindex(key)

    def check(self) -> None:
        def ask_all(_: Any) -> None:
            for primary in self._redis.primaries():
                primary.ping()
                self._survey(primary)

        self._redis.run("oddsift", ask_all)

    def queue_storage(self) -> Any:
        return _RedisQueue(self._redis)

    def _exists(self, key: Key) -> bool:
        return bool(self._command("EXISTS", _keys(key)[0]))

    def _index(self, key: Key) -> None:
        self._script("index", [_index_key(key.kind)], [time.time(), key.id], durable=True)

    def _unindex(self, key: Key) -> None:
        self._command("ZREM", _index_key(key.kind), key.id)
        if self._exists(key):
            self._index(key)

    def _command(self, name: str, key: str, *arguments: Any) -> Any:
        return self._redis.run(key, lambda primary: primary.execute_command(name, key, *arguments))

    def _script(
        self, name: str, keys: Sequence[str], arguments: Sequence[Any], *, durable: bool = False
    ) -> Any:
        source, digest = _lua(name)
        command = ("EVALSHA", digest, len(keys), *keys, *arguments)

        def send(primary: Any) -> Any:
            if not (durable and self._survey(primary).get("connected_slaves")):
                return primary.execute_command(*command)
            pipeline = primary.pipeline(transaction=False).execute_command(*command)
            result, replicas = pipeline.wait(1, _REPLICA_WAIT_MILLISECONDS).execute()
            if result and not replicas:
                raise StoreUnavailableError(
                    "No Redis replica confirmed the write, so a failover could lose it. Send it "
                    "again; a repeat counts once."
                )
            return result

        def load_and_send(primary: Any) -> Any:
            try:
                return send(primary)
            except NoScriptError:
                primary.script_load(source)
                return send(primary)

        return self._redis.run(keys[0], load_and_send)

    def _survey(self, primary: Any) -> dict[str, Any]:
        """Return a recent INFO of this primary, and refuse one that could lose labels."""
        taken_at, info = self._surveys.get(id(primary), (0.0, {}))
        if not info or time.monotonic() - taken_at > _SURVEY_SECONDS:
            info = primary.info()
            if not self._allow_unsafe:
                require_safe(info)
            self._surveys[id(primary)] = (time.monotonic(), info)
        return info


class _RedisQueue(BaseStorage):  # type: ignore[misc]
    """Huey's queue on our connection, so that it too follows a failover and works on Cluster."""

    blocking = True
    _KEY = "oddsift:queue"

    def __init__(self, connection: RedisConnection) -> None:
        super().__init__("oddsift")
        self._redis = connection

    def enqueue(self, data: bytes, priority: float | None = None) -> None:
        self._redis.run(self._KEY, lambda primary: primary.lpush(self._KEY, data))

    def dequeue(self) -> bytes | None:
        found = self._redis.run(self._KEY, lambda primary: primary.brpop(self._KEY, timeout=1))
        return found[1] if found else None

    def queue_size(self) -> int:
        return int(self._redis.run(self._KEY, lambda primary: primary.llen(self._KEY)))

    # Builds are never scheduled or revoked, but Huey's consumer asks.
    def read_schedule(self, ts: object) -> list[bytes]:
        return []

    def peek_many(self, keys: Sequence[str]) -> dict[str, bytes]:
        return {}


@cache
def _lua(name: str) -> tuple[bytes, str]:
    source = (files("oddsift_api.store") / "lua" / f"{name}.lua").read_bytes()
    return source, hashlib.sha1(source, usedforsecurity=False).hexdigest()


def _keys(key: Key) -> list[str]:
    record = f"oddsift:{{{key.kind}:{key.id}}}"
    return [record, f"{record}:log", f"{record}:blobs"]


def _blob_key(key: Key, name: str) -> str:
    return f"{_keys(key)[0]}:blob:{name}"


def _index_key(kind: str) -> str:
    return f"oddsift:index:{kind}"
