"""gunicorn as `oddsift serve` runs it. Arguments: socket descriptor, workers, keyless (0 or 1)."""

import sys
from typing import Any

from gunicorn.app.base import BaseApplication

from oddsift_api.cli.supervisor import GRACE_SECONDS, stop_with_supervisor


class _WebServer(BaseApplication):  # type: ignore[misc]
    def __init__(self, descriptor: int, workers: int, keyless: int) -> None:
        self._keyless = bool(keyless)
        self._options = {
            "bind": f"fd://{descriptor}",
            "workers": workers,
            "worker_class": "gthread",  # The default closes each connection.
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
