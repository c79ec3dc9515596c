"""How far a series is from every state that it has been in before.

A state is the reading, its trailing means and its recent roughness. So a spike that comes every day
is no news, however high, and a mild change of level, spread or shape is.
"""

from typing import Self

import numpy as np
from scipy.ndimage import maximum_filter1d

from oddsift_core.numeric.groups import group_means
from oddsift_core.numeric.jit import Doubles, Flags, Floats, Indices, Matrix, kernel
from oddsift_core.series.absence import last_before
from oddsift_core.series.averages import trailing_means
from oddsift_core.series.past import REMEMBERED_READINGS
from oddsift_core.series.readings import Ordered
from oddsift_core.series.signal import Judged
from oddsift_core.storable import storable

_MEANS = (4, 16, 64, 256)
STATE_READINGS = max(_MEANS)
_ROUGHNESS = 16
_PARTS = len(_MEANS) + 2
_COMPARED_AT_ONCE = 256
_TOO_RECENT = 64  # These states share most of their readings with the present one.
_FAMILIAR = 0.4  # The search stops at a state as near as this, which keeps it quick.
_NEW_HIGH_AMONG = 32  # Readings.
_ECHOES_FOR = STATE_READINGS + _TOO_RECENT
_SPIKE, _GROSS, _SHIFT = 3.5, 8.0, 2.5  # In sigmas.
_ECHO = 1.7
_LEAST_PART_SPREAD = 0.25  # In sigmas. A long mean of mere noise wanders by less.


@storable
class States:
    spreads: Doubles  # Shape (groups, parts of a state).

    @classmethod
    def fit(cls, values: Doubles, rows: Ordered) -> Self:
        groups, count = rows.groups, rows.pace.group_count
        spreads = []
        for part in _states(values, rows.starts).T:
            centred = part - group_means(groups, part, count)[groups]
            spreads.append(np.sqrt(group_means(groups, centred**2, count)))
        return cls(np.column_stack(spreads).clip(_LEAST_PART_SPREAD))

    def newness(self, values: Doubles, judged: Judged, rows: Ordered) -> Doubles:
        """Return the distance to the nearest earlier state, for the wanted places."""
        scaled = _states(values, rows.starts) / self.spreads[rows.groups]
        states = np.ascontiguousarray(scaled.T.clip(-1e15, 1e15), np.float32)
        is_wanted = np.zeros(len(rows), bool)
        is_wanted[rows.wanted] = True
        with_run_up = np.flatnonzero(maximum_filter1d(is_wanted, 2 * _NEW_HIGH_AMONG + 1))
        places = with_run_up.astype(np.int32)
        recent = int(np.clip(rows.pace.length // 20, 4, _TOO_RECENT))
        distances = _distances(states, rows.starts, places, recent, REMEMBERED_READINGS)
        # At first everything is new.
        trust = ((rows.ages - recent) / np.clip(0.15 * rows.pace.length, 30, 600)).clip(0, 1)
        fresh = _new_highs(distances * trust, np.abs(judged.misses), rows.starts, _NEW_HIGH_AMONG)
        return fresh * ~_is_aftermath(judged, rows)


def _is_aftermath(judged: Judged, rows: Ordered) -> Flags:
    """The trailing means carry an upheaval on, so the calm readings after one all look new."""
    sizes, lasting = np.abs(judged.misses), trailing_means(judged.misses, rows.starts, _ROUGHNESS)
    is_upheaval = (sizes > _GROSS) | (np.maximum(np.abs(lasting), np.abs(judged.jumps)) > _SHIFT)
    last = last_before(is_upheaval, rows.starts)
    is_recent = is_upheaval[last] & (np.arange(len(rows)) - last <= _ECHOES_FOR)
    return np.asarray(is_recent & (sizes < _SPIKE))


def _states(values: Doubles, starts: Indices) -> Doubles:
    steps = np.abs(values - values[np.maximum(np.arange(len(values)) - 1, starts)])
    means = [trailing_means(values, starts, length) for length in _MEANS]
    return np.column_stack([values, *means, trailing_means(steps, starts, _ROUGHNESS)])


@kernel
def _new_highs(newness: Doubles, sizes: Doubles, starts: Indices, reach: int) -> Doubles:
    """Keep only each new high, and not one that merely echoes a spike."""
    kept = newness.copy()
    for place in range(len(newness)):
        if newness[place] > 0:
            for earlier in range(place - 1, max(starts[place], place - reach) - 1, -1):
                is_spike = sizes[earlier] > max(_SPIKE, _ECHO * sizes[place])
                if newness[earlier] * (_ECHO if is_spike else 1) >= newness[place]:
                    kept[place] = 0
                    break
    return kept


@kernel
def _distances(
    states: Matrix, starts: Indices, places: Indices, recent: int, memory: int
) -> Floats:
    """`states` has shape (parts, readings), so that the innermost loops are vectorised."""
    distances = np.zeros(states.shape[1], np.float32)
    for place in places:
        first, stop, least = max(starts[place], place - memory), place - recent + 1, np.inf
        while stop > first and least >= _FAMILIAR**2:
            start = max(first, stop - _COMPARED_AT_ONCE)
            # Only a minimum of integers is vectorised, and a square's bits keep its order.
            bits = np.float32(least).view(np.int32)
            for earlier in range(np.uint64(start), np.uint64(stop)):
                square = np.float32(0)
                for part in range(_PARTS):
                    gap = states[part, np.uint64(place)] - states[part, earlier]
                    square += gap * gap
                bits = min(bits, np.float32(square).view(np.int32))
            least, stop = float(np.int32(bits).view(np.float32)), start
        if place - recent >= starts[place]:
            distances[place] = max(np.sqrt(least) - _FAMILIAR, 0)
    return distances
