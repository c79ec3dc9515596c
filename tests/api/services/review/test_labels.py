"""Labels that change."""

from urllib.parse import quote

import polars as pl
import pytest

from oddsift_core.evaluation.demo import heat_pump_table
from oddsift_core.strategies import STRATEGIES
from tests.support.tables import cloud

TP, FP = "true_positive", "false_positive"


def labelled(api, dataset, labels, **options):
    session = api.start(dataset, **options)
    for row, label in labels:
        api.label(session, row, label)
    return session


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_correction_or_an_undo_leaves_no_trace_of_the_mistake(embedded, strategy):
    dataset = embedded.upload(cloud())
    right = labelled(embedded, dataset, [(1, TP), (2, FP), (4, FP)], strategy=strategy)
    mistakes = [(1, TP), (2, TP), (3, TP), (4, FP), (5, "skip"), (2, FP)]
    mended = labelled(embedded, dataset, mistakes, strategy=strategy)
    for row in (3, 5):
        embedded.delete(f"{mended}/labels/{row}").expect(200)
    assert embedded.ranking(mended, 300) == embedded.ranking(right, 300)
    assert embedded.get(mended)["counts"] == embedded.get(right)["counts"]


def test_a_skip_teaches_nothing_and_can_be_brought_back(embedded):
    session = embedded.start(cloud())
    before = embedded.ranking(session)
    embedded.label(session, before[0][0], "skip")
    assert embedded.ranking(session, 29) == before[1:]
    assert (
        embedded.delete(f"{session}/labels/{before[0][0]}").json["next"]["row_id"] == before[0][0]
    )
    embedded.delete(f"{session}/labels/{before[0][0]}").refused(404, "no label")
    embedded.delete(f"{session}/labels/999").refused(404, "no row")


def test_any_row_id_can_be_named_in_a_path(embedded):
    ids = ["a/b", "/x//", "batch", "50% é?"]
    session = embedded.start(embedded.upload(cloud(4).with_columns(id=pl.Series(ids))))
    for row_id in ids:
        embedded.label(session, row_id, TP)
        embedded.delete(f"{session}/labels/{quote(row_id, safe='')}").expect(200)
    assert embedded.get(session)["version"] == 8


def test_a_batch_is_all_or_nothing_and_equals_its_labels_one_by_one(api):
    dataset, labels = api.upload(cloud()), [(1, TP), (2, FP), (2, TP), (1, TP), (3, "skip")]
    session, batch = api.start(dataset), [{"row_id": row, "label": label} for row, label in labels]
    path = f"{session}/labels/batch"
    api.post(path, {"labels": [*batch, {"row_id": 999, "label": TP}]}).refused(422, "'999'")
    api.post(path, {"labels": [*batch, {"row_id": 4}]}).refused(422, "labels.5.label")
    assert api.get(session)["version"] == 0
    reply = api.post(path, {"labels": batch}).expect(200)
    assert (reply["recorded"], reply["unchanged"], reply["version"]) == (4, 1, 4)
    assert api.ranking(session) == api.ranking(labelled(api, dataset, labels))


def test_the_history_keeps_who_when_why_and_the_ticket(embedded):
    session = embedded.start(cloud())
    embedded.label(session, 7, TP, reviewer="days", note="valve", reference="OPS-1")
    embedded.label(session, 8, FP)
    embedded.label(session, 7, FP, reviewer="nights")
    embedded.delete(f"{session}/labels/8", reviewer="lead")
    history = embedded.get(f"{session}/history")["items"]
    assert [
        (each["version"], each["row_id"], each["label"], each["reviewer"]) for each in history
    ] == [
        (1, "7", TP, "days"),
        (2, "8", FP, None),
        (3, "7", FP, "nights"),
        (4, "8", None, "lead"),
    ]
    assert (history[0]["note"], history[0]["reference"]) == ("valve", "OPS-1")
    assert history[0]["recorded_at"] < history[3]["recorded_at"]
    assert embedded.get(f"{session}/history", row_id=7)["items"] == history[::2]
    [in_force] = embedded.get(f"{session}/labels", values="true")["items"]
    assert (in_force["label"], in_force["values"]) == (FP, cloud().row(6, named=True))
    assert embedded.get(f"{session}/labels", label=TP)["total"] == 0


def test_the_latest_verdict_by_its_own_time_stands(embedded):
    session = embedded.start(cloud())
    embedded.label(session, 1, "skip")
    said = [(TP, 1), (TP, 3), (FP, 2)]
    replies = [
        embedded.label(session, 1, label, decided_at=f"2025-01-0{day}T00:00:00Z")
        for label, day in said
    ]
    assert [reply["outcome"] for reply in replies] == ["recorded", "unchanged", "superseded"]
    assert embedded.get(session)["counts"] == {TP: 1, FP: 0, "skip": 0}


def test_labels_in_a_column_reach_the_model_only_as_answers(api):
    known = pl.Series(["1", "0", None, "0", *[None] * 296])
    dataset = api.upload(cloud().with_columns(known=known))
    session = api.start(dataset, label_column="known", budget=5)
    assert api.get(session)["counts"] == {TP: 1, FP: 2, "skip": 0}
    assert api.ranking(session, 5) == api.ranking(
        labelled(api, cloud(), [(1, TP), (2, FP), (4, FP)]), 5
    )
    assert api.get(f"{session}/stats")["reviews"] == 0
    api.post("/v1/sessions", {"dataset_id": dataset["id"], "label_column": "x0"}).refused(422, "x0")


@pytest.mark.parametrize(
    ("cells", "positive"),
    [(["Fraud", "fine"], " fraud"), ([1.0, 0.5], "1.0"), ([1, 2], "1.0"), (["yes", "no"], "Yes")],
)
def test_positive_values_match_as_people_would(embedded, cells, positive):
    dataset = embedded.upload(cloud().with_columns(known=pl.Series([*cells, *[None] * 298])))
    session = embedded.start(dataset, label_column="known", positive_values=[positive])
    assert [each["label"] for each in embedded.get(f"{session}/labels")["items"]] == [TP, FP]
    request = {"dataset_id": dataset["id"], "label_column": "known", "positive_values": ["10"]}
    embedded.post("/v1/sessions", request).refused(422, "'10'", "nowhere")


def test_a_session_starts_from_anothers_labels(api):
    dataset = api.upload(cloud())
    earlier = labelled(api, dataset, [(1, TP), (2, FP), (3, TP), (3, FP)])
    later = api.start(dataset, from_session=api.get(earlier)["id"])
    assert api.ranking(later) == api.ranking(earlier)
    api.delete(earlier)
    assert api.get(f"{later}/labels")["total"] == 3


def test_next_months_file_starts_from_what_was_learned(embedded):
    def first_five(month, **options):
        frame, kinds = heat_pump_table(seed=month)
        session = embedded.start(frame, **options)
        return session, kinds, [kinds[int(row) - 1] for row in embedded.top(session, 5)]

    january, kinds, unlearned = first_five(1)
    embedded.review(january, 15, lambda row: kinds[int(row) - 1] == "compressor_fault")
    february, _, learned = first_five(2, from_session=embedded.get(january)["id"])
    march, _, inherited = first_five(3, from_session=embedded.get(february)["id"])
    assert learned == inherited == ["compressor_fault"] * 5 != unlearned
    assert (embedded.get(march)["examples"], embedded.get(march)["version"]) == (15, 0)

    other = {
        "dataset_id": embedded.upload(cloud())["id"],
        "from_session": embedded.get(january)["id"],
    }
    embedded.post("/v1/sessions", other).refused(422, "another kind of table", "x0")
