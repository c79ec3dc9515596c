import asyncio
import json
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import flask_smorest
import marshmallow as ma
import redis
from flask import Flask

from benchmarks.speed.labelling import WORDS
from benchmarks.support import STORES, server_on, settle, table
from tests.support.programs import Program, free_port
from tests.support.redis_server import RedisServer

CLIENTS, SECONDS = 16, 5
Reviewer = tuple[str, Callable[[dict | None], dict]]  # A path, and the body to send after a reply.


def yardstick_app() -> Flask:
    """A flask-smorest endpoint that takes a label and makes one Redis call."""
    app = Flask(__name__)
    api = flask_smorest.Api(
        app, spec_kwargs={"title": "t", "version": "1", "openapi_version": "3.1.0"}
    )
    blueprint, store = (
        flask_smorest.Blueprint("b", __name__),
        redis.Redis.from_url(os.environ["URL"]),
    )
    schema = ma.Schema.from_dict(
        {"row_id": ma.fields.String(), "label": ma.fields.String()}, name="Label"
    )

    @blueprint.post("/labels")
    @blueprint.arguments(schema)
    @blueprint.response(201, schema)
    def label(body: dict) -> dict:
        store.set(body["row_id"], body["label"])
        return body

    api.register_blueprint(blueprint)
    print("loaded", flush=True)
    return app


async def _replies(port: int, reviewer: Reviewer, start: float) -> int:
    """A bare HTTP client, since the load shares its cores with the server."""
    (path, body_after), reply, count = reviewer, None, 0
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    while time.monotonic() < start + SECONDS:
        body = json.dumps(body_after(reply))
        writer.write(f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode())
        headers = await reader.readuntil(b"\r\n\r\n")
        assert headers.startswith(b"HTTP/1.1 201"), headers
        length = int(headers.partition(b"Content-Length: ")[2].split()[0])
        reply = json.loads(await reader.readexactly(length))
        count += time.monotonic() > start
    writer.close()
    return count


def per_second(port: int, reviewers: list[Reviewer]) -> float:
    async def together() -> list[int]:
        start = time.monotonic() + 1  # After a second of warming up.
        return await asyncio.gather(*(_replies(port, each, start) for each in reviewers))

    settle()
    return sum(asyncio.run(together())) / SECONDS


def yardstick() -> float:
    port, app = free_port(), f"{__name__}:yardstick_app()"
    command = [sys.executable, "-m", "gunicorn", "--no-control-socket", "-b", f"127.0.0.1:{port}"]
    command += ["-w", 2, "-k", "gthread", "--threads", 8, app]
    with (
        tempfile.TemporaryDirectory() as folder,
        RedisServer(Path(folder)) as store,
        Program(command, Path(folder, "log"), {"URL": store.url}) as gunicorn,
    ):
        gunicorn.wait_for("loaded\nloaded")
        return per_second(port, [("/labels", lambda _: {"row_id": "1", "label": "skip"})] * CLIENTS)


def sixteen_sessions() -> Iterator[dict]:
    """labels a second from 16 clients, each in its own session of 10,000 rows"""
    (frame, truth), plain = table(10_000), yardstick()

    def label_next(reply: dict | None) -> dict:
        row_id = reply["next"]["row_id"] if reply else "1"
        return {"row_id": row_id, "label": WORDS[int(truth[int(row_id) - 1])]}

    for store in STORES:
        with server_on(store) as server:
            client = server.client()
            dataset = client.upload(frame)
            sessions = [client.start(dataset, seed=seed) for seed in range(CLIENTS)]
            ours = per_second(server.port, [(f"{each}/labels", label_next) for each in sessions])
        yield {
            "store": store,
            "labels a second": ours,
            "one Redis call a second": plain,
            "1 in": plain / ours,
        }
