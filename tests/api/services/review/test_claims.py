from concurrent.futures import ThreadPoolExecutor

from tests.support.in_process import AppClient
from tests.support.programs import eventually
from tests.support.tables import cloud


def claim(api, session, reviewer, headers=None, **more):
    reply = api.post(f"{session}/claims", {"reviewer": reviewer, **more}, headers=headers)
    return reply.expect(200, 201)["state"], [item["row_id"] for item in reply.json["items"]]


def test_a_claim_holds_until_its_row_is_labelled_or_released(embedded):
    session = embedded.start(cloud())
    top = embedded.top(session, 4)
    assert claim(embedded, session, "a", limit=2) == ("open", top[:2])
    assert claim(embedded, session, "b") == ("open", top[2:3])
    assert embedded.top(session) == top[3:]
    assert embedded.label(session, top[0], "skip", reviewer="a")["next"]["row_id"] == top[1]

    embedded.delete(f"{session}/claims/{top[1]}", reviewer="b").refused(409, "'a'")
    embedded.delete(f"{session}/claims/{top[1]}").expect(204)
    embedded.delete(f"{session}/claims/{top[1]}").refused(404)
    assert embedded.top(session) == top[1:2]
    assert [each["row_id"] for each in embedded.get(f"{session}/claims")["items"]] == top[2:3]


def test_a_claim_expires(embedded):
    session = embedded.start(cloud())
    _, rows = claim(embedded, session, "a", ttl_seconds=0.05)
    assert eventually(lambda: embedded.top(session) == rows)


def test_all_claimed_is_not_nothing_left(embedded):
    session = embedded.start(cloud(2))
    _, rows = claim(embedded, session, "a", limit=5)
    assert claim(embedded, session, "b") == ("all_claimed", [])
    assert embedded.get(f"{session}/next")["state"] == "all_claimed"
    for row in rows:
        embedded.label(session, row, "skip")
    assert claim(embedded, session, "b") == ("exhausted", [])


def test_claims_never_exceed_the_budget_and_a_retry_claims_no_more(embedded):
    session, once = embedded.start(cloud(), budget=3), {"Idempotency-Key": "k"}
    assert claim(embedded, session, "a", once, limit=2) == claim(
        embedded, session, "a", once, limit=2
    )
    assert len(claim(embedded, session, "b", limit=2)[1]) == 1
    embedded.post(f"{session}/claims", {}).refused(422, "reviewer")


def test_racing_reviewers_never_hold_the_same_row(api, settings):
    session = api.start(cloud())

    def claim_many(reviewer):
        with AppClient(settings, builds=False) as worker:
            return [row for _ in range(8) for row in claim(worker, session, reviewer, limit=2)[1]]

    with ThreadPoolExecutor(4) as pool:
        held = [row for rows in pool.map(claim_many, "abcd") for row in rows]
    assert len(held) == len(set(held)) == 64
