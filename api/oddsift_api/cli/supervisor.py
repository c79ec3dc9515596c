"""Running child processes as one: restarted when they die, stopped together."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from types import TracebackType
from typing import Self

GRACE_SECONDS = 20
_SUPERVISED = "ODDSIFT_SUPERVISED"


class Supervisor:
    def __init__(self, environment: Mapping[str, str], shared_descriptor: int) -> None:
        self._environment = {**os.environ, **environment, _SUPERVISED: "1"}
        self._descriptor = shared_descriptor
        self._children: dict[tuple[str, ...], subprocess.Popen[bytes]] = {}
        self.stopping = threading.Event()

    def __enter__(self) -> Self:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: self.stopping.set())
        return self

    def start(self, arguments: Sequence[str]) -> None:
        """Run `python -m` with these arguments."""
        self._children[tuple(arguments)] = subprocess.Popen(
            [sys.executable, "-P", "-m", *arguments],
            env=self._environment,
            stdin=subprocess.PIPE,
            pass_fds=[self._descriptor],
        )

    def restart_the_dead(self) -> None:
        for arguments, child in list(self._children.items()):
            if child.poll() is not None and not self.stopping.wait(1):
                print(f"Restarting {' '.join(arguments)}, which exited.", file=sys.stderr)
                self.start(arguments)

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        for child in self._children.values():
            child.terminate()
        for child in self._children.values():
            with suppress(subprocess.TimeoutExpired):
                child.wait(GRACE_SECONDS + 5)
            child.kill()


def stop_with_supervisor() -> None:
    """In a child: stop when the supervisor dies, even by SIGKILL, which closes its pipe."""

    def watch() -> None:
        os.read(0, 1)
        os.kill(os.getpid(), signal.SIGTERM)

    if os.environ.get(_SUPERVISED):
        threading.Thread(target=watch, daemon=True).start()
