from collections.abc import Iterator
from types import FunctionType

import numba
import numpy as np
from joblib import Parallel, delayed

from benchmarks.support import median_seconds, table
from oddsift_core.numeric.parallel import CORES, side_by_side
from oddsift_core.ranking import Ranking
from oddsift_core.review import Review
from oddsift_core.strategies import scoring
from tests.support.tables import table_of


def own_against_standard() -> Iterator[dict]:
    """the two pieces of plumbing that are our own, against doing without them"""
    arrays = [np.random.default_rng(0).random(200_000)] * 20
    pool = Parallel(CORES, prefer="threads")
    yield _row(
        "20 sorts: side_by_side, or joblib's threads",
        median_seconds(lambda: list(side_by_side(np.sort, arrays)), 51),
        median_seconds(lambda: pool(map(delayed(np.sort), arrays)), 51),
    )

    review, ours = Review(Ranking.build(table_of(table(1_000_000)[0]))), scoring._scores
    names = ours.py_func.__globals__ | {"prefetch": numba.njit(lambda matrix, row, column: None)}
    plain = numba.njit(error_model="numpy")(FunctionType(ours.py_func.__code__, names))
    times = []
    for scoring._scores in (plain, ours):
        times.append(median_seconds(review.top, 201))
    yield _row("a search of 1,000,000 rows: with prefetch, or without", *times[::-1])


def _row(work: str, ours: float, other: float) -> dict:
    return {
        "work": work,
        "ours ms": 1000 * ours,
        "other ms": 1000 * other,
        "times faster": other / ours,
    }
