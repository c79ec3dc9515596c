"""The one interface to storage. Adapters move bytes and hold no rules."""

import io
import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

CHUNK_BYTES = 2**20  # Blobs travel in pieces, so that a large one never holds up a label.
NEW = ""  # The revision of a record that does not exist.
WHOLE_LOG = range(2**40)
ANY = "*"  # Matches every revision of a record that exists.
Blob = bytes | list[bytes | memoryview]  # Whole, or in parts that need not be joined first.


class Key(NamedTuple):
    kind: str
    id: str


@dataclass(frozen=True)
class Record:
    revision: str
    fields: dict[str, bytes]
    entries: list[bytes]


@dataclass(frozen=True, kw_only=True)
class Change:
    fields: Mapping[str, bytes] = field(default_factory=dict)
    entries: Sequence[bytes] = ()  # Appended to the log.
    replaces_log: bool = False  # Only a migration does, and dropping old rows.
    blobs: Mapping[str, Blob] = field(default_factory=dict)
    dropped_blobs: Sequence[str] = ()


class Store(Protocol):
    """Records, each with small fields, an append-only log and large immutable blobs.

    Every call raises StoreUnavailableError rather than wait long.
    """

    def read(
        self, key: Key, fields: Sequence[str], log: range = range(0), unless: str = NEW
    ) -> Record | None:
        """Return those fields that are set and that part of the log, as of one moment.

        If the revision is `unless`, both come back empty.
        """

    def commit(self, key: Key, revision: str, change: Change) -> str | None:
        """Durably make the whole change and return the new revision.

        Return None and change nothing if the record is no longer at `revision`.
        """

    def delete(self, key: Key, revision: str | None = None) -> bool:
        """Free the record with its log and blobs, unless it has left `revision`."""

    def read_blob(self, key: Key, name: str) -> bytes | None: ...

    def contents(self, key: Key) -> tuple[list[str], list[str]]:
        """Return the names of a record's fields and of its blobs."""

    def ids(self, kind: str) -> list[str]:
        """Oldest first. Around a crash, this may name a record that does not exist."""

    def sweep(self, kinds: Sequence[str]) -> None:
        """Free what a killed writer left behind."""

    def check(self) -> None:
        """Raise unless the store answers and is fit to hold labels."""

    def queue_storage(self) -> Any:
        """Return a Huey storage that lives in the same place."""


def new_token() -> str:
    """Revisions are random, so that one from before a delete or a failover never matches."""
    return secrets.token_hex(8)


def chunks_of(blob: Blob) -> Iterator[memoryview]:
    for part in blob if isinstance(blob, list) else [blob]:
        for start in range(0, len(part) or 1, CHUNK_BYTES):
            yield memoryview(part)[start : start + CHUNK_BYTES]


def joined(chunks: Iterable[bytes | None]) -> bytes | None:
    """Return None if there is no chunk, or one is gone. Only one at a time is held twice."""
    whole, chunk = io.BytesIO(), None
    for chunk in chunks:
        if chunk is None:
            break
        whole.write(chunk)
    return None if chunk is None else whole.getvalue()


def size_of(blob: Blob) -> int:
    return sum(map(len, chunks_of(blob)))


def staging_seconds(change: Change) -> int:
    """How long blobs may wait for their commit before they count as a killed writer's."""
    slowest_bytes_a_second = 2 * 2**20
    return 60 + sum(map(size_of, change.blobs.values())) // slowest_bytes_a_second
