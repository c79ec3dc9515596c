"""Offering rows to a reviewer."""

from collections.abc import Sequence
from typing import Literal

import msgspec

from oddsift_api.services.review.items import Item, items_for
from oddsift_api.services.sessions.live import LiveSession

State = Literal["open", "exhausted", "budget_spent", "all_claimed"]


class Queue(msgspec.Struct, frozen=True):
    state: State
    version: int
    items: list[Item]


def next_rows(live: LiveSession, limit: int, reviewer: str | None = None) -> Queue:
    """Offer the best rows that no one else has claimed."""
    withheld = [claim.row for claim in live.claims() if claim.reviewer != reviewer]
    state, rows = best_rows(live, limit, withheld)
    return Queue(state, live.info.version, items_for(live, rows))


def best_rows(live: LiveSession, limit: int, withheld: Sequence[int]) -> tuple[State, list[int]]:
    """Return the queue's state and its first rows."""
    if (budget := live.info.budget) is not None:
        if (left := budget - live.review.ledger.reviews) <= 0:
            return "budget_spent", []
        limit = min(limit, left - len(withheld))
    top = live.review.top(limit, withheld=withheld) if limit > 0 else []
    return "open" if top else "all_claimed" if withheld else "exhausted", [row for row, _ in top]
