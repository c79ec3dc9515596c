"""The part of a table that a filter and the mutes leave to be served."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from oddsift_core.numeric.jit import Flags
from oddsift_core.ranking import Ranking


@dataclass(frozen=True)
class Scope:
    allowed: Flags  # Per row.
    leaders: Flags  # Per row: whether it leads a case that has an allowed row.
    ranking: Ranking  # Whose search sees only those, so a narrow scope is scanned in full.

    @classmethod
    def of(cls, ranking: Ranking, allowed: Flags) -> Self:
        leaders = np.zeros(len(ranking), bool)
        leaders[ranking.leaders_of(np.flatnonzero(allowed).astype(np.int32))] = True
        return cls(allowed, leaders, ranking.restricted_to(leaders))
