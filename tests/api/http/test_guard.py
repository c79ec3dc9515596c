from dataclasses import replace

import pytest

from oddsift_api.settings import Settings
from tests.support.in_process import AppClient


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "attacker.example"},
        {"Host": "localhost.attacker.example:8000"},
        {"Origin": "https://attacker.example"},
        {"Origin": "http://localhost:3000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"X-Forwarded-For": "203.0.113.9"},
        {"Forwarded": "for=203.0.113.9"},
    ],
)
def test_without_a_key_other_sites_and_proxies_are_refused(embedded, headers):
    embedded.post("/v1/datasets", b"a\n1\n2\n", headers=headers).refused(403, "Without an API key")
    assert embedded.get("/v1/datasets")["total"] == 0


@pytest.mark.parametrize("host", ["localhost:8000", "127.0.0.1:8000", "[::1]:8000"])
def test_without_a_key_the_servers_own_page_is_served(embedded, host):
    headers = {"Host": host, "Origin": f"http://{host}", "Sec-Fetch-Site": "same-origin"}
    assert embedded.get("/v1/datasets", headers=headers)["total"] == 0


def test_a_configured_key_is_required_except_on_public_paths(settings):
    with AppClient(replace(settings, api_key="s3cret")) as api:
        reply = api.call("GET", "/v1/datasets")
        reply.refused(401, "Bearer")
        assert reply.headers["WWW-Authenticate"] == "Bearer"
        for path in ("/healthz", "/readyz", "/openapi.json", "/docs"):
            assert api.get(path)
        api.key = "wrong"
        api.call("GET", "/v1/datasets").refused(401, "unknown")
        api.key = "s3cret"
        assert api.get("/v1/datasets", headers={"Host": "oddsift.example"})["total"] == 0


def test_off_loopback_there_is_no_access_without_a_key(settings):
    with AppClient(settings, keyless=False) as api:
        api.call("GET", "/v1/datasets").refused(401)
        api.key = api.services.keys.create_first()
        assert api.get("/v1/datasets")["total"] == 0
        assert api.services.keys.create_first() is None
        assert api.key not in repr(api.services.keys.stored())


def test_a_store_that_is_emptied_does_not_open_the_server(redis_server):
    with AppClient(Settings(redis_url=redis_server.url)) as api:
        api.services.keys.create("lead", "admin")
        api.call("GET", "/v1/datasets").refused(401)
        redis_server.client.flushall()
        api.call("GET", "/v1/datasets").refused(401)
