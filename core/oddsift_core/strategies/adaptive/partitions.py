"""128 cheap random partitions, of several shapes and from coarse to fine."""

import math
from typing import Self

import numpy as np

from oddsift_core.jit import Floats, Indices, Matrix, Regions
from oddsift_core.regions.centres import Centres
from oddsift_core.regions.trees import Trees
from oddsift_core.storable import storable
from oddsift_core.strategies.adaptive.views import Seen

_CENTRES = (4, 128)
_MOST_COLUMNS = 48


@storable
class Partitions:
    extremes: Centres
    calm: Centres
    white: Centres
    shallow: Trees
    deep: Trees  # Last, so that `Signals` finds their regions at the end.

    @classmethod
    def fit(cls, seen: Seen, deep: Trees, oddness: Floats, rng: np.random.Generator) -> Self:
        """Reviews happen among odd rows, so one family puts its centres mostly there."""
        width, everywhere = seen.scaled.shape[1], np.zeros_like(oddness)
        return cls(
            extremes=_centres(
                seen.scaled, 24, (1, 2 * math.sqrt(width)), oddness.clip(max=2.5), rng
            ),
            calm=_centres(seen.calm, 20, (2, _MOST_COLUMNS), everywhere, rng),
            white=_centres(seen.white, 24, (2, _MOST_COLUMNS), everywhere, rng),
            shallow=Trees.grow(seen.calm, rng.integers(3, 9, 28).tolist(), rng),
            deep=deep,
        )

    @staticmethod
    def grow_deep(calm_evidence: Matrix, rng: np.random.Generator) -> Trees:
        return Trees.grow(calm_evidence, rng.integers(6, 13, 32).tolist(), rng)

    @property
    def sizes(self) -> Indices:
        families = (self.extremes, self.calm, self.white, self.shallow, self.deep)
        return np.concatenate([family.sizes for family in families])

    def assign(self, seen: Seen, deep_regions: Regions) -> Regions:
        return np.hstack(
            [
                self.extremes.assign(seen.scaled),
                self.calm.assign(seen.calm),
                self.white.assign(seen.white),
                self.shallow.assign(seen.calm),
                deep_regions,
            ]
        )


def _centres(
    points: Matrix,
    count: int,
    columns: tuple[float, float],
    log_odds: Floats,
    rng: np.random.Generator,
) -> Centres:
    """Centres are sampled rows: k-means costs more, and spends its centres on the bulk."""
    width, odds = points.shape[1], np.exp(log_odds.astype(np.float64))
    cumulative = np.cumsum(odds / odds.sum())
    partitions = []
    # Evenly spread sizes leave less to the seed than independent draws would.
    sizes = np.geomspace(*_CENTRES, count)
    widths = rng.permutation(np.geomspace(min(columns[0], width), min(columns[1], width), count))
    for size, used in zip(sizes, widths, strict=True):
        chosen = rng.choice(width, round(used), replace=False)
        rows = cumulative.searchsorted(rng.random(round(size))).clip(max=len(points) - 1)
        partitions.append((chosen, np.unique(points[rows][:, chosen], axis=0)))
    return Centres.of(partitions)
