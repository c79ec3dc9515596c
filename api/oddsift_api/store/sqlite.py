"""The embedded store: one SQLite file that the processes of one host share."""

import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from huey.storage import SqliteStorage

from oddsift_api.errors import StoreFullError, StoreUnavailableError
from oddsift_api.store.base import (
    ANY,
    NEW,
    Blob,
    Change,
    Key,
    Record,
    chunks_of,
    joined,
    new_token,
    staging_seconds,
)

_PATIENCE_SECONDS = 3.0
_SCHEMA = """
PRAGMA page_size = 8192;
PRAGMA auto_vacuum = INCREMENTAL;
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS records (
    number INTEGER PRIMARY KEY, kind TEXT, id TEXT, revision TEXT, UNIQUE (kind, id));
CREATE TABLE IF NOT EXISTS fields (
    record INTEGER REFERENCES records ON DELETE CASCADE, name TEXT, value BLOB,
    UNIQUE (record, name));
CREATE TABLE IF NOT EXISTS entries (
    record INTEGER REFERENCES records ON DELETE CASCADE, position INTEGER, value BLOB,
    PRIMARY KEY (record, position)) WITHOUT ROWID;
-- A blob without a record is staged, or is garbage once its time has passed.
CREATE TABLE IF NOT EXISTS blobs (
    token TEXT PRIMARY KEY, record INTEGER REFERENCES records ON DELETE SET NULL, name TEXT,
    keep_until REAL, UNIQUE (record, name));
CREATE TABLE IF NOT EXISTS chunks (
    token TEXT REFERENCES blobs, position INTEGER, value BLOB, UNIQUE (token, position));
"""
_FIND = "SELECT number, revision FROM records WHERE kind = ? AND id = ?"


class SqliteStore:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._threads = threading.local()
        with self._errors():
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            _make_private(self._path)
            _make_private(folder / "queue.db")
            _patiently(lambda: self._connection.executescript(_SCHEMA))

    def read(
        self, key: Key, fields: Sequence[str], log: range = range(0), unless: str = NEW
    ) -> Record | None:
        with self._reading() as db:
            if not (found := db.execute(_FIND, key).fetchone()):
                return None
            number, revision = found
            if revision == unless:
                return Record(revision, {}, [])
            marks = ",".join("?" * len(fields))
            values = db.execute(
                f"SELECT name, value FROM fields WHERE record = ? AND name IN ({marks})",
                (number, *fields),
            ).fetchall()
            entries = db.execute(
                "SELECT value FROM entries WHERE record = ? AND position >= ? AND position < ? "
                "ORDER BY position",
                (number, log.start, log.stop),
            )
            return Record(revision, dict(values), [value for (value,) in entries])

    def commit(self, key: Key, revision: str, change: Change) -> str | None:
        staged = {name: new_token() for name in change.blobs}
        keep_until = time.time() + staging_seconds(change)
        try:
            for name, token in staged.items():
                self._stage(token, change.blobs[name], keep_until)
            with self._writing() as db:
                return _commit(db, key, revision, change, staged)
        finally:
            if staged or change.dropped_blobs:
                self._discard(list(staged.values()))

    def delete(self, key: Key, revision: str | None = None) -> bool:
        with self._writing() as db:
            deleted = db.execute(
                "DELETE FROM records WHERE kind = ? AND id = ? AND revision = ifnull(?, revision)",
                (*key, revision),
            ).rowcount
        self.sweep([])
        return deleted > 0

    def read_blob(self, key: Key, name: str) -> bytes | None:
        with self._reading() as db:
            pieces = db.execute(
                "SELECT chunks.value FROM records JOIN blobs ON record = number "
                "JOIN chunks USING (token) WHERE kind = ? AND id = ? AND name = ? "
                "ORDER BY position",
                (*key, name),
            )
            return joined(piece for (piece,) in pieces)

    def contents(self, key: Key) -> tuple[list[str], list[str]]:
        query = "SELECT name FROM records JOIN {} ON record = number WHERE kind = ? AND id = ?"
        with self._reading() as db:
            fields, blobs = (
                sorted(name for (name,) in db.execute(query.format(table), key))
                for table in ("fields", "blobs")
            )
        return fields, blobs

    def ids(self, kind: str) -> list[str]:
        with self._reading() as db:
            found = db.execute("SELECT id FROM records WHERE kind = ? ORDER BY number", (kind,))
            return [record_id for (record_id,) in found]

    def sweep(self, kinds: Sequence[str]) -> None:
        with self._reading() as db:
            garbage = db.execute(
                "SELECT token FROM blobs WHERE record IS NULL AND keep_until < ?", (time.time(),)
            ).fetchall()
        for (token,) in garbage:
            while self._free_some(token):
                pass
        if garbage:
            with self._errors():
                self._connection.execute("PRAGMA wal_checkpoint(PASSIVE)")

    def check(self) -> None:
        with self._reading() as db:
            db.execute("SELECT 1 FROM records LIMIT 1")

    def queue_storage(self) -> Any:
        with self._errors():
            path = self._folder / "queue.db"
            return _patiently(lambda: SqliteStorage("oddsift", str(path), fsync=False))

    def _stage(self, token: str, blob: Blob, keep_until: float) -> None:
        for position, chunk in enumerate(chunks_of(blob)):
            with self._writing(durable=False) as db:
                if position == 0:
                    db.execute("INSERT INTO blobs VALUES (?, NULL, NULL, ?)", (token, keep_until))
                db.execute("INSERT INTO chunks VALUES (?, ?, ?)", (token, position, chunk))

    def _discard(self, tokens: Sequence[str]) -> None:
        """Free those staged blobs that no record took. Failing that, a later sweep will."""
        with suppress(StoreUnavailableError):
            with self._writing(durable=False) as db:
                db.executemany("UPDATE blobs SET keep_until = 0 WHERE token = ?", zip(tokens))
            self.sweep([])

    def _free_some(self, token: str) -> bool:
        """Free a few chunks at a time, so that labels get their turn."""
        with self._writing(durable=False) as db:
            some = "SELECT rowid FROM chunks WHERE token = ? LIMIT 4"
            freed = db.execute(f"DELETE FROM chunks WHERE rowid IN ({some})", (token,)).rowcount
            if not freed:
                db.execute("DELETE FROM blobs WHERE token = ?", (token,))
        with self._errors():
            _patiently(lambda: db.executescript("PRAGMA incremental_vacuum"))
        return freed > 0

    @property
    def _path(self) -> Path:
        return self._folder / "oddsift.db"

    @property
    def _connection(self) -> sqlite3.Connection:
        if not hasattr(self._threads, "connection"):
            db = sqlite3.connect(self._path, timeout=0, isolation_level=None)
            _patiently(
                lambda: db.executescript(
                    f"PRAGMA foreign_keys = ON; PRAGMA journal_size_limit = {32 * 2**20};"
                    "PRAGMA secure_delete = FAST; PRAGMA wal_autocheckpoint = 2000;"
                    "PRAGMA fullfsync = ON;"  # On macOS a plain fsync stops at the disk's cache.
                )
            )
            self._threads.connection = db
        connection: sqlite3.Connection = self._threads.connection
        return connection

    @contextmanager
    def _reading(self) -> Iterator[sqlite3.Connection]:
        with self._errors(), self._connection as db:
            db.execute("BEGIN")
            _patiently(lambda: db.execute("PRAGMA data_version").fetchone())  # Takes the snapshot.
            yield db

    @contextmanager
    def _writing(self, *, durable: bool = True) -> Iterator[sqlite3.Connection]:
        """A durable commit syncs the log file, and with it every earlier write."""
        with self._errors(), self._connection as db:
            db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            _patiently(lambda: db.execute("BEGIN IMMEDIATE"))
            yield db

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, OSError) as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL:
                raise StoreFullError(
                    "The embedded store's disk is full. Free some space and try again."
                ) from error
            raise StoreUnavailableError(
                f"The embedded store cannot be used: {error}. Check the data folder and its disk."
            ) from error


def _make_private(path: Path) -> None:
    """SQLite gives its side files the mode of the database."""
    if not path.exists():  # Closing a file would drop this process's locks on it.
        path.touch(mode=0o600)
    for file in path.parent.glob(f"{path.name}*"):
        with suppress(FileNotFoundError):
            if file.stat().st_mode & 0o004:
                file.chmod(0o600)


def _patiently(attempt: Any) -> Any:
    """Retry while another process holds the lock. SQLite's own wait naps for up to 100 ms."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            return attempt()
        except sqlite3.OperationalError as error:
            busy = error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY
            if not busy or time.monotonic() > deadline:
                raise
            time.sleep(0.0002)


def _commit(
    db: sqlite3.Connection, key: Key, revision: str, change: Change, staged: dict[str, str]
) -> str | None:
    number, current = db.execute(_FIND, key).fetchone() or (None, NEW)
    if current != revision and (revision != ANY or current == NEW):
        return None
    revision = new_token()
    if number is None:
        number = db.execute(
            "INSERT INTO records VALUES (NULL, ?, ?, ?)", (*key, revision)
        ).lastrowid
    else:
        db.execute("UPDATE records SET revision = ? WHERE number = ?", (revision, number))
    db.executemany(
        "INSERT INTO fields VALUES (?, ?, ?) "
        "ON CONFLICT (record, name) DO UPDATE SET value = excluded.value",
        [(number, name, value) for name, value in change.fields.items()],
    )
    if change.replaces_log:
        db.execute("DELETE FROM entries WHERE record = ?", (number,))
    (length,) = db.execute(
        "SELECT ifnull(max(position) + 1, 0) FROM entries WHERE record = ?", (number,)
    ).fetchone()
    db.executemany(
        "INSERT INTO entries VALUES (?, ?, ?)",
        [(number, position, entry) for position, entry in enumerate(change.entries, length)],
    )
    db.executemany(
        "UPDATE blobs SET record = NULL WHERE record = ? AND name = ?",
        [(number, name) for name in (*change.dropped_blobs, *staged)],
    )
    for name, token in staged.items():
        taken = db.execute(
            "UPDATE blobs SET record = ?, name = ?, keep_until = 0 "
            "WHERE token = ? AND keep_until > ?",
            (number, name, token, time.time()),
        )
        if not taken.rowcount:
            raise sqlite3.OperationalError("writing took too long")
    return revision
