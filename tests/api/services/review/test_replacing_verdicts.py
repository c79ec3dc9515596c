"""Verdicts are not replaced unawares."""

from datetime import UTC, datetime

import pytest

from tests.support.tables import cloud

TP, FP = "true_positive", "false_positive"


@pytest.fixture
def session(embedded):
    return embedded.start(cloud())


def labels(api, session):
    return {each["row_id"]: each["label"] for each in api.get(f"{session}/labels")["items"]}


def test_an_unexpected_label_is_a_conflict_that_says_who_gave_it(embedded, session):
    assert embedded.label(session, 1, TP, expected=None, reviewer="days")["replaced"] is None
    late = {"row_id": 1, "label": FP, "expected": None}
    embedded.post(f"{session}/labels", late).refused(409, "'days'", TP)
    batch = {"labels": [{"row_id": 2, "label": FP}, late]}
    embedded.post(f"{session}/labels/batch", batch).refused(409, "'days'")
    assert labels(embedded, session) == {"1": TP}
    reply = embedded.label(session, 1, FP, expected=TP)
    assert (reply["replaced"], reply["replaced_reviewer"]) == (TP, "days")


def test_a_skip_never_replaces_a_verdict(embedded, session):
    embedded.label(session, 1, TP)
    assert embedded.label(session, 1, "skip")["outcome"] == "superseded"
    assert labels(embedded, session) == {"1": TP}


def test_a_new_note_is_kept_and_history_names_the_key(embedded, session):
    embedded.key = embedded.services.keys.create("desk", "review")
    embedded.label(session, 1, TP, reviewer="days", reference="OPS-1")
    for _ in range(2):
        embedded.label(session, 1, TP, reviewer="days", note="valve")
    [label] = embedded.get(f"{session}/labels")["items"]
    assert (label["note"], label["reference"]) == ("valve", "OPS-1")
    assert [each["key"] for each in embedded.get(f"{session}/history")["items"]] == ["desk"] * 2


def test_undo_takes_back_a_whole_decision_and_restores_what_it_replaced(embedded, session):
    for row in (1, 2, 3):
        embedded.label(session, row, TP, reviewer="days", note="valve")
    before = embedded.get(f"{session}/labels"), embedded.ranking(session)
    embedded.delete(f"{session}/labels/1", reviewer="nights").expect(200)
    batch = [{"row_id": row, "label": FP, "reviewer": "nights"} for row in (2, 4)]
    embedded.post(f"{session}/labels/batch", {"labels": batch}).expect(200)

    for _ in range(2):
        once = {"Idempotency-Key": "k"}
        embedded.post(f"{session}/undo", {"reviewer": "nights"}, headers=once).expect(200)
    assert labels(embedded, session) == {"2": TP, "3": TP}
    reply = embedded.post(f"{session}/undo", {"reviewer": "nights"}).expect(200)
    assert reply["restored"] == [{"row_id": "1", "label": TP, "reviewer": "days"}]
    assert (embedded.get(f"{session}/labels"), embedded.ranking(session)) == before
    last = embedded.get(f"{session}/history")["items"][-1]
    assert (last["reviewer"], last["undoes"]) == ("nights", 4)
    embedded.post(f"{session}/undo", {"reviewer": "nights"}).refused(404, "'nights'")


def test_undo_leaves_a_colleagues_later_verdict_and_does_not_jam(embedded, session):
    for row in (1, 2):
        embedded.label(session, row, TP)
    embedded.label(session, 2, FP, reviewer="lead")
    reply = embedded.post(f"{session}/undo").expect(200)
    assert (reply["restored"], reply["kept"][0]["reviewer"]) == ([], "lead")
    embedded.post(f"{session}/undo").expect(200)
    assert labels(embedded, session) == {"2": FP}


def test_a_retry_that_first_changed_nothing_reverts_no_correction(embedded, session):
    embedded.label(session, 1, TP)
    request = (f"{session}/labels", {"row_id": 1, "label": TP})
    embedded.post(*request, headers={"Idempotency-Key": "k"}).expect(200)
    embedded.label(session, 1, FP)
    assert embedded.post(*request, headers={"Idempotency-Key": "k"}).expect(200)["version"] == 2
    assert labels(embedded, session) == {"1": FP}


def test_a_verdict_dated_in_the_future_blocks_no_real_one(embedded, session):
    embedded.label(session, 1, TP, decided_at="2099-01-01T00:00:00Z")
    embedded.label(session, 1, FP, decided_at=datetime.now(UTC).isoformat())
    assert labels(embedded, session) == {"1": FP}


def test_undo_leaves_a_colleagues_agreement(embedded, session):
    for reviewer in ("days", "nights"):
        embedded.label(session, 1, TP, reviewer=reviewer)
    embedded.post(f"{session}/undo", {"reviewer": "days"}).expect(200)
    assert labels(embedded, session) == {"1": TP}
