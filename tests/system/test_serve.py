"""The commands, as real processes."""

import os
import re
import shlex
import signal
import subprocess
import sys

import pytest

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
