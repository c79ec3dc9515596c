"""Everything in a store as one zip archive, which any store can take in.

manifest.json            {"format": 1, "records": [[kind, id], ...]}
N/record                 the Nth record's fields, log and blob names, as a storable
N/M                      its Mth blob
"""

import zipfile
import zlib
from collections import Counter
from typing import IO, Any

import msgspec

from oddsift_api.errors import ConflictError
from oddsift_api.services.keys import Keys
from oddsift_api.services.records import ApiKey
from oddsift_api.store.base import NEW, WHOLE_LOG, Change, Key, Record, Store
from oddsift_core import storable
from oddsift_core.errors import InvalidInputError

# A record is saved before those that it refers to, so that they are at least as new as it is.
_KINDS = ["webhook", "session", "model", "dataset", "keyring"]


def back_up(store: Store, file: IO[bytes]) -> Counter[str]:
    """Write the archive, while the service runs if need be. Return how many of each kind."""
    saved: list[Key] = []
    with zipfile.ZipFile(file, "w") as archive:
        for key in (Key(kind, each) for kind in _KINDS for each in store.ids(kind)):
            if not (record := _whole(store, key)):
                continue
            folder, names = len(saved), list[str]()
            for name in store.contents(key)[1]:
                if (blob := store.read_blob(key, name)) is not None:
                    archive.writestr(f"{folder}/{len(names)}", blob)
                    names.append(name)
            content = storable.dump([record.fields, record.entries, names])
            archive.writestr(f"{folder}/record", content, zipfile.ZIP_DEFLATED)
            # One that was deleted meanwhile has lost blobs, so the manifest leaves it out.
            saved.append(key if store.read(key, []) else Key("", ""))
        manifest = {"format": storable.FORMAT, "records": saved}
        archive.writestr("manifest.json", msgspec.json.encode(manifest))
    return Counter(key.kind for key in saved if key.kind)


def restore(store: Store, keys: Keys, file: IO[bytes]) -> Counter[str]:
    """Add the archive's records. Nothing is overwritten, and a second run finishes a first."""
    try:
        archive = zipfile.ZipFile(file)
        manifest = msgspec.json.decode(archive.read("manifest.json"))
        storable.check_format(manifest["format"])
        if damaged := archive.testzip():
            raise zipfile.BadZipFile(f"{damaged} is damaged")
        records: list[tuple[Any, ...]] = [
            (folder, Key(*key), *storable.load(archive.read(f"{folder}/record")))
            for folder, key in enumerate(manifest["records"])
            if key[0]
        ]
    except (zipfile.BadZipFile, zlib.error, KeyError, msgspec.DecodeError) as error:
        raise InvalidInputError(f"This is not a whole oddsift backup: {error}.") from error
    for _, key, _, entries, _ in records:
        present = _whole(store, key)
        if present and present.entries[: len(entries)] != entries:
            raise ConflictError(
                f"The store has a {key.kind} {key.id} that lacks some of what the backup holds. "
                "Nothing was restored. Delete it first, or restore into an empty store."
            )
    added = Counter[str]()
    for folder, key, fields, entries, names in reversed(records):
        if key.kind == "keyring":
            keys.adopt(msgspec.json.decode(fields["info"], type=list[ApiKey]))
        elif not store.read(key, []):
            blobs = {name: archive.read(f"{folder}/{n}") for n, name in enumerate(names)}
            change = Change(fields=fields, entries=entries, blobs=blobs)
            added[key.kind] += bool(store.commit(key, NEW, change))
    return added


def _whole(store: Store, key: Key) -> Record | None:
    """Read again if a field appeared meanwhile, as a session's first checkpoint does."""
    while True:
        fields = store.contents(key)[0]
        record = store.read(key, fields, WHOLE_LOG)
        if record is None or store.contents(key)[0] == fields:
            return record
