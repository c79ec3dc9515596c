import math
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np
import polars as pl
from sklearn.cluster import KMeans
from sklearn.ensemble import IsolationForest

from benchmarks.speed.labelling import review_times
from benchmarks.stress import z_scored
from benchmarks.support import (
    SHAPES,
    STORES,
    forget_peak,
    median_seconds,
    peak_memory,
    seconds,
    server_on,
    settle,
    table,
)
from oddsift_core.evaluation.metrics import discovery
from oddsift_core.evaluation.simulation import answer
from oddsift_core.model.settings import ModelSettings
from oddsift_core.ranking import Ranking
from oddsift_core.ranking.search import Index
from oddsift_core.review import Review
from tests.support.events import ledger
from tests.support.server import Server
from tests.support.tables import readings, table_of


def scikit_learn_seconds(x: np.ndarray) -> float:
    """Algorithm 2 as one would write it: a forest's scores, and 30 k-means on all rows."""
    rng, x = np.random.default_rng(0), z_scored(x)

    def build() -> None:
        IsolationForest(random_state=0).fit(x).score_samples(x)
        for _ in range(30):
            columns = rng.choice(20, rng.integers(1, round(2 * math.sqrt(20)) + 1), replace=False)
            KMeans(rng.integers(10, 51), n_init=1, random_state=0).fit(x[:, columns])

    return seconds(build)


def against_scikit_learn() -> Iterator[dict]:
    """from asking for a session on a million rows until it is ready"""
    frame, _ = table(1_000_000)
    plain = scikit_learn_seconds(frame.to_numpy())
    for store in STORES[:2]:
        with server_on(store) as server:
            client = server.client()
            dataset = client.upload(frame)
            for strategy in ("omd-clustering", "adaptive"):
                ours = seconds(lambda: client.start(dataset, strategy=strategy))  # noqa: B023
                yield {
                    "store": store,
                    "strategy": strategy,
                    "seconds": ours,
                    "scikit-learn": plain,
                    "times faster": plain / ours,
                }


def with_entities() -> Iterator[dict]:
    """a generated ledger's build and label, with its entities and without"""
    for rows in (100_000, 1_000_000):
        frame, figures = ledger(rows)[0], {}
        with server_on(STORES[0]) as server:
            client = server.client()
            for name, query in (("with", {}), ("without", {"entity": ""})):
                dataset, builds = client.upload(frame, **query), []
                for seed in range(3):
                    settle()
                    began = time.perf_counter()
                    session = client.start(dataset, seed=seed)
                    builds.append(time.perf_counter() - began)
                figures[f"build {name}, s"] = float(np.median(builds))
                truth = np.arange(frame.height) % 3 == 0
                times = review_times(client, session, truth, lambda done: done < 100)
                figures[f"label {name}, ms"] = float(np.median(times))
        yield {"rows": rows} | figures


def with_full_scan(ranking: Ranking) -> Ranking:
    [part] = ranking.parts
    rows = np.sort(part.index.rows)
    return replace(ranking, parts=[replace(part, index=Index(rows, rows[:0], rows[:0]))])


def cost_of_the_shortcut() -> Iterator[dict]:
    """discovery in 100 reviews of a million rows, with the search and with a full scan"""
    for hard, strategy in product((False, True), ("adaptive", "omd-clustering")):
        frame, truth = table(1_000_000)
        if hard:  # Few anomalies, and they are not the extremes.
            truth = ((frame["x0"] > 3) & (frame["x1"] < 0) & (frame["x2"] > 1)).to_numpy()
        typed, figures, agreement = table_of(frame), [], []
        for seed in range(3):
            ranking = Ranking.build(typed, ModelSettings.of(strategy=strategy, seed=seed))
            exact = with_full_scan(ranking)
            orders = [answer(Review(each), truth, 100) for each in (ranking, exact)]
            figures.append([discovery(truth[order], truth.sum()) for order in orders])
            review = Review(ranking)
            for row in orders[1]:
                agreement.append(review.top()[0][0] == row)
                review.label(row, "true_positive" if truth[row] else "false_positive")
        search, scan = np.mean(figures, axis=0).tolist()
        kind = "inside the cloud" if hard else "shifted"
        yield {
            "anomalies": kind,
            "strategy": strategy,
            "search": search,
            "full scan": scan,
            "same top row": float(np.mean(agreement)),
        }


def growth() -> Iterator[dict]:
    """the default strategy on Redis as the rows grow; seconds unless named, memory in MB"""
    for rows, shape in [
        *product((100_000, 1_000_000, 5_000_000), SHAPES[:1]),
        *product((100_000,), SHAPES[1:]),
    ]:
        with server_on(STORES[1], "--workers", 1) as server:
            yield {"rows": rows, "data": shape} | _life_of_a_table(server, *table(rows, shape))


def series_growth() -> Iterator[dict]:
    """a series' build and append as its readings and groups grow, per reading"""
    for rows, groups in [(10**5, 1), (10**6, 1), (10**5, 1_000), (10**6, 100), (10**6, 10_000)]:
        own = readings(days=rows // groups // 24 + 2, minutes=60)[: rows // groups + 1]
        hosts = pl.select(host=pl.format("host-{}", pl.int_range(groups)))
        noise = pl.Series(np.random.default_rng(0).normal(size=rows + groups))
        frame = own.join(hosts, how="cross").with_columns(load=pl.col("load") + noise)
        with server_on(STORES[0], "--workers", 1) as server:
            yield {"readings": rows, "groups": groups} | _cost_of_a_series(server, frame, rows)


def _cost_of_a_series(server: Server, frame: pl.DataFrame, rows: int) -> dict:
    client, builder = server.client(), max(server.members("oddsift_api worker"))
    client.start(readings())  # The first build also loads the compiled code.
    dataset, before, sessions = client.upload(frame[:rows]), forget_peak(builder), []
    build = seconds(lambda: sessions.append(client.start(dataset)))
    assert client.get(sessions[0])["detector"] == "time-series"
    client.top(sessions[0])
    return {
        "build, s": build,
        "microseconds a reading": 1e6 * build / rows,
        "bytes a reading": (peak_memory(builder) - before) / rows,
        "one more of each group, s": seconds(
            lambda: (client.append(sessions[0], frame[rows:]).expect(201), client.top(sessions[0]))
        ),
    }


def _life_of_a_table(server: Server, frame: object, truth: np.ndarray) -> dict:
    client, data = server.client(), frame.write_csv().encode()
    web, builder = max(server.members("web_server")), max(server.members("oddsift_api worker"))
    before, made = [forget_peak(each) for each in (web, builder)], {}
    figures = {"upload": seconds(lambda: made.update(dataset=client.upload(data)))}
    figures["upload MB"] = (peak_memory(web) - before[0]) / 1e6
    figures["build"] = seconds(lambda: made.update(session=client.start(made["dataset"])))
    figures["build MB"] = (peak_memory(builder) - before[1]) / 1e6
    session = made["session"]
    model_bytes = client.get("/metrics").decode().partition("\noddsift_model_bytes ")[2].split()[0]
    figures["model bytes a row"] = float(model_bytes) / len(truth)
    figures["cold first row"] = seconds(lambda: client.top(session))
    figures["label ms"] = float(
        np.median(review_times(client, session, truth, lambda done: done < 200))
    )
    labelled = iter(client.get(f"{session}/labels")["items"])
    undo = median_seconds(lambda: client.delete(f"{session}/labels/{next(labelled)['row_id']}"), 9)
    return figures | {
        "undo ms": 1000 * undo,
        "export": seconds(lambda: client.get(f"{session}/export")),
    }
