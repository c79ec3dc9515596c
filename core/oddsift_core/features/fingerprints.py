"""A hash per row that is the same in every release, which polars' own is not."""

from collections.abc import Sequence
from hashlib import blake2b

import numpy as np
import polars as pl

from oddsift_core.jit import Doubles, Keys, kernel
from oddsift_core.tables import Table


def count_duplicates(table: Table) -> int:
    """Count the rows whose features repeat an earlier row's."""
    if not (names := table.layout.names("feature", "group")):
        return table.frame.height - 1
    columns = pl.DataFrame([table.frame[name] for name in names])
    return table.frame.height - columns.hash_rows().n_unique()


def fingerprints(columns: Sequence[pl.Series]) -> Keys:
    keys = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        keys = mix(keys, _words(column))
    return keys


def _words(column: pl.Series) -> Keys:
    if column.dtype != pl.String:
        # Adding 0 makes -0 into 0, and an integer equals the same number read later as a float.
        numbers: Doubles = column.cast(pl.Float64).fill_null(np.inf).to_numpy() + 0.0
        return numbers.view(np.uint64)
    texts = column.unique().drop_nulls()
    words = [int.from_bytes(blake2b(text.encode(), digest_size=8).digest()) for text in texts]
    hashes = pl.Series(words, dtype=pl.UInt64)
    return column.replace_strict(texts, hashes, default=0, return_dtype=pl.UInt64).to_numpy()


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
