from dataclasses import replace

import pytest
from msgspec.structs import replace as changed

from oddsift_api.services.admin.janitor import MOST_ATTEMPTS
from oddsift_core.ranking import Ranking
from tests.support.in_process import AppClient
from tests.support.leftovers import leftovers
from tests.support.tables import cloud


@pytest.fixture
def idle(settings):
    """An application with no worker, a session that waits for one, and that session's model."""
    with AppClient(replace(settings, build_wait_seconds=0), builds=False) as api:
        reply = api.post("/v1/sessions", {"dataset_id": api.upload(cloud())["id"]})
        assert reply.expect(202)["status"] == "building"
        yield api, reply.headers["Location"], api.services.records.models.all()[0].id


def test_a_building_session_says_to_try_again(idle):
    api, session, model_id = idle
    reply = api.call("GET", f"{session}/next")
    reply.refused(409, "building")
    assert reply.headers["Retry-After"] == "1"

    heard = []
    api.services.builds.build(model_id, heard.append)
    assert len(heard) > 2
    assert heard == sorted(heard)
    assert (api.get(session)["status"], api.get(session)["progress"]) == ("ready", 1)
    assert api.top(session)


def test_a_failed_build_says_why_and_a_new_session_tries_again(idle, monkeypatch):
    api, session, model_id = idle
    with monkeypatch.context() as patch:
        patch.setattr(Ranking, "build", lambda *_: bytearray(2**62))
        api.services.builds.build(model_id)
    assert api.get(session)["status"] == "failed"
    assert "MemoryError" in api.get(session)["error"]
    api.call("GET", f"{session}/next").refused(409, "MemoryError")

    api.post("/v1/sessions", {"dataset_id": api.get(session)["dataset_id"]}).expect(202)
    api.services.builds.build(model_id)
    assert api.top(session)


def test_a_build_that_keeps_killing_its_worker_fails(idle):
    api, session, model_id = idle
    for attempt in range(1, MOST_ATTEMPTS + 1):
        assert api.get(session)["status"] == "building"
        api.services.records.models.update(
            model_id, lambda model, n=attempt: changed(model, status="building", attempts=n)
        )
        api.services.janitor.restart_stalled_builds(stalled_seconds=0)
    assert "died 3 times" in api.get(session)["error"]


def test_a_lost_message_is_sent_again(idle):
    api, _, _ = idle
    api.services.store.queue_storage().dequeue()
    assert api.services.queue.is_empty()
    api.services.janitor.restart_stalled_builds()
    assert not api.services.queue.is_empty()


def test_deleting_during_a_build_leaves_nothing(idle, settings):
    api, session, model_id = idle
    dataset = f"/v1/datasets/{api.get(session)['dataset_id']}"
    api.services.builds.build(model_id, lambda _: api.delete(dataset, cascade="true"))
    assert leftovers(settings) == []


@pytest.mark.parametrize("deleted", [["datasets"], ["sessions", "datasets"]])
def test_the_janitor_finishes_a_deletion_that_a_crash_cut_short(idle, settings, deleted):
    api, _, _ = idle
    for kind in deleted:
        collection = getattr(api.services.records, kind)
        collection.delete(collection.all()[0].id)
    api.services.janitor.sweep()
    assert leftovers(settings) == []
