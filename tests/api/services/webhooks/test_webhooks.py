"""Events are written here in each vendor's documented shape, and signed without our code."""

import base64
import hmac
import json
import uuid
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

import pytest
from standardwebhooks import Webhook

from oddsift_api.errors import UnauthorizedError
from oddsift_api.services.webhooks.presets import PRESETS
from oddsift_api.services.webhooks.signatures import verify
from tests.support.tables import cloud, with_kinds

TP, FP = "true_positive", "false_positive"


def mac(secret, text):
    return hmac.digest(secret.encode(), text.encode(), "sha256")


def github(secret, reference, word, at, action="labeled", remaining=(), as_form=False):
    issue = {
        "title": "Odd reading",
        "body": f"See below.\n<!-- {reference} -->",
        "html_url": "https://github.example/issues/5",
        "updated_at": f"{at:%Y-%m-%dT%H:%M:%SZ}",
        "labels": [{"name": name} for name in remaining],
    }
    body = json.dumps(
        {"action": action, "label": {"name": word}, "issue": issue, "sender": {"login": "ops"}}
    )
    body = urlencode({"payload": body}) if as_form else body
    signature = f"sha256={mac(secret, body).hex()}"
    return body, {"X-Hub-Signature-256": signature, "X-GitHub-Delivery": str(uuid.uuid4())}


def jira(secret, reference, word, at, change=None, kind=None):
    fields = {"labels": [reference], "resolution": word and {"name": word}}
    body = json.dumps(
        {
            "timestamp": int(at.timestamp() * 1000),
            "webhookEvent": kind or "jira:issue_updated",
            "user": {"displayName": "ops"},
            "issue": {"key": "OPS-5", "fields": fields},
            "changelog": None
            if kind
            else {"items": [change or {"field": "resolution", "toString": word}]},
        }
    )
    signature = f"sha256={mac(secret, body).hex()}"
    return body, {"X-Hub-Signature": signature, "X-Atlassian-Webhook-Identifier": str(uuid.uuid4())}


def own_fields(reference, word, at):
    return {
        "reference": reference,
        "verdict": word,
        "decided_at": at.isoformat(),
        "reviewer": "ops",
        "ticket": 5,
    }


def zendesk(secret, *event):
    body, sent_at = json.dumps(own_fields(*event)), datetime.now(UTC).isoformat()
    return body, {
        "X-Zendesk-Webhook-Signature": base64.b64encode(mac(secret, sent_at + body)).decode(),
        "X-Zendesk-Webhook-Signature-Timestamp": sent_at,
        "X-Zendesk-Webhook-Invocation-Id": str(uuid.uuid4()),
    }


def pagerduty(secret, reference, word, at, changed="oddsift_verdict"):
    fields = {"oddsift_reference": reference, "oddsift_verdict": word}
    data = {
        "type": "incident_field_values",
        "incident": {"html_url": "https://pagerduty.example/incidents/5"},
        "custom_fields": [{"name": name, "value": value} for name, value in fields.items()],
        "changed_custom_fields": [{"name": changed, "value": None}],
    }
    body = json.dumps(
        {"event": {"occurred_at": at.isoformat(), "agent": {"summary": "ops"}, "data": data}}
    )
    signatures = f"v1={mac('an older secret', body).hex()},v1={mac(secret, body).hex()}"
    return body, {"X-PagerDuty-Signature": signatures, "X-Webhook-Id": str(uuid.uuid4())}


def standard(secret, *event):
    body = json.dumps({"type": "ticket.closed", "data": own_fields(*event)})
    message, sent_at = f"msg_{uuid.uuid4().hex}", datetime.now(UTC)
    return body, {
        "webhook-id": message,
        "webhook-timestamp": str(int(sent_at.timestamp())),
        "webhook-signature": Webhook(secret).sign(message, sent_at, body),
    }


def bearer(secret, reference, word, at):
    incident = {
        "number": "INC0005",
        "correlation_id": reference,
        "close_code": word,
        "sys_updated_on": f"{at:%Y-%m-%d %H:%M:%S}",
        "sys_updated_by": "ops",
    }
    return json.dumps(incident), {"Authorization": f"Bearer {secret}"}


SENDERS = {each.__name__: each for each in (github, jira, zendesk, pagerduty, standard, bearer)}


class Desk:
    """A session with a webhook, and a ticket for its top row."""

    def __init__(self, api, preset, table=None, **options):
        self.api, self.sender = api, SENDERS[preset]
        self.session = api.start(cloud() if table is None else table)
        reply = api.post(f"{self.session}/webhooks", {"preset": preset, **options})
        self.webhook, self.path = reply.expect(201), reply.headers["Location"]
        [self.item] = api.get(f"{self.session}/next")["items"]

    def send(self, word, day, secret=None, reference=None, **more):
        at = datetime(2025, 1, 1, tzinfo=UTC) + timedelta(days=day)
        secret, reference = secret or self.webhook["secret"], reference or self.item["reference"]
        body, headers = self.sender(secret, reference, word, at, **more)
        return self.api.post(self.webhook["path"], body.encode(), headers=headers)

    def outcome(self, *event, **more):
        return self.send(*event, **more).expect(200)["outcome"]

    def labels(self):
        return [each["label"] for each in self.api.get(f"{self.session}/labels")["items"]]


@pytest.mark.parametrize("preset", PRESETS)
def test_verdicts_count_once_and_the_latest_stands(embedded, preset):
    desk = Desk(embedded, preset, labels={"Won't Do": FP})
    desk.send("True Positive", 9, secret="whsec_d3Jvbmc=").refused(401, "wrong")
    assert (desk.labels(), embedded.get(desk.session)["version"]) == ([], 0)

    events = [("true-positive", 2), ("true-positive", 2), ("won't do", 1), ("normal", 3)]
    outcomes = [desk.outcome(*event) for event in events]
    assert outcomes == ["recorded", "repeat", "superseded", "ignored"]
    [label] = embedded.get(f"{desk.session}/labels")["items"]
    assert (label["row_id"], label["label"], label["reviewer"]) == (desk.item["row_id"], TP, "ops")
    assert label["reference"].endswith("5")

    assert [desk.outcome("Won't Do", 4), desk.outcome("true-positive", 2)] == ["recorded", "repeat"]
    assert desk.labels() == [FP]
    log = embedded.get(f"{desk.path}/deliveries")["items"]
    assert [each["outcome"] for each in log[::-1]] == [*outcomes, "recorded", "repeat"]
    assert "'normal' is not a known verdict" in log[2]["detail"]


@pytest.mark.parametrize(
    ("preset", "secret", "body", "headers"),
    [
        (
            "github",
            "It's a Secret to Everybody",
            b"Hello, World!",
            {
                "X-Hub-Signature-256": "sha256="
                "757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
            },
        ),
        (
            "jira",
            "It's a Secret to Everybody",
            b"Hello World!",
            {
                "X-Hub-Signature": "sha256="
                "a4771c39fbe90f317c7824e83ddef3caae9cb3d976c214ace1f2937e133263c9"
            },
        ),
        (
            "standard",
            "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw",
            b'{"test": 2432232314}',
            {
                "webhook-id": "msg_p5jXN8AQM9LWM0D4loKWxJek",
                "webhook-timestamp": "1614265330",
                "webhook-signature": "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=",
            },
        ),
    ],
)
def test_the_vendors_published_signatures_verify(preset, secret, body, headers):
    assert verify(PRESETS[preset], secret, headers.get, body, now=1614265330).endswith(body)
    with pytest.raises(UnauthorizedError):
        verify(PRESETS[preset], secret, headers.get, body + b" ", now=1614265330)
    if preset == "standard":
        with pytest.raises(UnauthorizedError, match="five minutes"):
            verify(PRESETS[preset], secret, headers.get, body, now=1614265330 + 301)


def test_removing_a_github_label_takes_back_only_that_verdict(api):
    desk = Desk(api, "github")
    assert desk.outcome(TP, 1, as_form=True) == "recorded"
    assert desk.outcome("bug", 2, action="unlabeled", remaining=[FP]) == "ignored"
    # A swap sends two events with one time, and they may arrive in either order.
    assert [desk.outcome(FP, 3), desk.outcome(TP, 3, action="unlabeled")] == [
        "recorded",
        "superseded",
    ]
    assert desk.labels() == [FP]
    assert desk.outcome(FP, 5, action="unlabeled") == "recorded"
    assert (desk.outcome(TP, 4), desk.labels()) == ("superseded", [])


def test_reopening_a_jira_issue_takes_its_verdict_back_and_other_edits_do_nothing(embedded):
    desk = Desk(embedded, "jira", labels={"Done": TP})
    assert desk.outcome("Done", 1) == "recorded"
    assert desk.outcome("Done", 2, change={"field": "summary"}) == "ignored"
    assert desk.outcome(None, 3, change={"field": "resolution", "fromString": "Done"}) == "recorded"
    assert desk.labels() == []


@pytest.mark.parametrize("preset", PRESETS)
def test_a_ticket_that_repeats_its_verdict_does_not_undo_a_correction(embedded, preset):
    desk = Desk(embedded, preset)
    assert desk.outcome(TP, 1) == "recorded"
    embedded.label(desk.session, desk.item["row_id"], FP, decided_at="2025-01-03T00:00:00Z")
    assert (desk.outcome(TP, 3), desk.labels()) == ("unchanged", [FP])
    assert [desk.outcome(FP, 4), desk.outcome(TP, 5)] == ["unchanged", "recorded"]


@pytest.mark.parametrize(
    ("preset", "event"),
    [
        ("jira", {"kind": "comment_created"}),
        ("jira", {"kind": "jira:issue_updated"}),
        ("jira", {"kind": "jira:issue_deleted"}),
        (
            "jira",
            {"change": {"field": "labels", "fromString": "oddsift-1", "toString": "oddsift-1 x"}},
        ),
        ("pagerduty", {"changed": "region"}),
    ],
)
def test_an_event_that_changes_something_else_is_no_verdict(embedded, preset, event):
    desk = Desk(embedded, preset)
    embedded.label(desk.session, desk.item["row_id"], FP, decided_at="2025-01-01T00:00:00Z")
    assert (desk.outcome(TP, 3, **event), desk.labels()) == ("ignored", [FP])


@pytest.mark.parametrize("preset", ["zendesk", "bearer"])
def test_a_verdict_may_go_and_come_back_within_one_tick(embedded, preset):
    desk = Desk(embedded, preset)
    assert [desk.outcome(word, 1) for word in (TP, FP, TP)] == ["recorded"] * 3
    assert desk.labels() == [TP]


def test_an_event_from_the_future_blocks_nothing(embedded):
    desk = Desk(embedded, "bearer")
    assert desk.outcome(TP, 30_000) == "recorded"
    now = datetime.now(UTC).isoformat()
    assert embedded.label(desk.session, desk.item["row_id"], FP, decided_at=now)["replaced"] == TP


def test_an_event_must_name_exactly_one_row_of_this_session(embedded):
    desk = Desk(embedded, "bearer")
    own, prefix = desk.item["reference"], desk.item["reference"].rpartition("-")[0]
    for reference in ("oddsift-00000000-1", f"{own}, like {prefix}-1", f"{prefix}-301"):
        assert desk.outcome(TP, 1, reference=reference) == "ignored"
    assert desk.labels() == []


def test_a_secret_is_shown_once_and_can_be_replaced(embedded):
    desk = Desk(embedded, "pagerduty")
    change = {"secret": "made by the sender", "paths": {"note": "event.data.type"}}
    later = [embedded.call("PATCH", desk.path, change).expect(200), embedded.get(desk.path)]
    later += embedded.get(f"{desk.session}/webhooks")["items"]
    assert not any("secret" in each for each in later)
    desk.send(TP, 1).refused(401)
    assert desk.outcome(TP, 1, secret="made by the sender") == "recorded"
    assert embedded.get(f"{desk.session}/labels")["items"][0]["note"] == "incident_field_values"
    embedded.call("PATCH", desk.path, {"paths": {"note": "a[["}}).refused(422, "paths.note")


def test_a_webhook_needs_no_api_key_and_goes_with_its_session(api):
    desk = Desk(api, "zendesk")
    key = api.services.keys.create("admin", "admin")
    assert desk.outcome(TP, 1) == "recorded"
    api.key = key
    api.delete(desk.session).expect(204)
    desk.send(TP, 2).refused(404)
    assert api.services.records.webhooks.all() == []


def test_one_ticket_settles_a_whole_offer_and_can_correct_it(embedded):
    frame, kinds = with_kinds()
    desk = Desk(embedded, "github", frame)
    row_id = str(kinds.tolist().index("high x0") + 1)
    offer = embedded.checked_offer(desk.session, row_id, lambda r: TP if kinds[int(r) - 1] else FP)
    chosen = {"row_id": row_id, "offer": offer["offer"], "reviewer": "desk"}
    ticket = embedded.post(f"{desk.session}/lookalikes/ticket", chosen).expect(201)
    assert set(embedded.top(desk.session, 100)).isdisjoint(offer["row_ids"])
    embedded.post(f"{desk.session}/rebuild").expect(200)
    for day, (word, label) in enumerate([("true-positive", TP), ("false-positive", FP)]):
        assert desk.outcome(word, day, reference=ticket["reference"]) != "ignored"
        in_bulk = embedded.export(desk.session, label=label).filter(lookalike_of=row_id)
        assert set(in_bulk["row_id"]) == set(offer["row_ids"]) != set()
