import time
from collections.abc import Callable, Iterator

import numpy as np
from coniferest.label import Label
from coniferest.pineforest import PineForest

from benchmarks.support import SHAPES, STORES, median_seconds, seconds, server_on, settle, table
from tests.support.client import Client

WORDS = ["false_positive", "true_positive"]


def review_times(
    client: Client, session: str, truth: np.ndarray, go_on: Callable[[int], bool], **query: str
) -> np.ndarray:
    """Return the milliseconds that each label and its next row took."""
    [row_id], times = client.top(session), []
    while go_on(len(times)):
        began = time.perf_counter()
        body = {"row_id": row_id, "label": WORDS[int(truth[int(row_id) - 1])]}
        row_id = client.post(f"{session}/labels", body, **query).expect(200, 201)["next"]["row_id"]
        times.append(1000 * (time.perf_counter() - began))
    return np.array(times)


def pine_forest_milliseconds(x: np.ndarray, truth: np.ndarray) -> float:
    x = np.ascontiguousarray(x)
    forest, known = PineForest(random_seed=0).fit(x), [0]

    def label_and_next() -> None:
        forest.fit_known(x, x[known], np.where(truth[known], Label.ANOMALY, Label.REGULAR))
        scores = forest.score_samples(x)
        scores[known] = np.inf
        known.append(int(scores.argmin()))

    return 1000 * median_seconds(label_and_next, max(5, 400_000 // len(x)))


def measure(rows: int, shape: str, stores: list[str]) -> Iterator[dict]:
    frame, truth = table(rows, shape)
    numbers = table(rows, "clusters")[0] if shape == "categorical" else frame
    peer = pine_forest_milliseconds(numbers.to_numpy(), truth)
    for store in stores:
        with server_on(store) as server:
            session = server.client().start(frame)
            settle()
            times = review_times(server.client(), session, truth, lambda done: done < 500)
        median = float(np.median(times))
        yield {
            "rows": rows,
            "data": shape,
            "store": store,
            "median ms": median,
            "p99 / median": float(np.quantile(times, 0.99)) / median,
            "PineForest ms": peer,
            "times faster": peer / median,
        }


def label_and_next() -> Iterator[dict]:
    """a label and the next row over HTTP, against PineForest's refit and rescore in process"""
    for rows in (10_000, 100_000, 1_000_000):
        yield from measure(rows, "clusters", STORES)


def other_shapes() -> Iterator[dict]:
    """the same on other data; PineForest takes no categories, so there it gets the numbers"""
    for shape in SHAPES[1:]:
        for rows in (10_000, 100_000):
            yield from measure(rows, shape, STORES[1:2])


def many_labels() -> Iterator[dict]:
    """10,000 labels in one call, an undo among them and the next label, in single labels"""
    frame, truth = table(30_000)
    labels = [{"row_id": str(row + 1), "label": WORDS[int(truth[row])]} for row in range(10_000)]
    for store in STORES[:2]:
        with server_on(store) as server:
            for strategy in ("adaptive", "omd-clustering"):
                yield {"store": store, "strategy": strategy} | _many(
                    server.client(), frame, truth, labels, strategy
                )


def _many(
    client: Client, frame: object, truth: np.ndarray, labels: list[dict], strategy: str
) -> dict:
    session = client.start(frame, strategy=strategy)
    single = np.median(review_times(client, session, truth, lambda done: done < 150)[50:]) / 1000
    batch = seconds(lambda: client.post(f"{session}/labels/batch", {"labels": labels}).expect(200))
    rows = iter(range(1, 10))
    undo = median_seconds(lambda: client.delete(f"{session}/labels/{next(rows)}").expect(200), 5)
    late = np.median(review_times(client, session, truth, lambda done: done < 128)) / 1000
    return {
        "100th label ms": 1000 * single,
        "batch": batch / single,
        "undo": undo / single,
        "10,000th label": late / single,
    }


def during_a_build() -> Iterator[dict]:
    """labels on 100,000 rows while the same host builds a model of a million"""
    (frame, truth), (large, _) = table(100_000), table(1_000_000)
    for store in STORES[:2]:
        with server_on(store) as server:
            yield {"store": store} | _during_a_build(server.client(), frame, truth, large)


def _during_a_build(client: Client, frame: object, truth: np.ndarray, large: object) -> dict:
    session, dataset = client.start(frame), client.upload(large)
    settle()
    idle = review_times(client, session, truth, lambda done: done < 500)
    building = client.post("/v1/sessions", {"dataset_id": dataset["id"]}).headers["Location"]
    busy = review_times(
        client,
        session,
        truth,
        lambda done: done % 50 or client.get(building)["status"] == "building",
    )
    return {
        "idle median ms": float(np.median(idle)),
        "median ms": float(np.median(busy)),
        "p99 ms": float(np.quantile(busy, 0.99)),
        "slowest ms": float(busy.max()),
    }
