"""What the varied order, filters, mutes and offers add to a label."""

import json
import statistics
from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.speed.labelling import WORDS, review_times
from benchmarks.support import median_seconds, seconds, server_on, settle, table
from tests.support.client import Client

WIDE = [{"column": "x0", "op": "gt", "value": 0}]
NARROW = [*WIDE, {"column": "x0", "op": "lt", "value": 2}, {"column": "x1", "op": "gt", "value": 0}]


def against_a_plain_label() -> Iterator[dict]:
    """the varied order, filters, a mute, an offer and the findings, in plain labels"""
    for rows in (10_000, 1_000_000):
        frame, truth = table(rows)
        with server_on("redis everysec") as server:
            client = server.client()
            dataset = client.upload(frame)
            for before in (0, 2_000):
                figures = _measure(client, dataset, truth, before)
                plain = figures.pop("plain")
                ratios = {name: each / plain for name, each in figures.items()}
                yield {"rows": rows, "labels before": before, "plain ms": plain} | ratios


def _measure(client: Client, dataset: dict, truth: np.ndarray, before: int) -> dict[str, float]:
    def started(**options: str) -> str:
        session = client.start(dataset, **options)
        labels = [{"row_id": row + 1, "label": WORDS[int(truth[row])]} for row in range(before)]
        if labels:
            client.post(f"{session}/labels/batch", {"labels": labels}).expect(200)
        return session

    def label(session: str, **query: str) -> float:
        return float(np.median(review_times(client, session, truth, lambda n: n < 100, **query)))

    plain, varied, muted = started(), started(order="varied"), started()
    client.post(f"{muted}/mutes", {"where": WIDE}).expect(201)
    settle()
    figures = {"plain": label(plain), "varied": label(varied), "mute": label(muted)}
    for name, where in (("wide filter", WIDE), ("narrow filter", NARROW)):
        figures[name] = label(started(), where=json.dumps(where))
    hits = client.get(f"{varied}/labels", label="true_positive", limit=9)["items"]
    ask = partial(client.get, f"{varied}/lookalikes")
    offers = [seconds(partial(ask, row_id=each["row_id"])) for each in hits]
    findings = median_seconds(lambda: client.get(f"{plain}/findings"), 3)
    return figures | {"offer": 1000 * statistics.median(offers), "findings": 1000 * findings}
