"""Probit regression by assumed-density filtering: a Gaussian belief, updated once per label.

The method is Opper's "A Bayesian Approach to On-line Learning" (1998), in the dual form of Csató
and Opper's "Sparse On-Line Gaussian Processes" (2002).

Regions overlap so much that their weights must be treated as correlated, but a covariance over
thousands of weights is too large to keep. It is enough to keep it in terms of the labelled rows.
So labels are taken in blocks: exact within a block, which then folds into one mean and one
variance per weight. That bounds the cost of a label, however many came before it.
"""

import math

import numpy as np

from oddsift_core.numeric.jit import Doubles, Floats, Indices, Int8s, Matrix, Regions, kernel
from oddsift_core.strategies.base import Weights

BLOCK = 128


def start(means: Floats, variances: Floats, partitions: int, dense: int) -> Weights:
    """A row is one region per partition, followed by `dense` numbers. So are the weights."""
    return {
        "means": means,
        "variances": variances,
        # Of the block's labelled rows:
        "regions": np.empty((0, partitions), np.uint8),  # (rows, partitions)
        "numbers": np.empty((0, dense), np.float32),  # (rows, dense)
        "duals": np.empty(0),  # (rows,) The mean's coefficient on each row.
        "precisions": np.empty(0),  # (rows,) The size of each rank-one update of the covariance,
        "directions": np.empty((0, 0), np.float32),  # (rows, rows) and its direction.
    }


def learn(
    belief: Weights,
    offsets: Indices,
    regions: Regions,
    numbers: Matrix,
    answers: Int8s,
) -> Weights:
    belief, done = dict(belief), 0
    while done < len(answers):
        if len(belief["duals"]) == BLOCK:
            belief |= _folded(belief, offsets)
        new = slice(done, done + BLOCK - len(belief["duals"]))
        belief["regions"] = np.concatenate([belief["regions"], regions[new]])
        belief["numbers"] = np.concatenate([belief["numbers"], numbers[new]])
        belief["duals"], belief["precisions"], belief["directions"] = _filter(
            belief["means"],
            belief["variances"],
            offsets,
            belief["regions"],
            belief["numbers"],
            belief["duals"],
            belief["precisions"],
            belief["directions"],
            answers[new],
        )
        done = new.stop
    return belief


def means(belief: Weights, offsets: Indices) -> Floats:
    shift = _weighted_sum(offsets, belief["regions"], belief["numbers"], belief["duals"])
    shift *= belief["variances"]
    return np.asarray(np.add(shift, belief["means"], out=shift))


def _folded(belief: Weights, offsets: Indices) -> Weights:
    regions, numbers, variances = belief["regions"], belief["numbers"], belief["variances"]
    gained = _weighted_sum(offsets, regions, numbers**2, belief["precisions"])
    narrowed = (variances / (1 + variances * gained)).astype(np.float32)
    return start(means(belief, offsets), narrowed, regions.shape[1], numbers.shape[1])


@kernel
def _weighted_sum(offsets: Indices, regions: Regions, numbers: Matrix, shares: Doubles) -> Floats:
    total = np.zeros(offsets[-1] + numbers.shape[1], np.float32)
    dense = total[offsets[-1] :]
    for row in range(len(shares)):
        share = np.float32(shares[row])
        for partition in range(regions.shape[1]):
            total[np.uint32(offsets[partition] + regions[row, partition])] += share
        for column in range(len(dense)):
            dense[column] += share * numbers[row, column]
    return total


@kernel
def _filter(
    means: Floats,
    variances: Floats,
    offsets: Indices,
    regions: Regions,
    numbers: Matrix,
    old_duals: Doubles,
    old_precisions: Doubles,
    old_directions: Matrix,
    answers: Int8s,
) -> tuple[Doubles, Doubles, Matrix]:
    """Take in the block's last rows, one per answer."""
    known, rows = len(old_duals), len(regions)
    duals, precisions = np.zeros(rows), np.zeros(rows)
    directions = np.zeros((rows, rows), np.float32)
    duals[:known], precisions[:known] = old_duals, old_precisions
    directions[:known, :known] = old_directions
    # With transposed copies, every inner loop vectorises without reordering a sum.
    by_partition, by_column = regions.T.copy(), numbers.T.copy()
    by_source = directions.T.copy()
    for row in range(known, rows):
        score, covariances = 0.0, np.zeros(row + 1, np.float32)  # Prior covariance with each row.
        for partition in range(len(by_partition)):
            region = regions[row, partition]
            score += means[offsets[partition] + region]
            variance = variances[offsets[partition] + region]
            for other in range(row + 1):
                covariances[other] += variance * np.float32(
                    by_partition[partition, other] == region
                )
        for column in range(len(by_column)):
            score += means[offsets[-1] + column] * numbers[row, column]
            variance = variances[offsets[-1] + column] * numbers[row, column]
            for other in range(row + 1):
                covariances[other] += variance * by_column[column, other]

        explained = np.zeros(row, np.float32)
        for source in range(row):
            score += duals[source] * covariances[source]
            for other in range(row):
                explained[other] += by_source[source, other] * covariances[source]
        direction, variance_of_score = directions[row], np.float64(covariances[row])
        for other in range(row):
            weight = np.float32(precisions[other] * explained[other])
            variance_of_score -= weight * explained[other]
            for source in range(other + 1):
                direction[source] -= weight * directions[other, source]
        direction[row] = 1
        by_source[:, row] = direction

        answer, spread = answers[row - known], math.sqrt(1 + max(variance_of_score, 0.0))
        margin = answer * score / spread
        if margin < -20:  # The normal tail underflows; this is its limit.
            mills_ratio = -margin - 1 / margin
        else:
            mills_ratio = (
                math.exp(-(margin**2) / 2) / math.sqrt(math.pi / 2) / math.erfc(-margin / 2**0.5)
            )
        precisions[row] = min(mills_ratio * (mills_ratio + margin), 1.0) / spread**2
        step = answer * mills_ratio / spread
        for source in range(row + 1):
            duals[source] += step * direction[source]
    return duals, precisions, directions
