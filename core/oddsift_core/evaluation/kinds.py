"""A simulated review of a table with several kinds of anomaly, using look-alikes."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from oddsift_core.errors import InvalidInputError
from oddsift_core.model.settings import ModelSettings
from oddsift_core.ranking import Ranking
from oddsift_core.review import Review
from oddsift_core.review.labels import means_normal
from oddsift_core.review.lookalikes import offer_for
from oddsift_core.review.verdicts import Verdict
from oddsift_core.tables import Table

NORMAL = -1


@dataclass(frozen=True)
class KindsRun:
    kinds: NDArray[np.int64]  # Per row: a number for its kind of anomaly, or NORMAL.
    shown: list[int]  # A row per decision. Accepting an offer shows its row again.
    in_bulk: list[int]

    @property
    def variety(self) -> float:
        """The area under the curve of kinds shown, over that for a new kind each time."""
        shown = self.kinds[self.shown]
        firsts = np.unique(shown, return_index=True)[1]
        found = (len(shown) - firsts[shown[firsts] != NORMAL]).sum()
        total = len(np.unique(self.kinds[self.kinds != NORMAL]))
        return float(found / np.minimum(np.arange(1, len(shown) + 1), total).sum())

    @property
    def coverage(self) -> float:
        """The share of all anomalies that end up confirmed."""
        confirmed = self.kinds[list({*self.shown, *self.in_bulk})]
        return float((confirmed != NORMAL).sum() / (self.kinds != NORMAL).sum())


def kind_figures(runs: list[KindsRun]) -> dict[str, float | None]:
    """Precision is pooled over the runs, and is None if nothing was confirmed in bulk."""
    is_right = np.concatenate([run.kinds[run.in_bulk] != NORMAL for run in runs])
    return {
        "variety": float(np.mean([run.variety for run in runs])),
        "coverage": float(np.mean([run.coverage for run in runs])),
        "bulk_precision": float(is_right.mean()) if len(is_right) else None,
    }


def kinds_in(column: pl.Series, is_anomaly: NDArray[np.bool_] | None = None) -> NDArray[np.int64]:
    """Number the kinds. By default, a row is normal if its cell is empty or says so."""
    if is_anomaly is None:
        normal = list(filter(means_normal, column.drop_nulls().unique()))
        is_anomaly = ~column.is_in(normal).fill_null(True).to_numpy()
        if is_anomaly.all() or not is_anomaly.any():
            raise InvalidInputError(
                f"Column {column.name!r} must name each anomaly's kind, and be empty or say normal "
                "in the other rows. Or name a column that tells them apart with --truth."
            )
    numbers = column.fill_null("").rank("dense").to_numpy().astype(np.int64)
    return np.where(is_anomaly, numbers, NORMAL)


def simulate_kinds(
    table: Table, kinds: NDArray[np.int64], settings: ModelSettings, budget: int
) -> KindsRun:
    return answer_kinds(Review(Ranking.build(table, settings), order="varied"), kinds, budget)


def answer_kinds(review: Review, kinds: NDArray[np.int64], budget: int) -> KindsRun:
    """After each hit, do its checks and accept its offer. Each of those is one decision too."""
    run = KindsRun(kinds, [], [])

    def judge(row: int) -> bool:
        run.shown.append(row)
        review.label(row, bool(kinds[row] != NORMAL))
        return bool(kinds[row] != NORMAL)

    while len(run.shown) < budget and (top := review.next_rows().tolist()):
        is_hit = judge(top[0])
        while is_hit and len(run.shown) < budget:
            offer = offer_for(review, top[0])
            if offer.checks:
                judge(offer.checks[0])
                continue
            if len(offer.rows):
                verdict = Verdict(row_id="", label="true_positive", source="lookalike", like=top[0])
                review.decide([verdict] * len(offer.rows), offer.rows)
                run.shown.append(top[0])
                run.in_bulk.extend(r for e in review.ledger.decisions[-1].events for r in e.rows)
            break
    return run
