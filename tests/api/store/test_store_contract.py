"""What every store must do."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from oddsift_api.store import open_store
from oddsift_api.store.base import ANY, CHUNK_BYTES, NEW, Change, Key

KEY = Key("thing", "a")
LARGE = os.urandom(2 * CHUNK_BYTES + 5)


@pytest.fixture
def store(settings):
    return open_store(settings)


def test_a_commit_stores_fields_log_and_blobs(store):
    change = Change(fields={"f": b"\0\xff"}, entries=[b"1", b"2"], blobs={"big": LARGE, "nil": b""})
    revision = store.commit(KEY, NEW, change)
    record = store.read(KEY, ["f", "unset"], range(9))
    assert (record.revision, record.fields, record.entries) == (
        revision,
        change.fields,
        [b"1", b"2"],
    )
    assert [store.read_blob(KEY, name) for name in ("big", "nil", "none")] == [LARGE, b"", None]
    assert store.contents(KEY) == (["f"], ["big", "nil"])


def test_a_later_commit_keeps_other_fields_and_appends_to_the_log(store):
    first = store.commit(KEY, NEW, Change(fields={"a": b"1", "b": b"1"}, entries=[b"x"]))
    many = [b"%d" % number for number in range(12_000)]
    store.commit(KEY, first, Change(fields={"b": b"2"}, entries=many))
    record = store.read(KEY, ["a", "b"], range(2**40))
    assert (record.fields, record.entries) == ({"a": b"1", "b": b"2"}, [b"x", *many])
    assert store.read(KEY, [], range(2, 4)).entries == [b"1", b"2"]
    assert store.read(KEY, []).entries == []


def test_a_stale_commit_changes_nothing(store):
    first = store.commit(KEY, NEW, Change(fields={"f": b"1"}))
    second = store.commit(KEY, first, Change(fields={"f": b"2"}))
    late = Change(fields={"f": b"3"}, entries=[b"3"], blobs={"b": LARGE})
    assert store.commit(KEY, first, late) is None
    assert store.commit(KEY, NEW, late) is None
    record = store.read(KEY, ["f"], range(9))
    assert (record.revision, record.fields, record.entries) == (second, {"f": b"2"}, [])
    assert store.read_blob(KEY, "b") is None


def test_any_revision_matches_only_a_record_that_exists(store):
    assert store.commit(KEY, ANY, Change(blobs={"b": b"1"})) is None
    store.commit(KEY, NEW, Change(blobs={"b": b"2"}))
    assert store.commit(KEY, ANY, Change(blobs={"b": b"3"}))
    assert store.read_blob(KEY, "b") == b"3"


def test_reading_a_known_revision_returns_no_content(store):
    revision = store.commit(KEY, NEW, Change(fields={"f": b"1"}, entries=[b"1"]))
    record = store.read(KEY, ["f"], range(9), unless=revision)
    assert (record.revision, record.fields, record.entries) == (revision, {}, [])


def test_a_deleted_record_leaves_nothing_to_its_successor(store):
    old = store.commit(KEY, NEW, Change(fields={"f": b"1"}, entries=[b"1"], blobs={"b": b"1"}))
    assert not store.delete(KEY, "another revision")
    assert store.delete(KEY, old)
    assert not store.delete(KEY)
    assert (store.read(KEY, []), store.ids("thing")) == (None, [])
    assert store.commit(KEY, NEW, Change()) != old
    assert store.read(KEY, ["f"], range(9)).entries == []
    assert store.contents(KEY) == ([], [])


def test_ids_are_listed_by_kind_oldest_first(store):
    for key in (Key("thing", "z"), Key("other", "m"), Key("thing", "a")):
        store.commit(key, NEW, Change())
    assert store.ids("thing") == ["z", "a"]


def test_of_racing_commits_exactly_one_wins(store):
    revision = store.commit(KEY, NEW, Change())
    with ThreadPoolExecutor(8) as pool:
        results = pool.map(
            lambda n: store.commit(KEY, revision, Change(entries=[b"%d" % n])), range(8)
        )
    winners = [b"%d" % number for number, result in enumerate(results) if result]
    assert len(winners) == 1
    assert store.read(KEY, [], range(9)).entries == winners


def test_the_queue_is_first_in_first_out(store):
    queue = store.queue_storage()
    queue.enqueue(b"first")
    queue.enqueue(b"second")
    assert queue.queue_size() == 2
    assert [bytes(queue.dequeue()), bytes(queue.dequeue())] == [b"first", b"second"]
