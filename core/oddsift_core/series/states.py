"""How far a series is from every state that it has been in before.

A state is the reading, its trailing means and its recent roughness. So a spike that comes every day
is no news, however high, and a mild change of level, spread or shape is.
"""

import numpy as np
from scipy.ndimage import maximum_filter1d

from oddsift_core.numeric.jit import Doubles, Floats, Indices, Matrix, kernel
from oddsift_core.series.past import REMEMBERED_READINGS

_MEANS = (4, 16, 64)
_ROUGHNESS = 16
_TOO_RECENT = 16  # These states share their readings with the present one.
_FAMILIAR = 0.4  # The search stops at a state as near as this, which keeps it quick.
_AFTERMATH = 65


def states(values: Doubles, starts: Indices) -> Doubles:
    """`values` are in order of group and time, and `starts` has each one's group's first place."""
    places = np.arange(len(values))
    steps = np.abs(values - values[np.maximum(places - 1, starts)])
    means = [_trailing_means(values, starts, length) for length in _MEANS]
    return np.column_stack([values, *means, _trailing_means(steps, starts, _ROUGHNESS)])


def newness(scaled: Doubles, starts: Indices, places: Indices) -> Floats:
    """Return 0 for a familiar state, and for all but these places."""
    states = np.ascontiguousarray(scaled.clip(-1e15, 1e15), np.float32)
    return _distances(states, starts, places, REMEMBERED_READINGS)


def with_run_up(places: Indices, count: int) -> Indices:
    """Add the places whose aftermath may reach these."""
    is_wanted = np.zeros(count, bool)
    is_wanted[places] = True
    return np.flatnonzero(maximum_filter1d(is_wanted, 2 * _AFTERMATH + 1)).astype(np.int32)


@kernel
def without_aftermath(newness: Floats, starts: Indices) -> Floats:
    """The trailing means carry an incident on after it has ended. So keep only each new high."""
    kept = newness.copy()
    for place in range(len(newness)):
        if newness[place] > 0:
            for earlier in range(max(starts[place], place - _AFTERMATH), place):
                if newness[earlier] >= newness[place]:
                    kept[place] = 0
                    break
    return kept


@kernel
def _trailing_means(values: Doubles, starts: Indices, length: int) -> Doubles:
    """Each is summed afresh, so that it is the same however the rows were split."""
    means = np.empty(len(values))
    for place in range(len(values)):
        means[place] = values[max(starts[place], place - length + 1) : place + 1].mean()
    return means


@kernel
def _distances(states: Matrix, starts: Indices, places: Indices, memory: int) -> Floats:
    distances = np.zeros(len(states), np.float32)
    for place in places:
        newest, least = place - _TOO_RECENT, np.inf
        for earlier in range(newest, max(starts[place], place - memory) - 1, -1):
            square = 0.0
            for part in range(states.shape[1]):
                square += (states[place, part] - states[earlier, part]) ** 2
            least = min(least, square)
            if least < _FAMILIAR**2:
                break
        if newest >= starts[place]:
            distances[place] = max(np.sqrt(least) - _FAMILIAR, 0)
    return distances
