from dataclasses import replace

import pytest

from oddsift_api.settings import Settings
from tests.support.commands import run
from tests.support.in_process import AppClient
from tests.support.leftovers import leftovers
from tests.support.tables import cloud


@pytest.fixture
def archive(embedded, tmp_path):
    """A backup of a store in use, and what its API answered."""
    dataset = embedded.upload(cloud())
    session = embedded.start(dataset)
    embedded.post(f"/v1/datasets/{dataset['id']}/rows", cloud(20, seed=1).write_csv()).expect(201)
    embedded.review(session, 40)
    embedded.post(f"{session}/claims", {"reviewer": "days"}).expect(201)
    embedded.post(f"{session}/webhooks", {"preset": "github"}).expect(201)
    embedded.key = embedded.services.keys.create("lead", "admin")
    run("backup", tmp_path / "backup.zip", settings=embedded.services.settings)
    paths = ["/v1/datasets", "/v1/sessions"]
    paths += [f"{session}/{part}" for part in ("next", "history", "claims", "webhooks", "export")]
    return tmp_path / "backup.zip", embedded.key, {path: embedded.get(path) for path in paths}


def test_a_backup_moves_everything_to_another_store(archive, settings, tmp_path):
    path, key, answers = archive
    target = replace(settings, data_dir=tmp_path / "other")
    assert path.stat().st_mode & 0o077 == 0
    assert "1 dataset(s), 1 session(s)" in run("restore", path, settings=target).output
    assert "0 dataset(s)" in run("restore", path, settings=target).output
    run("backup", tmp_path / "again.zip", settings=target)
    run(
        "restore", tmp_path / "again.zip", settings=(third := Settings(data_dir=tmp_path / "third"))
    )
    for store in (target, third):
        with AppClient(store, builds=False) as restored:
            restored.key = key
            assert {each: restored.get(each) for each in answers} == answers


def test_a_restore_never_passes_over_labels_that_the_store_lacks(archive, embedded, tmp_path):
    target = Settings(data_dir=tmp_path / "other")
    run("restore", archive[0], settings=target)
    embedded.review(f"/v1/sessions/{embedded.get('/v1/sessions')['items'][0]['id']}", 1)
    run("backup", archive[0], settings=embedded.services.settings)
    assert "Nothing was restored" in run("restore", archive[0], settings=target, status=1).output


def test_a_damaged_archive_restores_nothing_and_an_empty_store_replaces_nothing(archive, tmp_path):
    data, target = archive[0].read_bytes(), Settings(data_dir=tmp_path / "other")
    assert "empty" in run("backup", archive[0], settings=target, status=1).output
    assert archive[0].read_bytes() == data
    archive[0].write_bytes(data[:5000] + bytes(50) + data[5050:])
    assert "not a whole" in run("restore", archive[0], settings=target, status=1).output
    assert leftovers(target) == []


def test_restoring_a_newer_backup_revokes_what_it_has_revoked(archive, embedded, tmp_path):
    (path, key, _), target = archive, Settings(data_dir=tmp_path / "other")
    run("backup", older := tmp_path / "older.zip", settings=embedded.services.settings)
    embedded.services.keys.revoke("lead")
    run("backup", path, settings=embedded.services.settings)
    with AppClient(target, builds=False) as restored:
        restored.key = key
        for backup, status in ((older, 200), (path, 401), (older, 401)):
            run("restore", backup, settings=target)
            restored.call("GET", "/v1/datasets").expect(status)
