"""Running figures within groups of rows, in one pass each."""

import numpy as np

from oddsift_core.numeric.jit import Doubles, Indices, Keys, kernel


@kernel
def numbered_groups(keys: Keys) -> Indices:
    """Give each row the position of the first with its key. The keys must be well mixed."""
    mask = np.uint64(2 ** int(np.log2(len(keys) + 1) + 2) - 1)
    slots, groups = np.full(np.int64(mask) + 1, -1, np.int32), np.empty(len(keys), np.int32)
    for row in range(len(keys)):
        slot = keys[row] & mask
        while slots[slot] >= 0 and keys[slots[slot]] != keys[row]:
            slot = (slot + np.uint64(1)) & mask
        if slots[slot] < 0:
            slots[slot] = row
        groups[row] = slots[slot]
    return groups


@kernel
def running_sums(groups: Indices, values: Doubles, order: Indices) -> Doubles:
    """Sum each row's value with those of its group that come before it in this order."""
    totals, sums = np.zeros(len(groups)), np.empty(len(groups))
    for row in order:
        totals[groups[row]] += values[row]
        sums[row] = totals[groups[row]]
    return sums


@kernel
def greatest_before(groups: Indices, values: Doubles, order: Indices) -> Doubles:
    """Return the greatest value of each row's group before it in this order, or -inf."""
    so_far, greatest = np.full(len(groups), -np.inf), np.empty(len(groups))
    for row in order:
        greatest[row] = so_far[groups[row]]
        if values[row] > so_far[groups[row]]:
            so_far[groups[row]] = values[row]
    return greatest


def group_means(groups: Indices, values: Doubles, count: int) -> Doubles:
    """A group without values has 0."""
    sizes = np.bincount(groups, None, count).clip(1)
    return np.asarray(np.bincount(groups, values, count) / sizes)
