"""gunicorn as `oddsift serve` runs it. Arguments: socket descriptor, workers, keyless (0 or 1)."""

import errno
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import msgspec
from gunicorn.app.base import BaseApplication
from gunicorn.http.errors import LimitRequestLine
from gunicorn.workers.gthread import ThreadWorker

from oddsift_api.cli.supervisor import GRACE_SECONDS, stop_with_supervisor

_PATIENCE_SECONDS = 30.0
_LEAST_BYTES_A_SECOND = 100
_MOST_DISCARDED_BYTES = 2**26


class PacedSocket(socket.socket):
    """Drops a client that stalls or trickles. Waiting for it spends its patience, and the bytes
    that it sends earn that back."""

    patience = _PATIENCE_SECONDS

    def recv(self, size: int, flags: int = 0, /) -> bytes:
        if self.gettimeout() is not None:  # gunicorn has set a limit of its own.
            return super().recv(size, flags)
        began = time.monotonic()
        with self._within(self.patience):
            data = super().recv(size, flags)
        earned = len(data) / _LEAST_BYTES_A_SECOND - (time.monotonic() - began)
        self.patience = min(self.patience + earned, _PATIENCE_SECONDS)
        return data

    def sendall(self, data: Any, flags: int = 0, /) -> None:
        with self._within(_PATIENCE_SECONDS):  # For each piece that the client takes.
            rest = memoryview(data)
            while rest:
                rest = rest[self.send(rest, flags) :]

    @contextmanager
    def _within(self, seconds: float) -> Iterator[None]:
        self.settimeout(max(seconds, 0.001))
        try:
            yield
        except TimeoutError:
            self.shutdown(socket.SHUT_RDWR)
            raise ConnectionResetError(errno.ECONNRESET, "The client stalled.") from None
        finally:
            self.settimeout(None)


class _Worker(ThreadWorker):  # type: ignore[misc]
    def enqueue_req(self, conn: Any) -> None:
        if not isinstance(conn.sock, PacedSocket):
            conn.sock = PacedSocket(fileno=conn.sock.detach())
        conn.sock.patience = _PATIENCE_SECONDS
        super().enqueue_req(conn)

    def handle_error(self, req: Any, client: socket.socket, addr: Any, exc: Exception) -> None:
        """An over-long query is invalid input like any other, but gunicorn would answer in HTML."""
        if not isinstance(exc, LimitRequestLine):
            super().handle_error(req, client, addr, exc)
            return
        from oddsift_api.http.problems import MEDIA_TYPE, body_of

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
            "threads": 256,  # Made as needed. A client that stalls holds one, not the server.
            "sendfile": False,  # It would pass the socket's time limit by.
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
        return _reading_bodies_out(
            create_app(Services(settings), keyless_on_loopback=self._keyless)
        )


def _reading_bodies_out(app: Any) -> Any:
    """gunicorn drops a connection whose body was refused unread, after promising keep-alive. And
    a client that is still sending never hears the refusal. So read the rest, or say `close`."""

    def serve(environ: dict[str, Any], start_response: Any) -> Any:
        reply = app(environ, start_response)
        body, discarded = environ["wsgi.input"], 0
        is_hopeless = int(environ.get("CONTENT_LENGTH") or 0) > _MOST_DISCARDED_BYTES
        with suppress(OSError):
            while not is_hopeless and discarded <= _MOST_DISCARDED_BYTES:
                if not (piece := body.read(2**17)):
                    return reply
                discarded += len(piece)
        start_response.__self__.force_close()
        return reply

    return serve


if __name__ == "__main__":
    stop_with_supervisor()
    _WebServer(*map(int, sys.argv[1:])).run()
