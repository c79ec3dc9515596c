from dataclasses import replace

import polars as pl

from oddsift_core.evaluation.demo import heat_pump_table
from tests.support.in_process import AppClient
from tests.support.tables import cloud


def test_a_label_returns_the_next_row_and_is_counted(api):
    session = api.start(cloud())
    [item] = api.get(f"{session}/next")["items"]
    assert item["values"] == cloud().row(int(item["row_id"]) - 1, named=True)

    reply = api.post(f"{session}/labels", {"row_id": int(item["row_id"]), "label": "true_positive"})
    assert reply.expect(201)["version"] == 1
    assert reply.json["row_id"] == item["row_id"]
    assert [reply.json["next"]] == api.get(f"{session}/next")["items"] != [item]
    assert api.get(session)["counts"] == {"true_positive": 1, "false_positive": 0, "skip": 0}


def test_the_same_label_twice_updates_once(api):
    session = api.start(cloud())
    label = {"row_id": "5", "label": "false_positive"}
    first = api.post(f"{session}/labels", label).expect(201)
    assert api.post(f"{session}/labels", label).expect(200) == first | {"outcome": "unchanged"}


def test_the_queue_is_sorted_and_reading_it_changes_nothing(embedded):
    session = embedded.start(cloud())
    embedded.review(session, 5)
    ranking = embedded.ranking(session)
    assert ranking == sorted(ranking, key=lambda pair: -pair[1]) == embedded.ranking(session)


def test_feedback_turns_from_harmless_cycles_to_real_faults(embedded):
    frame, kinds = heat_pump_table()
    session = embedded.start(frame)
    served = embedded.review(session, 15, lambda row: kinds[int(row) - 1] == "compressor_fault")
    story = [kinds[int(row) - 1] for row in served]
    assert story[0] == "hot_water_cycle"
    assert story[-5:] == ["compressor_fault"] * 5


def test_a_worker_with_no_cache_serves_the_same_rows(api, settings):
    session = api.start(cloud())
    api.review(session, 10)
    with AppClient(replace(settings, cache_bytes=1), builds=False) as forgetful:
        assert forgetful.ranking(session) == api.ranking(session)
        forgetful.review(session, 5)
        assert forgetful.ranking(session) == api.ranking(session)


def test_identical_rows_are_served_once_under_one_label(embedded):
    odd = pl.DataFrame({name: [9.0] * 3 for name in cloud().columns})
    dataset = embedded.upload(pl.concat([cloud(), odd]))
    assert dataset["duplicate_rows"] == 2
    session = embedded.start(dataset)
    first, second = embedded.get(f"{session}/next", limit=2)["items"]
    assert (first["row_id"], first["row_count"]) == ("301", 3)
    assert (first["row_ids"], second["row_count"]) == (["301", "302", "303"], 1)
    embedded.label(session, "302", "true_positive")
    assert not {"301", "302", "303"} & set(embedded.top(session, 1000))
    assert embedded.label(session, "303", "true_positive")["version"] == 1
    assert embedded.get(session)["counts"]["true_positive"] == 1

    assert embedded.top(embedded.start(dataset, group_duplicates=False), 3) == ["301", "302", "303"]


def test_a_budget_stops_the_queue_but_loses_no_label(embedded):
    session = embedded.start(cloud(), budget=2)
    assert len(embedded.top(session, 10)) == 2
    embedded.label(session, "1", "skip")
    assert embedded.label(session, "2", "true_positive")["next"]
    assert embedded.label(session, "3", "false_positive")["next"] is None
    assert embedded.get(f"{session}/next") == {"state": "budget_spent", "version": 3, "items": []}
    assert embedded.label(session, "4", "true_positive")["version"] == 4


def test_the_queue_ends_when_every_row_has_a_label(embedded):
    session = embedded.start("a\n1.5\n7.5\n")
    embedded.label(session, "1", "false_positive")
    assert embedded.label(session, "2", "skip")["next"] is None
    assert embedded.get(f"{session}/next")["state"] == "exhausted"


def test_row_ids_come_from_the_id_column_as_written(embedded):
    dataset = embedded.upload("key,x\n007,1.5\n7,2.5\na/b,90\n", id_column="key")
    session = embedded.start(dataset)
    embedded.label(session, "007", "skip")
    assert set(embedded.top(session, 5)) == {"7", "a/b"}
    embedded.post(f"{session}/labels", {"row_id": 1, "label": "skip"}).refused(422, "'1'", "'key'")
