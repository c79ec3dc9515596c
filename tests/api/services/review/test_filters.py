import json
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from tests.support.client import as_file
from tests.support.programs import eventually
from tests.support.tables import cloud, invoices

INVOICES = invoices(600)[0]


def where(column, op, value):
    return [{"column": column, "op": op, "value": value}]


@pytest.mark.parametrize(
    ("condition", "meant"),
    [
        (("vendor", "eq", "Vendor 3"), pl.col("vendor") == "Vendor 3"),
        (("payment", "ne", "card"), pl.col("payment") != "card"),
        (("amount", "ge", "500"), pl.col("amount") >= 500),
        (("items", "in", [1, 7]), pl.col("items").is_in([1, 7])),
        (("issued", "lt", "2024-02-01"), pl.col("issued").dt.month() == 1),
        (("category", "contains", "R.i"), pl.lit(False)),
        (("category", "contains", "AIR"), pl.col("category") == "repairs"),
    ],
)
def test_a_filter_keeps_exactly_its_rows_in_their_order(embedded, condition, meant):
    session, ids = embedded.start(INVOICES), set(INVOICES.filter(meant)["invoice_id"])
    expected = [row for row in embedded.export(session)["row_id"] if row in ids]
    filtered = embedded.export(session, where=json.dumps(where(*condition)))
    assert filtered["row_id"].to_list() == expected
    assert embedded.top(session, 10, where(*condition)) == expected[:10]


@pytest.mark.parametrize("order", ["likeliest", "varied"])
def test_a_narrow_filter_finds_its_rows_in_a_large_table(embedded, order):
    session = embedded.start(cloud(60_000, 2), order=order)
    narrow = where("x0", "ge", 0) + where("x0", "le", 0.0004)
    ids = embedded.export(session, where=json.dumps(narrow))["row_id"]
    assert set(embedded.top(session, 100, narrow)) == set(ids) and len(ids) > 5


def test_claims_and_the_row_after_a_label_follow_the_filter(embedded):
    session, cheques = embedded.start(INVOICES), json.dumps(where("payment", "eq", "cheque"))
    claims = embedded.post(f"{session}/claims", {"reviewer": "a", "limit": 5}, where=cheques)
    items = claims.expect(201)["items"]
    body = {"row_id": items[0]["row_id"], "label": "true_positive", "reviewer": "a"}
    items.append(embedded.post(f"{session}/labels", body, where=cheques).expect(201)["next"])
    assert {item["values"]["payment"] for item in items} == {"cheque"}


@pytest.mark.parametrize(
    ("condition", "named"),
    [
        (("vendr", "eq", "x"), "vendr"),
        (("amount", "gt", "much"), "much"),
        (("issued", "eq", "soon"), "soon"),
        (("items", "in", 3), "items"),
    ],
)
def test_a_bad_condition_is_refused_by_name(embedded, condition, named):
    session, bad = embedded.start(INVOICES), where(*condition)
    embedded.call("GET", f"{session}/next", where=json.dumps(bad)).refused(422, named)
    embedded.post(f"{session}/mutes", {"where": bad}).refused(422, named)
    assert embedded.get(f"{session}/mutes")["total"] == 0


def test_a_mute_holds_for_new_rows_until_it_is_deleted(api):
    dataset = api.upload(INVOICES)
    session = api.start(dataset)
    reply = api.post(f"{session}/mutes", {"where": where("payment", "eq", "card")})
    assert reply.expect(201)["row_count"] == (INVOICES["payment"] == "card").sum()
    odd = INVOICES[:1].with_columns(invoice_id=pl.lit("NEW"), payment=pl.lit("card"), amount=9e9)
    api.post(f"/v1/datasets/{dataset['id']}/rows", as_file(odd)).expect(200, 201)
    items = api.get(f"{session}/next", limit=100)["items"]
    assert "card" not in {item["values"]["payment"] for item in items}
    api.delete(reply.headers["Location"]).expect(204)
    assert api.top(session) == ["NEW"]


def test_a_mute_ends_at_its_time(embedded):
    session = embedded.start(INVOICES)
    [first], until = embedded.top(session), datetime.now(UTC) + timedelta(seconds=2)
    mute = {"where": where("invoice_id", "eq", first), "until": until.isoformat()}
    embedded.post(f"{session}/mutes", mute).expect(201)
    assert embedded.top(session) != [first]
    eventually(lambda: embedded.top(session) == [first])


def test_a_label_does_not_reach_the_muted_copies_of_its_row(embedded):
    copies = pl.DataFrame(dict.fromkeys(cloud().columns, [9.0] * 4))
    frame = pl.concat([copies, cloud()]).with_columns(id=pl.format("M{}", pl.int_range(304)))
    session = embedded.start(frame)
    mute = embedded.post(f"{session}/mutes", {"where": where("id", "in", ["M0", "M1"])})
    [item] = embedded.get(f"{session}/next")["items"]
    embedded.label(session, item["row_id"], "true_positive")
    confirmed = embedded.export(session, label="true_positive")["row_id"]
    assert set(confirmed) == set(item["row_ids"]) == {"M2", "M3"}
    assert embedded.top(session)[0] not in ("M0", "M1")
    embedded.delete(mute.headers["Location"]).expect(204)
    assert set(embedded.get(f"{session}/next")["items"][0]["row_ids"]) == {"M0", "M1"}
