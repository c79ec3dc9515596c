"""A hash per row that is the same in every release, which polars' own is not."""

import numpy as np
import polars as pl

from oddsift_core.jit import Keys, kernel


def fingerprints(frame: pl.DataFrame) -> Keys:
    keys = np.zeros(frame.height, np.uint64)
    for column in frame:
        keys = mix(keys, (column.to_numpy() + 0.0).view(np.uint64))  # Adding 0 unifies -0 and 0.
    return keys


@kernel
def mix(keys: Keys, words: Keys) -> Keys:
    """Stir one more word into each key, with the SplitMix64 finaliser."""
    mixed = np.empty_like(keys)
    for row in range(len(keys)):
        key = (keys[row] ^ words[row]) + np.uint64(0x9E3779B97F4A7C15)
        key = (key ^ (key >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        key = (key ^ (key >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        mixed[row] = key ^ (key >> np.uint64(31))
    return mixed
