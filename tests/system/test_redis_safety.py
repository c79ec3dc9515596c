"""What is acknowledged survives a failover, and a locked-down Redis still serves."""

import signal

import pytest

from oddsift_api.errors import UnsafeStoreError
from oddsift_api.settings import Settings
from oddsift_api.store import open_store
from oddsift_api.store.base import NEW, Change, Key
from oddsift_api.store.redis import RedisStore
from tests.support.in_process import AppClient
from tests.support.load import ROWS, Load
from tests.support.programs import eventually
from tests.support.redis_server import RedisServer
from tests.support.tables import cloud
from tests.support.topologies import PASSWORD, topology_of

LABEL = {"row_id": "1", "label": "skip"}


@pytest.mark.parametrize("replicas", [1, 2])
def test_a_planned_failover_loses_no_acknowledged_label(serve, tmp_path, replicas):
    with topology_of("sentinel", tmp_path, replicas=replicas) as topology:
        server = serve(environment={"ODDSIFT_REDIS_URL": topology.url})
        sentinel, old = topology.sentinel.client, topology.nodes[0]
        with Load(server, [server.client().start(cloud(ROWS))]) as load:
            sentinel.execute_command("SENTINEL FAILOVER main")
            eventually(lambda: sentinel.sentinel_master("main")["port"] != old.port)
            load.wait_for_everyone()
            old.kill()  # Whatever only it holds is now gone.
            load.wait_for_everyone()
        load.check()


def test_nothing_is_acknowledged_without_the_replica_that_a_primary_has_had(tmp_path):
    with (
        topology_of("sentinel", tmp_path) as topology,
        AppClient(settings := Settings(redis_url=topology.url)) as api,
    ):
        session, replica = api.start(dataset := api.upload(cloud())), topology.nodes[1]
        rows, once = f"/v1/datasets/{dataset['id']}/rows", {"Idempotency-Key": "k"}
        replica.process.send_signal(signal.SIGSTOP)
        for _ in range(2):  # The first try is stored, but its repeat may not say so.
            api.post(f"{session}/labels", LABEL).refused(503, "replica")
            api.post(rows, cloud(5).write_csv(), headers=once).refused(503, "Idempotency-Key")

        replica.kill()
        eventually(lambda: not topology.nodes[0].client.info()["connected_slaves"])
        with AppClient(settings, builds=False) as restarted:
            restarted.post(f"{session}/labels", LABEL | {"row_id": "2"}).refused(503, "replica")
            restarted.delete(session).refused(503, "replica")

        replica.start()
        eventually(lambda: api.post(f"{session}/labels", LABEL).status == 200)
        assert api.post(rows, cloud(5).write_csv(), headers=once).expect(201)["rows"] == 305
        assert api.get(session)["version"] == 1


def test_a_replica_is_no_substitute_for_an_append_only_file(tmp_path):
    with (
        RedisServer(tmp_path, "--appendonly", "no") as primary,
        RedisServer(tmp_path, "--replicaof", "127.0.0.1", primary.port),
    ):
        eventually(lambda: primary.client.info()["connected_slaves"])
        with pytest.raises(UnsafeStoreError, match="append-only"):
            RedisStore(primary.url).check()


def test_a_user_without_dangerous_commands_can_review(tmp_path):
    with (
        RedisServer(tmp_path, "--repl-diskless-sync-delay", 0) as redis,
        RedisServer(tmp_path, "--replicaof", "127.0.0.1", redis.port) as replica,
    ):
        eventually(lambda: redis.client.wait(1, 50))
        redis.client.execute_command("ACL SETUSER app on >word ~oddsift:* +@all -@dangerous")
        with AppClient(Settings(redis_url=redis.url.replace("//", "//app:word@"))) as api:
            assert api.get("/readyz")
            session = api.start(cloud())
            assert len(api.review(session, 3)) == 3
            replica.kill()
            api.post(f"{session}/labels", LABEL).refused(503, "replica")


def test_a_volatile_policy_evicts_no_staged_upload(tmp_path):
    with RedisServer(tmp_path, "--maxmemory-policy", "volatile-lru", "--maxmemory", "6mb") as redis:
        with AppClient(Settings(redis_url=redis.url)) as api:
            api.post("/v1/datasets", cloud(150_000, 9).write_csv()).refused(507, "full")
        assert redis.client.info()["evicted_keys"] == 0


def test_a_record_is_followed_while_its_slot_moves(tmp_path):
    with topology_of("cluster", tmp_path) as topology:
        store, key = open_store(Settings(redis_url=topology.url)), Key("thing", "a")
        revision = store.commit(key, NEW, Change(entries=[b"1"]))
        clients = [node.client for node in topology.nodes[:3]]
        slot = clients[0].execute_command("CLUSTER", "KEYSLOT", "thing:a")
        source, target = clients[slot // 5462], clients[(slot // 5462 + 1) % 3]
        for node, state, other in ((target, "IMPORTING", source), (source, "MIGRATING", target)):
            name = other.execute_command("CLUSTER", "MYID")
            node.execute_command("CLUSTER", "SETSLOT", slot, state, name)
        keys = source.execute_command("CLUSTER", "GETKEYSINSLOT", slot, 9)
        port = target.connection_pool.connection_kwargs["port"]
        source.migrate("127.0.0.1", port, keys, 0, 5000, auth=PASSWORD)
        assert store.commit(key, revision, Change(entries=[b"2"]))
        assert store.read(key, [], range(9)).entries == [b"1", b"2"]
