"""Several processes on one store."""

import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from oddsift_api.services import Services
from tests.support.redis_server import RedisServer
from tests.support.tables import cloud


def test_two_servers_on_one_redis_serve_what_the_embedded_store_does(serve, redis_server, embedded):
    clients = [
        serve("--redis-url", redis_server.url, *more).client() for more in ([], ["--no-worker"])
    ]
    session = clients[1].start(cloud(2000))
    in_turn = [clients[turn % 2].review(session, 1)[0] for turn in range(40)]
    assert in_turn == embedded.review(embedded.start(cloud(2000)), 40)


def test_racing_labels_all_land_and_survive_sigkill(serve, settings, store_options):
    server = serve("--workers", 2, *store_options)
    session = server.client().start(cloud(2000))

    def label_fifty(client_number):
        client, rows = server.client(), range(50 * client_number + 1, 50 * client_number + 51)
        labels = ["false_positive", "true_positive"]
        return [client.label(session, row, labels[row % 2])["version"] for row in rows]

    with ThreadPoolExecutor(8) as pool:
        versions = [version for some in pool.map(label_fifty, range(8)) for version in some]
    assert sorted(versions) == list(range(1, 401))
    before = server.client().ranking(session)

    server.kill()
    server.start()
    assert server.client().ranking(session) == before
    with Services(settings).live.open(session.rpartition("/")[2]) as live:
        assert sorted(live.review.ledger.in_force) == list(range(400))
        np.testing.assert_equal(live.review.weights, live.review.replayed_weights())


def test_a_redis_that_hangs_or_dies_gives_503_and_then_recovers(serve, tmp_path):
    with RedisServer(tmp_path) as redis:
        client = serve("--redis-url", redis.url).client()
        session = client.start(cloud())
        client.review(session, 20)
        before = client.ranking(session)

        redis.process.send_signal(signal.SIGSTOP)
        client.call("GET", f"{session}/next").refused(503, "Redis")
        redis.kill()
        client.call("GET", "/readyz").refused(503, "Redis")
        client.post(f"{session}/labels", {"row_id": 1, "label": "skip"}).refused(503)
        assert client.get("/healthz")

        redis.start()
        assert client.ranking(session) == before
        assert client.get(session)["version"] == 20
