"""The cases around one row, and how closely a graph of their nearest neighbours ties each to it.

Closeness is personalised PageRank, as in local graph clustering (Andersen, Chung and Lang, 2006).
It follows a cluster of any shape and stops at a gap, where plain likeness does neither.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from oddsift_core.numeric.jit import Doubles, Indices
from oddsift_core.ranking import Ranking
from oddsift_core.ranking.search import best_first
from oddsift_core.regions.likeness import likeness

MOST_CASES = 20_000
_NODES = 700
_TABLE_SHARE = 0.035
_NEIGHBOURS = 10
_ONE_WAY_WEIGHT = 0.1  # An ordinary row may be an outlier's neighbour, but seldom the reverse.
_DAMPING = 0.97
_STEPS = 50
_SMOOTHING_STEPS = 3
_CLEAR_GAP = 2.0  # In closeness.


@dataclass(frozen=True)
class Neighbourhood:
    leaders: Indices  # The row's own first, and then the most alike.
    closeness: Doubles  # Per leader: a logarithm, 0 for the nearest few.
    nodes: Indices  # The positions in `leaders` that the graph holds.
    homes: Indices  # Per leader, its most alike node.
    walk: sparse.csr_array  # Shape (nodes, nodes). One step of a random walk.

    @classmethod
    def around(cls, ranking: Ranking, row: int) -> Self:
        leaders = _most_alike(ranking, row)
        regions = ranking.regions(leaders)
        # In a large table the graph holds the nearest, and ever fewer of those further out.
        nodes = np.arange(min(len(leaders), _NODES), dtype=np.int32)
        if len(leaders) > _NODES:
            spread = np.geomspace(_NODES // 3, len(leaders) - 1, _NODES - _NODES // 3)
            nodes = np.union1d(nodes[: _NODES // 3], spread.astype(np.int32))
        homes = np.concatenate(
            [
                likeness(regions[start : start + 1024], regions[nodes]).argmax(axis=1)
                for start in range(0, len(leaders), 1024)
            ]
        ).astype(np.int32)
        homes[nodes] = np.arange(len(nodes))
        walk = _random_walk(likeness(regions[nodes], regions[nodes]))
        return cls(leaders, _closeness(walk, homes[:1])[homes], nodes, homes, walk)

    def closeness_to(self, positions: Indices) -> Doubles:
        """The same as `closeness`, but to any of these leaders."""
        return _closeness(self.walk, self.homes[positions])[self.homes]

    def before_a_gap(self, least_closeness: float) -> int:
        """Count the leaders in the row's cluster if a clear gap ends it, or else return 0."""
        falling, places = np.sort(self.closeness)[::-1], np.arange(len(self.closeness))
        a_little_further = (places + 1 + places // 20).clip(max=len(places) - 1)
        drops = (falling - falling[a_little_further]) * (falling > least_closeness)
        return int(drops.argmax()) + 1 if drops.max() > _CLEAR_GAP else 0

    def smoothed(self, values: Doubles) -> Doubles:
        """Give each leader the mean of these values over its surroundings."""
        values = values[self.nodes]
        for _ in range(_SMOOTHING_STEPS):
            values = self.walk @ values
        return values[self.homes]


def _closeness(walk: sparse.csr_array, sources: Indices) -> Doubles:
    visits = np.zeros(walk.shape[0])
    for _ in range(_STEPS):
        visits = _DAMPING * (walk @ visits)
        visits[sources] += 1
    nearest = np.sort(visits)[-min(5 + len(sources), len(visits))].clip(1e-9)
    return np.asarray(np.log(visits / nearest + 1e-9).clip(max=0))


def _most_alike(ranking: Ranking, row: int) -> Indices:
    own = np.array([row], np.int32)
    regions, leaders = ranking.regions(own), ranking.leaders
    shares = np.concatenate([likeness(regions, part.encoded.regions)[0] for part in ranking.parts])
    shares[ranking.leaders_of(own)] = 2
    count = int(np.clip(_TABLE_SHARE * len(leaders), _NODES, MOST_CASES))
    return best_first(leaders, shares[leaders].astype(np.float64), count)[0]


def _random_walk(shares: np.ndarray) -> sparse.csr_array:
    count, neighbours = len(shares), min(_NEIGHBOURS, len(shares) - 1)
    np.fill_diagonal(shares, -1)
    nearest = np.argsort(-shares, axis=1, kind="stable")[:, :neighbours].ravel()
    links = sparse.csr_array(
        (np.ones(len(nearest)), nearest, np.arange(count + 1) * neighbours), shape=(count, count)
    )
    weights = links.multiply(links.T) + _ONE_WAY_WEIGHT * (links + links.T)
    return sparse.csr_array(sparse.diags_array(1 / weights.sum(axis=1).clip(1e-9)) @ weights)
