"""gunicorn as `oddsift serve` runs it. Arguments: socket descriptor, workers, keyless (0 or 1)."""

import socket
import sys
from contextlib import suppress
from typing import Any

import msgspec
from gunicorn.app.base import BaseApplication
from gunicorn.http.errors import LimitRequestLine
from gunicorn.workers.gthread import ThreadWorker

from oddsift_api.cli.supervisor import GRACE_SECONDS, stop_with_supervisor


class _Worker(ThreadWorker):  # type: ignore[misc]
    def handle_error(self, req: Any, client: socket.socket, addr: Any, exc: Exception) -> None:
        """An over-long query is invalid input like any other, but gunicorn would answer in HTML."""
        if not isinstance(exc, LimitRequestLine):
            super().handle_error(req, client, addr, exc)
            return
        from oddsift_api.routes.problems import MEDIA_TYPE, body_of

        limit = self.cfg.limit_request_line
        problem = body_of(
            422, f"The path and query are over the limit of {limit} bytes. Send less."
        )
        body = msgspec.json.encode(problem)
        head = (
            f"HTTP/1.1 {problem['status']} {problem['title']}\r\nConnection: close\r\n"
            f"Content-Type: {MEDIA_TYPE}\r\nContent-Length: {len(body)}\r\n\r\n"
        )
        with suppress(OSError):  # The client has gone.
            client.sendall(head.encode() + body)


class _WebServer(BaseApplication):  # type: ignore[misc]
    def __init__(self, descriptor: int, workers: int, keyless: int) -> None:
        self._keyless = bool(keyless)
        self._options = {
            "bind": f"fd://{descriptor}",
            "workers": workers,
            "worker_class": _Worker,  # The default closes each connection.
            "threads": 8,
            "keepalive": 75,  # Longer than load balancers keep an idle connection.
            "timeout": 120,
            "graceful_timeout": GRACE_SECONDS,
            "loglevel": "warning",
            "control_socket_disable": True,  # Its one default path would clash between servers.
        }
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        # Imported after the fork: a child hangs if polars or OpenMP threads ran before it.
        from oddsift_api.app import create_app
        from oddsift_api.logs import configure_logs
        from oddsift_api.services import Services
        from oddsift_api.settings import Settings

        settings = Settings.from_environment()
        configure_logs(settings.log_level)
        return create_app(Services(settings), keyless_on_loopback=self._keyless)


if __name__ == "__main__":
    stop_with_supervisor()
    _WebServer(*map(int, sys.argv[1:])).run()
