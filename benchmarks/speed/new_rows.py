from collections.abc import Iterator

import polars as pl

from benchmarks.support import STORES, median_seconds, server_on, settle, table
from tests.support.client import Client


def with_ids(frame: pl.DataFrame, first: int) -> pl.DataFrame:
    return frame.with_columns(id=pl.format("r{}", pl.int_range(first, first + frame.height)))


def append_and_score() -> Iterator[dict]:
    """appending 1,000 rows with ids and getting the next row, and scoring rows; milliseconds"""
    for store in STORES[:2]:
        for rows in (10_000, 1_000_000):
            with server_on(store) as server:
                yield {"store": store, "rows": rows} | _measure(server.client(), rows)


def _measure(client: Client, rows: int) -> dict:
    dataset, new = client.upload(with_ids(table(rows)[0], 0)), table(1000, seed=1)[0]
    session = client.start(dataset)
    client.review(session, 20, lambda row_id: row_id.endswith("1"))
    files = iter([with_ids(new, rows + 1000 * n).write_csv().encode() for n in range(9)])
    one, many = {"rows": new[0].to_dicts()}, {"rows": new.to_dicts()}
    settle()

    def append() -> None:
        client.post(f"/v1/datasets/{dataset['id']}/rows", next(files)).expect(201)
        client.top(session)

    ready = median_seconds(lambda: client.get("/readyz"), 500)
    score = median_seconds(lambda: client.post(f"{session}/score", one).expect(200), 500)
    return {
        "append and next": 1000 * median_seconds(append, 9),
        "score one": 1000 * score,
        "/readyz": 1000 * ready,
        "score one / readyz": score / ready,
        "score 1,000": 1000 * median_seconds(lambda: client.post(f"{session}/score", many), 3),
    }
