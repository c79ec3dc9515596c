"""Redis as it is deployed: with TLS and a password, behind Sentinel, and as a Cluster."""

import subprocess
from contextlib import ExitStack, contextmanager

from tests.support.programs import eventually, free_port, require_program
from tests.support.redis_server import RedisServer

PASSWORD, ENCODED = "p@ss/word", "p%40ss%2Fword"
_QUICK_SYNC = ["--repl-diskless-sync-delay", 0, "--masterauth", PASSWORD]


def certificate(folder):
    """Return the options that give a server TLS with a new certificate, and the URL's query."""
    key, signed = folder / "key.pem", folder / "certificate.pem"
    command = [require_program("openssl"), "req", "-x509", "-newkey", "rsa:2048", "-nodes"]
    command += ["-keyout", key, "-out", signed, "-subj", "/CN=test"]
    subprocess.run(
        [*command, "-addext", "subjectAltName=IP:127.0.0.1"], check=True, capture_output=True
    )
    options = ["--tls-cert-file", signed, "--tls-key-file", key, "--tls-ca-cert-file", signed]
    options += ["--tls-auth-clients", "no", "--tls-replication", "yes", "--tls-cluster", "yes"]
    return options, signed


class Topology:
    def __init__(self, folder, stack):
        self._folder, self._stack = folder, stack
        self._tls, self._authority = certificate(folder)
        self.query = f"?ssl_ca_certs={self._authority}"
        self.nodes = []

    def node(self, *options, **more):
        server = RedisServer(
            self._folder, *options, *self._tls, password=PASSWORD, authority=self._authority, **more
        )
        return self._stack.enter_context(server)

    def primaries(self):
        alive = [node for node in self.nodes if node.process.poll() is None]
        return [node for node in alive if node.client.info()["role"] == "master"]

    def wait_for_replicas(self):
        def is_synced(node):
            info = node.client.info()
            return (
                info.get("master_link_status") == "up"
                or info.get("slave0", {}).get("state") == "online"
            )

        eventually(lambda: all(map(is_synced, self.nodes)))


def hosts(servers):
    return ",".join(f"127.0.0.1:{server.port}" for server in servers)


def _standalone(topology):
    topology.nodes = [topology.node()]
    topology.query += "&db=3"
    return f"rediss://:{ENCODED}@{hosts(topology.nodes)}"


def _sentinel(topology, replicas=1):
    primary = topology.node(*_QUICK_SYNC)
    following = [*_QUICK_SYNC, "--replicaof", "127.0.0.1", primary.port]
    topology.nodes = [primary, *(topology.node(*following) for _ in range(replicas))]
    topology.wait_for_replicas()
    settings = f"""sentinel monitor main 127.0.0.1 {primary.port} 1
        sentinel auth-pass main {PASSWORD}
        sentinel down-after-milliseconds main 1500
        sentinel failover-timeout main 4000
    """
    sentinel = topology.sentinel = topology.node("--sentinel", settings=settings)
    eventually(
        lambda: (
            [each["master-link-status"] for each in sentinel.client.sentinel_slaves("main")]
            == ["ok"] * replicas
        )
    )
    topology.query += f"&sentinel_username=default&sentinel_password={ENCODED}"
    return f"rediss+sentinel://:{ENCODED}@{hosts([sentinel])}/main"


def _cluster(topology):
    buses = [free_port() for _ in range(6)]
    options = [*_QUICK_SYNC, "--cluster-enabled", "yes", "--cluster-node-timeout", 1500]
    nodes = topology.nodes = [topology.node(*options, "--cluster-port", bus) for bus in buses]

    def command(node, *words):
        return node.client.execute_command("CLUSTER", *words)

    for number, node in enumerate(nodes[:3]):
        command(node, "ADDSLOTSRANGE", number * 5462, min(number * 5462 + 5461, 16383))
    for node in nodes[1:]:
        command(node, "MEET", "127.0.0.1", nodes[0].port, buses[0])
    for primary, replica in zip(nodes[:3], nodes[3:], strict=True):
        name = command(primary, "MYID")
        eventually(lambda: name in command(replica, "NODES"))  # noqa: B023
        command(replica, "REPLICATE", name)
    topology.wait_for_replicas()
    eventually(lambda: all(command(node, "NODES").count(b"slave") == 3 for node in nodes))
    eventually(lambda: all(b"cluster_state:ok" in command(node, "INFO") for node in nodes))
    return f"rediss+cluster://:{ENCODED}@{hosts(nodes[:3])}"


KINDS = {"standalone": _standalone, "sentinel": _sentinel, "cluster": _cluster}


@contextmanager
def topology_of(kind, folder, **options):
    with ExitStack() as stack:
        topology = Topology(folder, stack)
        topology.url = KINDS[kind](topology, **options) + topology.query
        yield topology
