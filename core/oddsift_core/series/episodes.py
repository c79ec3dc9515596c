"""One incident spans many readings. Finding those runs lets it be served once."""

import numpy as np

from oddsift_core.numeric.jit import Flags, Floats, Keys
from oddsift_core.series.timeline import Timeline

_SHOULDER = 0.7


def episodes(timeline: Timeline, oddness: Floats, lull: float, keys: Keys) -> tuple[Keys, Flags]:
    """Give each episode's rows the key of its first, and let only its oddest lead.

    An episode needs a reading whose oddness is over 1. It takes in the milder ones that lead up
    to it and away from it, and goes on through any calm shorter than `lull` seconds.
    """
    keys, may_lead = keys.copy(), np.ones(len(keys), bool)
    oddness = oddness[timeline.rows]
    is_raised = oddness > _SHOULDER
    runs = np.cumsum(np.append(True, (np.diff(timeline.groups) != 0) | np.diff(is_raised)))[
        : len(oddness)
    ]
    odd = np.flatnonzero(np.isin(runs, runs[oddness > 1]))
    if not len(odd):
        return keys, may_lead
    breaks = (np.diff(timeline.seconds[odd]) > lull) | (np.diff(timeline.groups[odd]) != 0)
    firsts, lasts = odd[np.append(True, breaks)], odd[np.append(breaks, True)]
    for first, last in zip(firsts, lasts, strict=True):
        rows = timeline.rows[first : last + 1]
        keys[rows], may_lead[rows] = keys[rows[0]], False
        may_lead[rows[oddness[first : last + 1].argmax()]] = True
    return keys, may_lead
