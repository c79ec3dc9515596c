"""The deployment store. All of a record's keys share a hash tag, so Redis Cluster works.

oddsift:{KIND:ID}               hash   the revision and the fields
oddsift:{KIND:ID}:log           list   the log
oddsift:{KIND:ID}:blobs         set    the blobs' names
oddsift:{KIND:ID}:blob:NAME     list   a blob's chunks
oddsift:{KIND:ID}:staged:TOKEN  list   a blob before its commit
oddsift:staged                  zset   those keys, by when they count as a killed writer's
oddsift:replicas                hash   the replicas that each primary has had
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
from oddsift_api.store.base import (
    NEW,
    Change,
    Key,
    Record,
    chunks_of,
    joined,
    new_token,
    staging_seconds,
)
from oddsift_api.store.redis_connection import RedisConnection
from oddsift_api.store.redis_safety import RedisSafety

_STAGED_KEY = "oddsift:staged"
_CREATION_SECONDS = 60


class RedisStore:
    def __init__(self, url: str, *, allow_unsafe: bool = False) -> None:
        self._redis = RedisConnection(url)
        self._safety = RedisSafety(self._redis, allow_unsafe=allow_unsafe)
        self._command = self._redis.command

    def read(
        self, key: Key, fields: Sequence[str], log: range = range(0), unless: str = NEW
    ) -> Record | None:
        keys = _keys(key)[: 2 if log else 1]
        found = self._script("read", keys, [unless, log.start, log.stop, *fields])
        if found is None:
            return None
        revision, values, entries = found
        pairs = zip(fields, values, strict=False)
        return Record(revision.decode(), {n: v for n, v in pairs if v is not None}, entries)

    def commit(self, key: Key, revision: str, change: Change) -> str | None:
        # While Cluster moves a slot, it refuses a script that names a key that does not exist.
        keys, new_revision = (
            _keys(key)[: 3 if change.blobs or change.dropped_blobs else 2],
            new_token(),
        )
        staged = {name: f"{keys[0]}:staged:{new_token()}" for name in change.blobs}
        arguments: list[Any] = [
            revision,
            new_revision,
            int(change.replaces_log),
            len(change.fields),
            len(change.dropped_blobs),
            _blob_key(key, ""),
        ]
        arguments += chain.from_iterable(change.fields.items())
        try:
            if staged:  # An expiry would let a volatile-* policy evict them.
                until = time.time() + staging_seconds(change)
                members = chain.from_iterable((until, each) for each in staged.values())
                self._command("ZADD", _STAGED_KEY, *members)
            for name, staged_key in staged.items():
                pieces = list(chunks_of(change.blobs[name]))
                for position, piece in enumerate(pieces):
                    self._script("stage", [staged_key], [position, piece])
                keys += [staged_key, _blob_key(key, name)]
                arguments += [name, len(pieces)]
            # The index is in another slot. Writing it first survives a crash in between, and
            # writing it again survives a racing delete.
            if revision == NEW:
                self._index(key)
            if not self._script(
                "commit", keys, [*arguments, *change.dropped_blobs, *change.entries], durable=True
            ):
                return None
            if revision == NEW:
                self._index(key)
            return new_revision
        finally:
            if staged:
                with suppress(StoreUnavailableError):  # A sweep will free them.
                    self._free_staged(list(staged.values()))

    def delete(self, key: Key, revision: str | None = None) -> bool:
        arguments = [revision or "", _blob_key(key, "")]
        deleted = self._script("delete", _keys(key), arguments, durable=True)
        if deleted:
            self._unindex(key)
        return bool(deleted)

    def read_blob(self, key: Key, name: str) -> bytes | None:
        blob_key = _blob_key(key, name)
        count = self._command("LLEN", blob_key)
        return joined(self._command("LINDEX", blob_key, position) for position in range(count))

    def contents(self, key: Key) -> tuple[list[str], list[str]]:
        record, _, blob_names = _keys(key)
        fields = {name.decode() for name in self._command("HKEYS", record)} - {"revision"}
        return sorted(fields), sorted(n.decode() for n in self._command("SMEMBERS", blob_names))

    def ids(self, kind: str) -> list[str]:
        return [found.decode() for found in self._command("ZRANGE", _index_key(kind), 0, -1)]

    def sweep(self, kinds: Sequence[str]) -> None:
        for abandoned in self._command("ZRANGEBYSCORE", _STAGED_KEY, "-inf", time.time()):
            self._free_staged([abandoned.decode()])
        settled = time.time() - _CREATION_SECONDS
        for kind in kinds:
            for found in self._command("ZRANGEBYSCORE", _index_key(kind), "-inf", settled):
                if not self._exists(key := Key(kind, found.decode())):
                    self._unindex(key)

    def check(self) -> None:
        def ask_all(_: Any) -> None:
            for primary in self._redis.primaries():
                primary.ping()
                self._safety.survey(primary)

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

    def _free_staged(self, keys: list[str]) -> None:
        self._command("UNLINK", *keys)
        self._command("ZREM", _STAGED_KEY, *keys)

    def _script(
        self, name: str, keys: Sequence[str], arguments: Sequence[Any], *, durable: bool = False
    ) -> Any:
        source, digest = _lua(name)
        command = ("EVALSHA", digest, len(keys), *keys, *arguments)

        def send(primary: Any) -> Any:
            return (
                self._safety.write(primary, *command)
                if durable
                else primary.execute_command(*command)
            )

        def load_and_send(primary: Any) -> Any:
            try:
                return send(primary)
            except NoScriptError:
                primary.script_load(source)
                return send(primary)

        return self._redis.run(keys[0], load_and_send)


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
        try:
            found = self._redis.run(self._KEY, lambda primary: primary.brpop(self._KEY, timeout=1))
        except StoreUnavailableError:  # The janitor reports it. Huey would log a traceback a try.
            time.sleep(1)
            return None
        return found[1] if found else None

    def queue_size(self) -> int:
        return int(self._redis.run(self._KEY, lambda primary: primary.llen(self._KEY)))

    # Builds are never scheduled or revoked, but Huey's consumer asks.
    def read_schedule(self, ts: object) -> list[bytes]:
        return []

    def peek_many(self, keys: Sequence[str]) -> dict[str, bytes]:
        return {}

    def delete_data(self, key: str) -> bool:
        return False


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
