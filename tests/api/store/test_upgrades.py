"""What an earlier release stored opens whole, and models rebuild themselves."""

import json
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import polars as pl
import pytest

from oddsift_api.services.admin.backup import Archive
from oddsift_api.services.sessions import live
from oddsift_api.store import open_store, records
from oddsift_api.store.base import ANY, NEW, Change, Key
from oddsift_core.errors import OddsiftError
from tests.support.commands import run
from tests.support.in_process import AppClient
from tests.support.tables import cloud

FORMAT_1 = Path(__file__).parents[2] / "fixtures/format_1"
EXPECTED = json.loads((FORMAT_1 / "expected.json").read_text())
TABLE = EXPECTED["table"]
TP, FP = "true_positive", "false_positive"


@pytest.fixture(params=["store", "backup"])
def upgraded(request, settings, monkeypatch):
    """This release, with no build worker yet, on what format 1 wrote."""
    if request.param == "backup":
        for _ in range(2):
            run("restore", FORMAT_1 / "backup.zip", settings=settings)
    else:
        with (FORMAT_1 / "backup.zip").open("rb") as file:
            archive, store = Archive(file), open_store(settings)
            for key in archive.records:
                store.commit(key, NEW, archive.change(key))
    # The fixture's claims must not expire.
    monkeypatch.setattr(live, "now", lambda: datetime(2027, 1, 1, tzinfo=UTC))
    with AppClient(replace(settings, build_wait_seconds=0), builds=False) as api:
        api.key = EXPECTED["key"]
        yield api


def build_everything(api):
    api.services.janitor.sweep()
    for model in api.services.records.models.all():
        api.services.sessions.build(model.id)


def holds(new, old):
    """Whether a reply has all that the old one had. A verdict is no longer dated in the future."""
    if isinstance(old, dict):
        return all(holds(new[name], value) for name, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old or old == "2099-01-01T00:00:00+00:00"


def test_everything_that_format_1_stored_is_there_before_and_after_the_rebuild(upgraded):
    for _ in range(2):
        for path, old in EXPECTED["replies"].items():
            assert holds(upgraded.get(path, limit=20), old), path
        build_everything(upgraded)
    for session, old in EXPECTED["sessions"].items():
        assert holds(upgraded.get(session), old)
        rows = pl.read_parquet(upgraded.get(f"{session}/export", format="parquet"))
        assert (
            dict(rows.drop_nulls("label")["row_id", "label"].rows()) == EXPECTED["covered"][session]
        )
        assert not EXPECTED["covered"][session].keys() & upgraded.top(session, 1000)
    assert all(model.is_current for model in upgraded.services.records.models.all())
    upgraded.key = EXPECTED["revoked_key"]
    upgraded.call("GET", TABLE).refused(401)


def test_labels_claims_and_old_tickets_work_while_the_model_is_rebuilt(upgraded):
    api, webhook, ticket = upgraded, EXPECTED["webhook"], EXPECTED["open_ticket"]
    api.call("GET", f"{TABLE}/next").refused(409, "building")

    def outcome(**changes):
        event = webhook["event"] | changes
        return api.post(webhook["path"], event, headers=webhook["headers"]).expect(200)["outcome"]

    assert outcome() == "unchanged"
    assert outcome(correlation_id=ticket["reference"], number="INC2") == "recorded"
    assert api.get(f"{TABLE}/claims")["total"] == 0
    retried = api.post(
        f"{TABLE}/labels/batch", EXPECTED["batch"], headers={"Idempotency-Key": "batch"}
    )
    assert retried.expect(200)["recorded"] == 0
    assert api.label(TABLE, "R-41", FP)["state"] == "building"
    api.post(f"{TABLE}/undo", {"reviewer": "nights"}).expect(200)

    build_everything(api)
    labels = {each["row_id"]: each for each in api.get(f"{TABLE}/labels")["items"]}
    assert (labels["R-40"]["label"], labels["R-40"]["row_ids"]) == (FP, ["R-40", "R-0", "R-41"])
    assert labels["R-1"]["label"] == labels[ticket["row_id"]]["label"] == TP
    assert api.top(TABLE)


def test_the_terminal_review_resumes_its_old_session(upgraded, settings, tmp_path):
    options = [
        "--output",
        tmp_path / "labels.csv",
        "--strategy",
        "unsupervised",
        "--detector",
        "distance",
    ]
    result = run("review", FORMAT_1 / "pumps.csv", *options, settings=settings, input="q")
    assert "1 found in 2 reviews" in result.output


def test_another_algorithm_builds_its_own_model_and_replays_the_labels(api, settings, monkeypatch):
    session = api.start(cloud())
    api.review(session, 40)
    before, [old] = api.ranking(session), api.services.records.models.all()
    api.services.store.commit(Key("model", old.id), ANY, Change(blobs={old.token: b"unreadable"}))
    api.services.store.commit(Key("session", session[-20:]), ANY, Change(fields={"weights": b"?"}))
    monkeypatch.setattr(records, "ALGORITHM", "another")
    with AppClient(settings) as upgraded:
        assert upgraded.ranking(session) == before
        upgraded.services.janitor.sweep()
    assert [model.id[-7:] for model in api.services.records.models.all()] == ["another"]


def test_a_later_format_is_refused_and_not_misread(embedded):
    dataset = embedded.upload(cloud())
    embedded.services.store.commit(
        Key("dataset", dataset["id"]), ANY, Change(fields={"format": b"99"})
    )
    with pytest.raises(OddsiftError, match="Upgrade"):
        embedded.services.datasets.open(dataset["id"])
