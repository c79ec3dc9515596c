"""The commands, as real processes."""

import os
import re
import shlex
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest

from oddsift_api.cli import web_server
from oddsift_api.errors import UnsafeStoreError
from oddsift_api.store.redis import RedisStore
from tests.support.client import HttpClient
from tests.support.programs import (
    Program,
    clean_environment,
    eventually,
    free_port,
    require_program,
)
from tests.support.redis_server import RedisServer
from tests.support.server import ODDSIFT


def run_serve(*options):
    command = [*ODDSIFT, "serve", *map(str, options)]
    return subprocess.run(
        command, env=clean_environment(), capture_output=True, text=True, timeout=100
    )


def test_the_demos_curl_lines_work_and_a_stop_is_clean(serve, tmp_path):
    require_program("curl")
    server = serve("--demo")
    server.wait_for("/docs")
    lines = re.findall(r"curl .*", server.output)
    assert len(lines) == 2
    for line in lines:
        subprocess.run([*shlex.split(line), "--fail", "--silent"], check=True)
    assert "Choose another" in run_serve("--port", server.port, "--data-dir", tmp_path).stderr

    server.process.terminate()
    assert server.process.wait(60) == 0
    assert server.members() == []
    assert "Traceback" not in server.output

    server.start()
    [session] = server.client().get("/v1/sessions")["items"]
    assert session["counts"]["false_positive"] == 1

    os.kill(server.process.pid, signal.SIGKILL)
    eventually(lambda: not server.members())


def test_under_the_users_own_gunicorn_a_key_is_made_and_shown_once(tmp_path):
    port = free_port()
    command = [sys.executable, "-m", "gunicorn", "--no-control-socket", "-w", 2]
    command += ["-b", f"127.0.0.1:{port}", "oddsift_api.app:create_app()"]
    with Program(command, tmp_path / "log", {"ODDSIFT_DATA_DIR": str(tmp_path)}) as gunicorn:
        gunicorn.wait_for("shown only this once")
        HttpClient(port).call("GET", "/v1/datasets").refused(401)
        [key] = re.findall(r"once: (\S+)", gunicorn.output)
        assert HttpClient(port, key).get("/v1/datasets")["total"] == 0
    assert not any(key.encode() in file.read_bytes() for file in tmp_path.glob("oddsift.db*"))


@pytest.mark.parametrize(
    ("options", "cure"),
    [
        (["--appendonly", "no"], "CONFIG SET appendonly yes"),
        (["--maxmemory-policy", "allkeys-lru"], "CONFIG SET maxmemory-policy noeviction"),
    ],
)
def test_a_redis_that_could_lose_labels_is_refused_with_its_cure(tmp_path, options, cure):
    with RedisServer(tmp_path, *options) as redis:
        result = run_serve("--port", 0, "--redis-url", redis.url)
        assert result.returncode == 1
        assert cure in result.stderr and "--allow-unsafe-redis" in result.stderr
        RedisStore(redis.url, allow_unsafe=True).check()
        with pytest.raises(UnsafeStoreError):
            RedisStore(redis.url).check()
        redis.client.execute_command(*cure.split())
        RedisStore(redis.url).check()


def test_an_over_long_query_is_refused_as_a_problem(serve):
    client = serve().client()
    assert client.get("/v1/sessions", dataset_id="x" * 4000)["total"] == 0
    reply = client.call("GET", "/v1/sessions", dataset_id="x" * 4100)
    reply.refused(422, "4094 bytes")
    assert reply.headers["Content-Type"] == "application/problem+json"


def test_stalled_clients_hold_no_one_up_and_a_slow_upload_succeeds(serve):
    server = serve()
    head = b"POST /v1/datasets HTTP/1.1\r\nHost: localhost\r\nContent-Length: 20\r\n\r\n"
    with ExitStack() as stack:
        connections = [
            stack.enter_context(socket.create_connection(("127.0.0.1", server.port), timeout=60))
            for _ in range(61)
        ]
        for number, connection in enumerate(connections):
            connection.sendall(head[:30] if number % 2 else head + b"a,b\n")
        for line in (b"1,2\n", b"3,4\n", b"5,7\n", b"8,9\n"):
            time.sleep(0.3)
            connections[0].sendall(line)
        assert connections[0].recv(100).startswith(b"HTTP/1.1 201")
        assert server.client().get("/v1/datasets")["total"] == 1


def test_a_client_that_trickles_is_dropped():
    near, far = socket.socketpair()
    with web_server.PacedSocket(fileno=near.detach()) as paced, far:
        paced.patience = 0.05
        far.sendall(b"G")
        assert paced.recv(10) == b"G"
        with pytest.raises(ConnectionResetError):
            paced.recv(10)
        assert far.recv(10) == b""


def test_a_refused_body_leaves_the_connection_as_the_reply_says(serve):
    client = serve().client()
    reply = client.post("/v1/datasets", b"x" * 200_000, colour="red")
    assert (reply.status, reply.headers["Connection"]) == (422, "keep-alive")
    assert client.get("/healthz")
    reply = client.post("/v1/datasets", b"", headers={"Content-Length": str(2**31)})
    assert (reply.status, reply.headers["Connection"]) == (413, "close")


def test_kernels_compile_where_numba_can_keep_no_cache(tmp_path):
    (tmp_path / "doubling.py").write_text(
        "from oddsift_core.numeric.jit import kernel\n"
        "@kernel\ndef double(n: int) -> int: return 2 * n\nassert double(2) == 4"
    )
    (tmp_path / "__pycache__").touch()  # A file in the way stops even root.
    environment = clean_environment(HOME="/dev/null", XDG_CACHE_HOME="/dev/null")
    subprocess.run([sys.executable, "doubling.py"], cwd=tmp_path, env=environment, check=True)
