"""Offering rows to a reviewer."""

from typing import Any

from oddsift_api.services.live_session import LiveSession

MOST_LISTED_IDS = 100


def next_rows(live: LiveSession, limit: int) -> dict[str, Any]:
    counts, budget = live.review.ledger.counts, live.info.budget
    if budget is not None:
        limit = min(limit, budget - counts["true_positive"] - counts["false_positive"])
    top = live.review.top(limit) if limit > 0 else []
    state = "open" if top else "exhausted" if limit > 0 else "budget_spent"
    items = [_item(live, row, score) for row, score in top]
    return {"state": state, "version": live.info.version, "items": items}


def _item(live: LiveSession, row: int, score: float) -> dict[str, Any]:
    item = live.dataset.describe(row)
    members = live.review.ranking.members(row)
    listed = members[:MOST_LISTED_IDS].tolist()
    row_ids = live.dataset.row_ids(listed) if len(listed) > 1 else [item["row_id"]]
    return item | {"score": score, "row_count": len(members), "row_ids": row_ids}
