"""Work on several cores. Threads suffice, since the kernels and polars release the GIL.

joblib's pool polls for results, which adds 10 ms to each call. An upload makes several.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from joblib import cpu_count

_In = TypeVar("_In")
_Out = TypeVar("_Out")

CHUNK_ROWS = 16_384
CORES: int = cpu_count()  # Unlike os.cpu_count, this respects a container's quota.


def side_by_side(work: Callable[[_In], _Out], items: Sequence[_In]) -> Iterator[_Out]:
    """Yield `work(item)` for each item, in order."""
    if len(items) <= 1:
        yield from map(work, items)
        return
    pool = ThreadPoolExecutor(CORES)
    try:
        yield from pool.map(work, items)
    finally:
        pool.shutdown(cancel_futures=True)


def chunks(rows: int, size: int = CHUNK_ROWS) -> list[slice]:
    return [slice(start, min(start + size, rows)) for start in range(0, rows, size)]
