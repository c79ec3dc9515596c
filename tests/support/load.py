"""Sixteen clients that label steadily, and remember what they were told."""

import http.client
import threading
import time

from tests.support.programs import eventually

CLIENTS, ROWS = 16, 20_000
_MOST_SECONDS = 120


class Load:
    """Each client labels rows of its own, and sends a label again until it is acknowledged."""

    def __init__(self, server, sessions):
        self._server, self._sessions = server, sessions
        self._stop = threading.Event()
        self.acknowledged, self.refusals, self.surprises = [], [], []
        self._threads = [threading.Thread(target=self._label, args=[n]) for n in range(CLIENTS)]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        self.wait_for_everyone()
        return self

    def __exit__(self, *_):
        self._stop.set()
        for thread in self._threads:
            thread.join()

    def wait_for_everyone(self):
        """Wait until every client has had two more labels acknowledged."""
        before = len(self.acknowledged)

        def everyone():
            clients = [number for number, *_ in self.acknowledged[before:]]
            return self.surprises or all(clients.count(n) >= 2 for n in range(CLIENTS))

        eventually(everyone, 90)

    def check(self):
        """No acknowledged label is lost, and none is in the log twice."""
        assert self.surprises == []
        client = self._server.client()
        for session in self._sessions:
            log, total = [], client.get(session)["version"]
            for offset in range(0, total, 1000):
                log += client.get(f"{session}/history", offset=offset, limit=1000)["items"]
            logged = [(each["row_id"], each["label"]) for each in log]
            assert len(logged) == len(set(logged)) == sum(client.get(session)["counts"].values())
            assert {
                (row, label) for _, own, row, label in self.acknowledged if own == session
            } <= set(logged)

    def _label(self, number):
        client, deadline = self._server.client(), time.monotonic() + _MOST_SECONDS
        session, row = self._sessions[number % len(self._sessions)], number + 1
        while row <= ROWS and time.monotonic() < deadline and not self._stop.wait(0.02):
            label = {"row_id": str(row), "label": ["true_positive", "false_positive"][row % 3 > 0]}
            try:
                reply = client.post(f"{session}/labels", label)
            except (OSError, http.client.HTTPException):
                continue
            if reply.status in (200, 201):
                self.acknowledged.append((number, session, *label.values()))
                row += CLIENTS
            elif reply.status in (503, 507):
                self.refusals.append(reply.status)
            else:
                self.surprises.append(reply.data)
