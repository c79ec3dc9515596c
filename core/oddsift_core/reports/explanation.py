"""Everything that is said about a row besides its values."""

from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from oddsift_core.features.novelty import Novelty
from oddsift_core.numeric.jit import Doubles, Indices, Matrix, Regions, kernel
from oddsift_core.review import Review
from oddsift_core.review.labels import ANSWERS
from oddsift_core.strategies.scoring import Encoded

MOST_SIMILAR = 3
RECENT_LABELS = 200  # Searching only these keeps the cost of a request flat.
_LEAST_SIMILARITY = 0.1


def explanations(
    review: Review,
    frame: pl.DataFrame,
    values: list[dict[str, Any]],
    features: Matrix,
    encoded: Encoded,
    novelty: Novelty,
    rows: Indices | None = None,
) -> list[dict[str, Any]]:
    """Return each row's score with its parts, its reasons and its most similar labelled rows."""
    model = review.ranking.model
    reasons = model.reasoner.reasons(model.feature_map, frame, values, features)
    parts = score_parts(review, encoded, novelty)
    for own, urgency in zip(
        parts, [] if rows is None else review.urgency(rows).tolist(), strict=False
    ):
        own["score"] += urgency
        own["feedback"] += urgency
    return [
        {
            "score": parts[n].pop("score"),
            "score_parts": parts[n],
            "reasons": reasons[n],
            "similar": like,
        }
        for n, like in enumerate(_similar(review, encoded))
    ]


def score_parts(review: Review, encoded: Encoded, novelty: Novelty) -> list[dict[str, float]]:
    learned = review.scorer.scores(encoded)
    scores = review.lifted(learned, novelty)
    prior = review.ranking.model.first_scorer.scores(encoded)
    context = review.scorer.attraction_of(encoded)
    return [
        {
            "score": total,
            "prior": start,
            "feedback": now - start - near,
            "context": near,
            "novelty": total - now,
        }
        for total, now, start, near in zip(
            scores.tolist(), learned.tolist(), prior.tolist(), context.tolist(), strict=True
        )
    ]


def _similar(review: Review, encoded: Encoded) -> list[list[dict[str, Any]]]:
    """Similarity is the share of partitions in which two rows lie in the same region."""
    recent = islice(reversed(review.ledger.in_force.values()), RECENT_LABELS)
    events = [event for event in recent if event.label in ANSWERS]
    if not (events and encoded.regions.shape[1]):
        return [[] for _ in range(len(encoded))]
    theirs = review.ranking.regions(np.array([event.row for event in events], np.int32))
    found = []
    for own in encoded.regions:
        shares = _shared_regions(theirs, own[None])
        best = np.argsort(-shares, kind="stable")[:MOST_SIMILAR].tolist()
        found.append(
            [
                {
                    "row_id": events[n].row_id,
                    "label": events[n].label,
                    "similarity": round(float(shares[n]), 3),
                }
                for n in best
                if shares[n] >= _LEAST_SIMILARITY
            ]
        )
    return found


@kernel
def _shared_regions(theirs: Regions, own: Regions) -> Doubles:
    shares = np.empty(len(theirs))
    for row in range(len(theirs)):
        same = np.int32(0)
        for partition in range(own.shape[1]):
            same = np.int32(same + (theirs[row, partition] == own[0, partition]))
        shares[row] = same / own.shape[1]
    return shares
