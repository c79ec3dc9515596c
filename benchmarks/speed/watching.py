import statistics
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from river import anomaly, preprocessing

from benchmarks.support import STORES, seconds, server_on, settle, table
from tests.support.programs import eventually
from tests.support.server import Server
from tests.support.tables import readings

_APPENDS, _ROWS = 20, 10_000
_ROWS_A_DAY = 1_440


def against_river() -> Iterator[dict]:
    """rows a second, appended 10,000 at a time until all are watched, against HalfSpaceTrees"""
    # The smaller table outgrows its model, and is rebuilt on the way. The larger is not.
    for fitted in (_ROWS, 25 * _ROWS):
        rows = fitted + _APPENDS * _ROWS
        series = readings(days=rows // _ROWS_A_DAY + 1, minutes=1)[:rows]
        for name, frame in (("20 columns", table(rows)[0]), ("a series", series)):
            peer = _river_rate(frame.select(pl.selectors.numeric())[: 2 * _ROWS])
            for store in STORES[:2]:
                with server_on(store) as server:
                    own = _watched_rate(server, frame, fitted)
                figures = {"oddsift": own, "River": peer, "ratio": own / peer}
                yield {"table": name, "fitted rows": fitted, "store": store} | figures


def _river_rate(frame: pl.DataFrame) -> float:
    scaled = preprocessing.MinMaxScaler()
    rows = [scaled.learn_one(row) or scaled.transform_one(row) for row in frame.to_dicts()]
    trees = anomaly.HalfSpaceTrees(seed=0)
    return len(rows) / seconds(lambda: [(trees.score_one(r), trees.learn_one(r)) for r in rows])


def _watched_rate(server: Server, frame: pl.DataFrame, fitted: int) -> float:
    client = server.client()
    later = [each.write_csv().encode() for each in frame[fitted:].iter_slices(_ROWS)]
    session = client.watch(frame[:fitted])
    settle()
    began = time.perf_counter()
    for file in later:
        client.append(session, file).expect(201)
    eventually(
        lambda: client.get(f"{session}/alerts", limit=1)["watched_rows"] == frame.height, 600
    )
    return _APPENDS * _ROWS / (time.perf_counter() - began)


def a_year() -> Iterator[dict]:
    """a year of one-minute readings, appended a day at a time with keep_rows of four weeks"""
    frame = readings(days=393, minutes=1)
    with server_on("embedded", "--workers", 1) as server:
        client, fitted = server.client(), 28 * _ROWS_A_DAY
        session = client.watch(frame[:fitted])
        dataset = f"/v1/datasets/{client.get(session)['dataset_id']}"
        client.call("PATCH", dataset, {"keep_rows": fitted}).expect(200)
        days = list(frame[fitted:].iter_slices(_ROWS_A_DAY))
        for quarter, own in enumerate(np.array_split(np.arange(len(days)), 4), 1):
            waits, reads, memory, stored = [], [], [], []
            for day in own.tolist():
                file = days[day].write_csv()
                waits.append(
                    seconds(lambda f=file: (client.append(session, f), client.alerts(session)))
                )
                reads.append(seconds(lambda: client.top(session)))
                memory.append(_memory(server))
                stored.append(
                    sum(f.stat().st_size for f in server.log.parent.glob("data/oddsift.db"))
                )
            yield {
                "quarter": quarter,
                "append until watched, ms": 1000 * statistics.median(waits),
                "slowest, ms": 1000 * max(waits),
                "next row, ms": 1000 * statistics.median(reads),
                "memory, MB": statistics.median(memory) / 1e6,
                "store, MB": statistics.median(stored) / 1e6,
            }


def _memory(server: Server) -> int:
    statuses = (Path(f"/proc/{member}/status").read_text() for member in server.members())
    return sum(1024 * int(each.partition("VmRSS:")[2].split()[0]) for each in statuses)
