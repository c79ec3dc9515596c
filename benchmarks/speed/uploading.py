import gzip
import io
from collections.abc import Iterator

import polars as pl

from benchmarks.support import (
    STORES,
    forget_peak,
    median_seconds,
    peak_memory,
    seconds,
    server_on,
    settle,
    table,
)
from tests.support.tables import table_of


def saved(frame: pl.DataFrame, writer: str, **options: object) -> bytes:
    getattr(frame, f"write_{writer}")(file := io.BytesIO(), **options)
    return file.getvalue()


def formats() -> Iterator[dict]:
    """a million rows of 20 numbers (xlsx: 100,000), against polars.read_csv on the CSV"""
    frame, _ = table(1_000_000)
    csv = saved(frame, "csv")
    files = {
        "csv": csv,
        "csv, integers": saved(frame.select((pl.all() * 1e4).cast(int)), "csv"),
        "csv, 1,5;2,5": saved(frame, "csv", separator=";", decimal_comma=True),
        "csv.gz": gzip.compress(csv, 1),
        "parquet": saved(frame, "parquet"),
        "json lines": saved(frame, "ndjson"),
        "json": saved(frame, "json"),
        "xlsx": saved(frame[:100_000], "excel"),
    }
    plain = median_seconds(lambda: pl.read_csv(csv), 5)
    for name, data in files.items():
        typing = median_seconds(lambda: table_of(data), 3 if name == "csv" else 1)  # noqa: B023
        for store in STORES if name == "csv" else STORES[1:2]:
            with server_on(store, "--workers", 1) as server:
                web, client = max(server.members("web_server")), server.client()
                settle()
                before = forget_peak(web)
                uploads = [seconds(lambda: client.upload(data))]  # noqa: B023
                memory = peak_memory(web) - before
                for _ in range(2 * (name == "csv")):
                    settle()
                    uploads.append(seconds(lambda: client.upload(data)))  # noqa: B023
            upload = sorted(uploads)[len(uploads) // 2]
            yield {
                "format": name,
                "store": store,
                "MB": len(data) / 1e6,
                "upload seconds": upload,
                "read and typed": typing / plain,
                "whole upload": upload / plain,
                "memory / file": memory / len(data),
            }
