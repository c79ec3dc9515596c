import pytest

from tests.support.tables import cloud


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ({"row_id": "1", "label": "maybe"}, 422, ["label", "true_positive"]),
        ({"row_id": "1", "label": "skip", "colour": 1}, 422, ["colour", "Unknown"]),
        ({"label": "skip"}, 422, ["row_id", "Missing"]),
        ({"row_id": True, "label": "skip"}, 422, ["row_id"]),
        ({"row_id": "301", "label": "skip"}, 422, ["'301'", "1 to 300"]),
        ({"row_id": 0, "label": "skip"}, 422, ["'0'"]),
        ([], 422, ["The body"]),
        (b"{row_id: 1}", 400, ["not valid JSON"]),
    ],
)
def test_a_bad_label_is_named_and_changes_nothing(embedded, body, status, words):
    session = embedded.start(cloud())
    embedded.post(f"{session}/labels", body).refused(status, *words)
    assert embedded.get(session)["version"] == 0


def test_unknown_query_fields_are_refused(embedded):
    embedded.call("GET", "/v1/datasets", limt=3).refused(422, "limt")
    embedded.call("GET", "/v1/datasets/x", verbose=1).refused(422, "verbose")


def test_routing_errors_are_problems_too(embedded):
    missing, wrong_method = embedded.call("GET", "/v2"), embedded.call("PUT", "/v1/datasets")
    missing.refused(404, "/docs")
    wrong_method.refused(405, "POST")
    assert "POST" in wrong_method.headers["Allow"]
    assert missing.headers["Content-Type"] == "application/problem+json"


def test_an_id_of_the_wrong_kind_is_not_found(embedded):
    dataset = embedded.upload(cloud())
    embedded.get(f"/v1/datasets/{dataset['id']}/rows")
    embedded.call("GET", f"/v1/sessions/{dataset['id']}/next").refused(404, "no session")
    embedded.post("/v1/sessions", {"dataset_id": "ds_0"}).refused(404, "no dataset 'ds_0'")
