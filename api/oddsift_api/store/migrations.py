"""Bringing records of earlier formats up to date. Only what users gave is migrated: a model is
a cache, and is built again.

Migrations read and write plain JSON and MessagePack, so that they depend on no class of today.
"""

import json
from base64 import b64encode
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from itertools import groupby
from typing import Any, Protocol

import msgspec
import numpy as np
from numpy.typing import NDArray

from oddsift_api.store.base import NEW, WHOLE_LOG, Change, Key, Record
from oddsift_core.errors import OddsiftError
from oddsift_core.review.log import pack_rows

FORMAT = 2
_ANSWERS = ("true_positive", "false_positive")


class Source(Protocol):
    """A store, or a backup of one."""

    def read(
        self, key: Key, fields: Sequence[str], log: range = range(0), unless: str = NEW
    ) -> Record | None: ...

    def read_blob(self, key: Key, name: str) -> bytes | None: ...


def check_format(version: int) -> None:
    if version > FORMAT:
        raise OddsiftError(
            f"This data has format {version}, and this oddsift reads up to {FORMAT}. Upgrade it."
        )


def is_outdated(key: Key, record: Record) -> bool:
    """Format 2 changed only sessions."""
    check_format(version := int(record.fields["format"]))
    return key.kind == "session" and version == 1


def migration(source: Source, key: Key) -> tuple[str, Change] | None:
    """Return an outdated record's revision, and the change that brings it up to date."""
    record = source.read(key, ["format", "info"], WHOLE_LOG)
    if record is None or not is_outdated(key, record):
        return None
    info, events = json.loads(record.fields["info"]), list(map(json.loads, record.entries))
    cases = _cases_of_format_1(source, info)
    blobs = {}
    if examples := source.read_blob(key, "examples"):
        rows, answers = unpack_format_1(examples)
        blobs = {"examples": rows, "answers": answers.tobytes()}
    for holder in filter(None, [info, info["rebuild"]]):
        holder["recipe"] = holder.pop("model_id")
    for claim in info["claims"]:
        claim["request_key"] = next(iter(claim.pop("request_keys")), None)
    info["weights_version"] = 0
    return record.revision, Change(
        fields={"format": b"%d" % FORMAT, "info": msgspec.json.encode(info), "weights": b""},
        entries=list(map(msgspec.json.encode, _decisions(events, cases, info["fitted_rows"]))),
        replaces_log=True,
        blobs=blobs,
    )


def unpack_format_1(data: bytes) -> Any:
    """Read format 1's tagged MessagePack, with each object as the dict of its fields."""

    def restore(value: Any) -> Any:
        match value:
            case ["array", dtype, shape, content]:
                return np.frombuffer(content, dtype).reshape(shape)
            case ["list", *items]:
                return list(map(restore, items))
            case ["dict", items] | ["object", _, ["dict", items]]:
                return {name: restore(item) for name, item in items.items()}
        return value

    return restore(msgspec.msgpack.decode(data)[1])


def _cases_of_format_1(source: Source, session: dict[str, Any]) -> NDArray[np.uint64]:
    """Return a key per row. A label covered every row with its key, and only the model knew them.

    A file that the model has not encoded came after the session's last label.
    """
    model, dataset = Key("model", session["model_id"]), Key("dataset", session["dataset_id"])
    record, files = source.read(model, ["info"]), source.read(dataset, [], WHOLE_LOG)
    token = json.loads(record.fields["info"])["token"] if record else ""
    if not (files and (ranking := source.read_blob(model, token))):
        return np.empty(0, np.uint64)
    cases = unpack_format_1(ranking)["parts"][0]["cases"]
    keys = [cases["sorted_keys"][cases["starts"]]]
    for file in map(json.loads, files.entries):
        if file["first_row"] >= len(keys[0]):
            if not (batch := source.read_blob(model, f"{token}-{file['token']}")):
                break
            keys.append(unpack_format_1(batch)["keys"])
    return np.concatenate(keys)


def _others_covered(events: list[dict[str, Any]], keys: NDArray[np.uint64]) -> dict[int, bytes]:
    """Where one case had several labels, its other rows showed the last of them."""
    in_force = {event["row"]: event["place"] for event in events}
    for row, event in {event["row"]: event for event in events}.items():
        if not event["label"]:
            del in_force[row]
    labelled: dict[int, list[int]] = defaultdict(list)
    for row in {event["row"] for event in events if event["row"] < len(keys)}:
        labelled[int(keys[row])].append(row)
    order = np.argsort(keys, kind="stable").astype(np.int32)
    sorted_keys, others = keys[order], {}
    for key, rows in labelled.items():
        start, stop = (sorted_keys.searchsorted(np.uint64(key), side) for side in ("left", "right"))
        standing = sorted(in_force.keys() & rows, key=in_force.__getitem__)
        for row in standing[-1:] or rows:
            others[row] = pack_rows(np.setdiff1d(order[start:stop], [row, *standing]))
    return others


def _decisions(
    events: list[dict[str, Any]], keys: NDArray[np.uint64], fitted_rows: int
) -> list[dict[str, Any]]:
    latest: dict[int, dict[str, Any]] = {}
    for position, event in enumerate(events):
        earlier = latest.get(event["row"], {"label": None})
        corrects = earlier["label"] in _ANSWERS and event["label"] in _ANSWERS
        event["place"] = earlier["place"] if corrects else position
        event["dataset_rows"] = max(len(keys), fitted_rows)
        if "decided_at" in event:
            times = (event["decided_at"], event["recorded_at"])
            event["decided_at"] = min(times, key=datetime.fromisoformat)
        latest[event["row"]] = event
    others = _others_covered(events, keys)
    for event in events:
        if packed := others.get(event["row"]):
            event["others"] = b64encode(packed).decode()
    priors = [event for event in events if event.get("source") == "prior"]
    # The events of one request have one time.
    requests = groupby(events[len(priors) :], lambda event: event["recorded_at"])
    return [{"events": priors}, *(_decision(list(own)) for _, own in requests)]


def _decision(events: list[dict[str, Any]]) -> dict[str, Any]:
    first = events[0]
    decision = {"events": events, "recorded_at": first["recorded_at"]}
    decision["request_keys"] = first.pop("request_keys", [])
    if first.get("source") == "webhook":
        said = {"row": first["row"], "ticket": first.get("reference"), "label": first["label"]}
        decision["heard"] = said | {"at": first.get("decided_at")}
    return decision
