"""Real programs for tests and benchmarks: each listens on loopback and is stopped afterwards."""

import os
import shutil
import signal
import socket
import subprocess
import time
from contextlib import suppress

import pytest


def require_program(*names):
    """Return the program's path. A missing one skips the test, which CI counts as a failure."""
    for name in names:
        if path := shutil.which(name):
            return path
    pytest.skip(f"{names[0]} is not installed")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(condition, seconds=60):
    """Return the first true result of `condition`."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still false after {seconds} s: {condition}")
        time.sleep(0.03)
    return result


def clean_environment(**variables):
    return {k: v for k, v in os.environ.items() if not k.startswith("ODDSIFT_")} | variables


class Program:
    """A process group of its own, with its output in a file."""

    def __init__(self, command, log, environment=None, **popen_options):
        self.command, self.log = [str(part) for part in command], log
        self._options = {"env": clean_environment(**(environment or {})), **popen_options}
        self.start()

    def start(self):
        with self.log.open("w") as output:
            self.process = subprocess.Popen(
                self.command, stdout=output, stderr=output, start_new_session=True, **self._options
            )

    @property
    def output(self):
        return self.log.read_text()

    def wait_for(self, text):
        eventually(lambda: text in self.output or self.process.poll() is not None, 120)
        assert text in self.output, self.output

    def members(self, text=""):
        """Return the ids of the group's live processes whose command line holds `text`."""
        listing = subprocess.check_output(["ps", "-Aww", "-o", "pid=,pgid=,stat=,args="], text=True)
        rows = [line.split(None, 3) for line in listing.splitlines()]
        return [
            int(pid)
            for pid, group, state, command in rows
            if int(group) == self.process.pid and text in command and "Z" not in state
        ]

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        eventually(lambda: not self.members())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
