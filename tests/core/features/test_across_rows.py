"""Patterns that no single row shows."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oddsift_core.ranking import Ranking
from oddsift_core.review import Review
from tests.support.events import ledger, logins
from tests.support.tables import table_of

LEDGER, PLANTED = ledger()
MANY, INSTANCES = ledger(8000, seed=1, each=15)


NEGATIVE = LEDGER.with_columns(-pl.col("paid"))


@pytest.mark.parametrize(("frame", "planted"), [(LEDGER, PLANTED), (NEGATIVE, PLANTED), logins()])
def test_each_pattern_is_among_the_first_thirty_once_with_all_its_rows(embedded, frame, planted):
    items = embedded.items(embedded.start(frame, order="varied"), 30)
    for name, rows in planted.items():
        ids = {str(row + 1) for row in rows}
        [item] = [each for each in items if ids & set(each["row_ids"])]
        assert ids <= set(item["row_ids"]), name


@pytest.fixture(scope="module")
def ranking():
    return Ranking.build(table_of(MANY))


@pytest.mark.parametrize("pattern", ["repeat", "burst", "split", "newcomer", "round"])
def test_three_examples_teach_a_pattern(ranking, pattern):
    owners = {row: n for n in range(15) for row in INSTANCES[f"{pattern} {n}"]}
    review, found = Review(ranking), set()
    for n in range(3):
        review.label(INSTANCES[f"{pattern} {n}"][0], "true_positive")
    for _ in range(15):
        [(row, _)] = review.top()
        review.label(row, "true_positive" if row in owners else "false_positive")
        found |= {owners.get(row)} - {None}
    assert len(found) >= 9


@pytest.mark.parametrize("value", [80.0, -40.0, 1e308])
def test_a_gross_value_beside_the_amount_is_not_buried_by_mild_patterns(value):
    temperatures = np.random.default_rng(0).normal(20, 2, LEDGER.height).round(2)
    temperatures[500] = value
    ranking = Ranking.build(table_of(LEDGER.with_columns(temperature=temperatures)))
    assert 500 in [row for row, _ in Review(ranking).top(len(PLANTED) + 3)]


def test_a_row_that_is_odd_on_its_own_is_not_covered_by_its_burst(embedded):
    row = PLANTED["burst 0"][4]
    frame = LEDGER.with_columns(rate=np.random.default_rng(0).normal(50, 1, LEDGER.height))
    frame[row, "rate"] = 70
    items = embedded.items(embedded.start(frame), 30)
    assert [each["row_ids"] for each in items if str(row + 1) in each["row_ids"]] == [
        [str(row + 1)]
    ]


def test_appended_and_scored_rows_see_the_rows_before_them(embedded):
    session = embedded.start(LEDGER[:-1])
    last = LEDGER[-1].with_columns(paid=777.77)
    embedded.append(session, last).expect(201)
    [scored] = embedded.post(f"{session}/score", last.write_csv()).expect(200)["items"]
    [reason] = [each for each in scored["reasons"] if "twice" in each["text"]]
    assert reason["row_ids"] == [str(LEDGER.height)]
    embedded.append(session, last).expect(201)
    [item] = [e for e in embedded.items(session, 10) if e["row_id"] == str(LEDGER.height + 1)]
    assert reason in item["reasons"] and item["row_count"] == 2


FITTED = Ranking.build(table_of(LEDGER[:4000]))
LATER = table_of(LEDGER).frame[4000:]


@settings(max_examples=8)
@given(st.sets(st.integers(1, LATER.height - 1), max_size=4))
def test_evidence_does_not_depend_on_how_the_rows_arrive(cuts):
    def taken_in(ends):
        batches = []
        for start, stop in zip([0, *ends], [*ends, LATER.height], strict=True):
            measured = FITTED.model.encode(LATER[start:stop], FITTED.past(batches))
            batches.append(FITTED.model.batch(4000 + start, measured))
        return [
            np.concatenate([getattr(b, name) for b in batches]) for name in ("following", "keys")
        ]

    for whole, split in zip(taken_in([]), taken_in(sorted(cuts)), strict=True):
        np.testing.assert_array_equal(whole, split)


def test_a_watch_raises_one_alert_for_a_burst(watching):
    frame, planted = logins()
    session = watching.watch(frame[:3000])
    watching.append(session, frame[3000:4200]).expect(201)
    [alert] = [each for each in watching.alerts(session) if each["values"]["who"] == "user20"]
    assert int(alert["row_id"]) - 1 in planted["guessing"]


def test_entities_are_echoed_and_can_be_named(embedded):
    def entities(frame, **options):
        return [c["name"] for c in embedded.upload(frame, **options)["columns"] if c["entity"]]

    aliased = LEDGER.with_columns(holder="of " + pl.col("card"), till=pl.int_range(pl.len()) % 30)
    assert entities(aliased) == ["card", "shop"]
    assert entities(aliased, entity=["till", "holder"]) == ["holder", "till"]
    assert entities(aliased, entity="") == []
    embedded.post("/v1/datasets", aliased.write_csv(), entity="card", ignore="card").refused(
        422, "two roles"
    )


def test_gaps_are_nobody_and_make_no_pattern(embedded):
    holes = pl.int_range(pl.len()).is_between(100, 160)
    frame = LEDGER.with_columns(
        pl.when(~holes).then("card"), pl.when(~holes.shift(200)).then("day")
    )
    texts = [
        r["text"] for each in embedded.items(embedded.start(frame), 100) for r in each["reasons"]
    ]
    assert not [text for text in texts if "card empty has" in text]


def test_a_watch_is_quiet_where_new_entities_are_routine(watching):
    frame = ledger(each=0)[0]
    session = watching.watch(frame[:3000])
    watching.append(session, frame[3000:]).expect(201)
    assert len(watching.alerts(session)) <= 4


def test_a_burst_in_one_append_is_one_item_with_all_its_rows(embedded):
    first = PLANTED["burst 0"][0] - 50
    session = embedded.start(LEDGER[:first])
    embedded.append(session, LEDGER[first:]).expect(201)
    ids = {str(row + 1) for row in PLANTED["burst 0"]}
    [item] = [each for each in embedded.items(session, 30) if ids & set(each["row_ids"])]
    assert ids <= set(item["row_ids"])


def test_routine_refunds_are_ordinary_and_a_huge_one_is_not(embedded):
    frame = ledger(each=0)[0]
    frame = frame.with_columns(pl.col("paid") * (1 - 2 * (pl.int_range(pl.len()) % 50 == 0)))
    frame[3001, "paid"] = -48_000.5
    session = embedded.start(frame)
    assert embedded.top(session) == ["3002"]
    refunds = frame.gather_every(50).with_columns(pl.col("paid") - 0.01).write_csv()
    scored = embedded.post(f"{session}/score", refunds).expect(200)["items"]
    assert max(each["one_in"] for each in scored) < 100_000


def test_a_flood_from_one_client_does_not_take_in_the_usual_rows_of_its_host(embedded):
    rng = np.random.default_rng(0)
    seconds = np.append(rng.integers(30 * 86_400, size=6000), 20 * 86_400 + np.arange(300) * 200)
    frame = pl.DataFrame(
        {
            "at": np.datetime64("2025-01-01", "ms") + 1000 * seconds,
            "client": [*(f"c{n}" for n in rng.integers(200, size=6000)), *["flood"] * 300],
            "host": [*(f"h{n}" for n in rng.integers(10, size=6000)), *["h0"] * 300],
        }
    )
    bystanders = frame[:6000].with_row_index().filter(pl.col("at").dt.day() == 21, host="h0")
    ranking = Ranking.build(table_of(frame))
    leaders = ranking.leaders_of(bystanders["index"].to_numpy().astype(np.int32))
    assert len(set(leaders)) >= bystanders["client"].n_unique() > 10
