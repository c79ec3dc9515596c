import sys

from tests.support.client import HttpClient
from tests.support.programs import Program, free_port

ODDSIFT = [sys.executable, "-m", "oddsift_api"]


class Server(Program):
    """`oddsift serve`, ready to answer."""

    def __init__(self, folder, *options, environment=None, command=ODDSIFT, **popen_options):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        command = [*command, "serve", "--port", self.port, "--data-dir", folder / "data", *options]
        super().__init__(command, folder / f"serve-{self.port}.log", environment, **popen_options)

    def start(self):
        super().start()
        self.wait_for("is serving at")

    def client(self, key=None):
        return HttpClient(self.port, key)
