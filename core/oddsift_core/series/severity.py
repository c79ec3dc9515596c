"""Whether readings show something that those judged before them did not.

Severities have shape (readings, columns), and are signed. They are 0 where a column is not odd,
1 where only a run of its readings is, and otherwise its distance in multiples of the alarm level.
"""

import numpy as np

from oddsift_core.numeric.jit import Flags, Matrix

CLEARLY_WORSE = 1.5  # Times the severity.
_CLEARLY_LONGER = 20  # Times the odd readings.


def worse_than(judged: Matrix, severities: Matrix) -> Flags:
    """Mark the readings that are clearly worse in some column, or odd in a new column or way."""
    highest, lowest = judged.max(axis=0, initial=0), judged.min(axis=0, initial=0)
    is_worse = (severities > CLEARLY_WORSE * highest) | (severities < CLEARLY_WORSE * lowest)
    return np.asarray(is_worse.any(axis=1))


def outlasts(judged: Matrix, severities: Matrix) -> bool:
    """What was dismissed as a blip is no blip once it goes on and on."""
    return bool(severities.any(axis=1).sum() >= _CLEARLY_LONGER * judged.any(axis=1).sum())
