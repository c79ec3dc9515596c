"""Random axis-aligned trees, kept as arrays. Each leaf is a region."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from oddsift_core.numeric.jit import Floats, Indices, Matrix, Regions, kernel, offsets_of
from oddsift_core.numeric.sampling import next_seed, sample_rows
from oddsift_core.storable import storable

SAMPLE_ROWS = 256  # Also the most leaves, so a leaf's number fits a byte.
_BLOCK = 64  # Rows descend together, so that the CPU overlaps their memory reads.


@storable
class Trees:
    """Nodes of all trees, end to end. A leaf is its own child, so a descent needs no test."""

    roots: Indices
    heights: Indices
    sizes: Indices  # Leaves per tree.
    columns: Indices
    thresholds: Floats
    children: Indices  # Left at 2 * node, right at 2 * node + 1.
    depths: Indices
    samples: Indices  # Sampled rows that reached each node.
    leaf_numbers: Indices  # Within its tree; meaningless for an inner node.
    leaves: Indices  # The node of each region, in order.

    @classmethod
    def grow(cls, features: Matrix, depths: Sequence[int | None], rng: np.random.Generator) -> Self:
        """Grow one isolation tree per depth limit; None grows until every row stands alone."""
        from sklearn.tree import ExtraTreeRegressor  # Web workers never fit.

        trees = []
        for depth in depths:
            sample = sample_rows(features, SAMPLE_ROWS, rng)
            tree = ExtraTreeRegressor(max_features=1, max_depth=depth, random_state=next_seed(rng))
            trees.append(tree.fit(sample, rng.random(len(sample))).tree_)
        return cls.from_sklearn(trees)

    @classmethod
    def from_sklearn(cls, trees: Sequence[Any]) -> Self:
        def joined(parts: Any) -> Indices:
            return np.concatenate(list(parts)).astype(np.int32)

        roots = offsets_of([tree.node_count for tree in trees])[:-1]
        is_leaf = joined(tree.children_left < 0 for tree in trees).astype(bool)
        children = joined(
            np.column_stack([tree.children_left, tree.children_right]) + root
            for tree, root in zip(trees, roots, strict=True)
        )
        leaves = np.flatnonzero(is_leaf).astype(np.int32)
        children[leaves] = leaves[:, None]
        exact = np.concatenate([tree.threshold for tree in trees])
        rounded = exact.astype(np.float32)
        return cls(
            roots=roots,
            heights=joined([tree.max_depth] for tree in trees),
            sizes=joined([tree.n_leaves] for tree in trees),
            columns=joined(tree.feature.clip(0) for tree in trees),
            # Rounding down keeps every float32 on the side that scikit-learn puts it.
            thresholds=np.where(rounded > exact, np.nextafter(rounded, -np.inf), rounded),
            children=children.ravel(),
            depths=joined(tree.compute_node_depths() - 1 for tree in trees),
            samples=joined(tree.n_node_samples for tree in trees),
            leaf_numbers=joined(np.cumsum(tree.children_left < 0) - 1 for tree in trees),
            leaves=leaves,
        )

    @cached_property
    def parents(self) -> Indices:
        """Each node's parent, which comes before it; -1 for a root."""
        parents = np.empty(len(self.depths), np.int32)
        inner = np.setdiff1d(np.arange(len(parents)), self.leaves)
        parents[self.children.reshape(-1, 2)[inner]] = inner[:, None]
        parents[self.roots] = -1
        return parents

    @cached_property
    def offsets(self) -> Indices:
        return offsets_of(self.sizes)

    def assign(self, features: Matrix) -> Regions:
        return _descend(
            features,
            self.roots,
            self.heights,
            self.columns,
            self.thresholds,
            self.children,
            self.leaf_numbers,
        )


@kernel
def _descend(
    features: Matrix,
    roots: Indices,
    heights: Indices,
    columns: Indices,
    thresholds: Floats,
    children: Indices,
    leaf_numbers: Indices,
) -> Regions:
    regions = np.empty((len(features), len(roots)), np.uint8)
    nodes = np.empty(_BLOCK, np.uint32)  # Unsigned indices skip numba's test for negative ones.
    for start in range(0, len(features), _BLOCK):
        block = features[start : start + _BLOCK]
        for tree in range(len(roots)):
            nodes[: len(block)] = roots[tree]
            for _ in range(heights[tree]):
                for row in range(len(block)):
                    node = nodes[row]
                    goes_right = block[row, np.uint32(columns[node])] > thresholds[node]
                    nodes[row] = children[np.uint32(2 * node + goes_right)]
            for row in range(len(block)):
                regions[start + row, tree] = leaf_numbers[nodes[row]]
    return regions
