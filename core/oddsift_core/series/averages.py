"""Averages around a reading, which show a mild change that lasts."""

import numpy as np

from oddsift_core.numeric.jit import Doubles, Indices
from oddsift_core.series.timeline import Timeline

_SPIKE = 5.0  # One reading adds no more than this to its neighbours' average.
_LOPSIDED = 3.0  # An average may be at most so many times that of its weaker side.


def averages(sigmas: Doubles, timeline: Timeline, window: int, gap: float) -> Doubles:
    """A change must show on both sides of a reading, so that its calm neighbours stay calm."""
    places, sums = np.arange(len(sigmas)), np.append(0, np.cumsum(sigmas.clip(-_SPIKE, _SPIKE)))
    first, stop = _reach(timeline, window // 2, gap)
    mean = (sums[stop] - sums[first]) / window
    before = (sums[places + 1] - sums[first]) / (places + 1 - first)
    after = (sums[stop] - sums[places]) / (stop - places)
    weaker = np.minimum(np.sign(mean) * before, np.sign(mean) * after)
    return np.asarray(np.sign(mean) * np.clip(_LOPSIDED * weaker, 0, np.abs(mean)))


def _reach(timeline: Timeline, half: int, gap: float) -> tuple[Indices, Indices]:
    """Return each reading's neighbours as a run, which stops at a new group or a longer gap."""
    places = np.arange(len(timeline.rows))
    breaks = (np.diff(timeline.groups) != 0) | (np.diff(timeline.seconds) > gap)
    edges = np.concatenate([[0], np.flatnonzero(breaks) + 1, [len(places)]])
    run = edges.searchsorted(places, "right")
    return np.maximum(places - half, edges[run - 1]), np.minimum(places + half + 1, edges[run])
