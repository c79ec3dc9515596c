"""Creating, listing and deleting datasets and sessions."""

import io
from dataclasses import replace

import pytest
from werkzeug.datastructures import FileStorage
from werkzeug.test import encode_multipart

from oddsift_api.settings import Settings
from oddsift_core.tables import Limits
from tests.support.client import as_file
from tests.support.in_process import AppClient
from tests.support.leftovers import leftovers
from tests.support.tables import cloud

FILE = as_file(cloud())


@pytest.mark.parametrize("kind", ["text/csv", "application/x-www-form-urlencoded", "text/plain"])
def test_a_raw_body_is_read_whatever_its_content_type(embedded, kind):
    dataset = embedded.post("/v1/datasets", FILE, headers={"Content-Type": kind}).expect(201)
    assert dataset["rows"] == 300
    body = f'{{"dataset_id": "{dataset["id"]}", "seed": 4}}'.encode()
    assert embedded.post("/v1/sessions", body, headers={"Content-Type": kind}).json["seed"] == 4


def test_a_multipart_upload_takes_the_files_name(embedded):
    def send(field):
        boundary, body = encode_multipart({field: FileStorage(io.BytesIO(FILE), "pumps.csv")})
        kind = f"multipart/form-data; boundary={boundary}"
        return embedded.post("/v1/datasets", body, headers={"Content-Type": kind})

    assert send("file").expect(201)["name"] == "pumps.csv"
    send("table").refused(422, "`file`")


def test_rows_are_paged_across_blocks(api):
    frame = cloud(2000, 300)
    path = f"/v1/datasets/{api.upload(frame)['id']}/rows"
    page = api.get(path, offset=510, limit=4)
    assert page["total"] == 2000
    assert [row["row_id"] for row in page["items"]] == ["511", "512", "513", "514"]
    assert [row["values"] for row in page["items"]] == frame[510:514].to_dicts()
    assert api.get(path, offset=2000)["items"] == []


def test_lists_are_paged_oldest_first(api):
    datasets = [api.upload(FILE, name=name) for name in "abc"]
    assert api.get("/v1/datasets", limit=1, offset=1) == {"items": [datasets[1]], "total": 3}
    sessions = [api.get(api.start(dataset)) for dataset in datasets[:2]]
    assert api.get("/v1/sessions") == {"items": sessions, "total": 2}
    assert api.get("/v1/sessions", dataset_id=datasets[1]["id"])["items"] == sessions[1:]


def test_deleting_frees_everything(api, settings):
    dataset = api.upload(FILE)
    path = f"/v1/datasets/{dataset['id']}"
    first, second = api.start(dataset), api.start(dataset)
    api.review(first, 3)
    assert len(api.services.records.models.all()) == 1

    api.delete(path).refused(409, "cascade=true")
    api.delete(first).expect(204)
    api.call("GET", f"{first}/next").refused(404)
    assert api.review(second, 2)
    api.delete(path, cascade="true").expect(204)
    api.call("GET", second).refused(404)
    assert leftovers(settings) == []


def test_nothing_in_redis_expires(redis_server, tmp_path):
    with AppClient(Settings(data_dir=tmp_path, redis_url=redis_server.url)) as api:
        api.review(api.start(FILE), 2)
    assert {redis_server.client.ttl(key) for key in redis_server.client.scan_iter()} == {-1}


def test_an_idempotency_key_makes_a_retry_harmless(api):
    def twice(path, body, other):
        once = api.post(path, body, headers={"Idempotency-Key": "k"}).expect(201)
        again = api.post(path, body, headers={"Idempotency-Key": "k"}).expect(200, 201)
        assert again | {"outcome": None} == once | {"outcome": None}
        api.post(path, other, headers={"Idempotency-Key": "k"}).refused(422, "Idempotency-Key")
        return once

    request = {"dataset_id": twice("/v1/datasets", FILE, FILE + b"1,2,3,4\n")["id"]}
    session = f"/v1/sessions/{twice('/v1/sessions', request, request | {'seed': 9})['id']}"
    label = {"row_id": "1", "label": "true_positive"}
    twice(f"{session}/labels", label, label | {"row_id": "2"})
    assert api.get("/v1/datasets")["total"] == api.get("/v1/sessions")["total"] == 1

    api.label(session, "1", "false_positive")
    api.post(f"{session}/labels", label, headers={"Idempotency-Key": "k"}).expect(200)
    assert api.get(session)["counts"]["false_positive"] == 1


@pytest.mark.parametrize("content", [b"", b"a,b\n", b"a,b\n1,2\n1,2,3\n", b"\0\1\2\xff" * 50])
def test_a_refused_upload_leaves_nothing(api, settings, content):
    api.post("/v1/datasets", content).refused(422)
    assert leftovers(settings) == []


def test_an_upload_over_the_limit_is_refused(settings):
    with AppClient(replace(settings, limits=Limits(max_upload_bytes=len(FILE)))) as api:
        api.post("/v1/datasets", FILE + b"\n").refused(413, "ODDSIFT_MAX_UPLOAD_BYTES")
        api.post("/v1/datasets", FILE * 2).refused(413, "ODDSIFT_MAX_UPLOAD_BYTES")
        assert api.upload(FILE)["rows"] == 300


def test_a_table_in_which_nothing_varies_gets_no_session(embedded):
    dataset = embedded.upload("a,b\n" + "4,2\n" * 9)
    embedded.post("/v1/sessions", {"dataset_id": dataset["id"]}).refused(422, "Nothing varies")
    assert embedded.get("/v1/sessions")["total"] == 0


def test_location_keeps_the_prefix_that_a_proxy_serves_under(embedded):
    def location(prefix):
        return embedded.post("/v1/datasets", FILE, headers={"X-Forwarded-Prefix": prefix}).headers[
            "Location"
        ]

    embedded.key = embedded.services.keys.create("lead", "admin")
    assert location("/tools/oddsift/").startswith("/tools/oddsift/v1/datasets/ds_")
    assert location("//elsewhere.example").startswith("/v1/datasets/ds_")


def test_the_embedded_stores_files_are_private(embedded):
    embedded.start(FILE)
    files = list(embedded.services.settings.data_dir.iterdir())
    assert "queue.db" in [file.name for file in files]
    assert not any(file.stat().st_mode & 0o077 for file in files)
