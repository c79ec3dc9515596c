"""Offering rows to a reviewer."""

from collections.abc import Sequence
from typing import Literal

import msgspec

from oddsift_api.services.review.items import Item, items_for
from oddsift_api.services.sessions.live import LiveSession
from oddsift_core.tables.where import Where

State = Literal["open", "exhausted", "budget_spent", "all_claimed"]


class Queue(msgspec.Struct, frozen=True):
    state: State
    version: int
    items: list[Item]


def next_rows(
    live: LiveSession, limit: int, reviewer: str | None = None, where: Where = ()
) -> Queue:
    """Offer the best rows that no one else has claimed."""
    state, rows = best_rows(live, limit, live.withheld(reviewer), where)
    return Queue(state, live.info.version, items_for(live, rows))


def best_rows(
    live: LiveSession, limit: int, withheld: Sequence[int], where: Where
) -> tuple[State, list[int]]:
    """Return the queue's state and its first rows."""
    scope = live.scope(where)
    if (budget := live.info.budget) is not None:
        if (left := budget - live.review.ledger.reviews) <= 0:
            return "budget_spent", []
        limit = min(
            limit,
            left
            - len({claim.row for claim in live.claims() if not claim.offer}.intersection(withheld)),
        )
    if rows := live.review.next_rows(limit, withheld=withheld, scope=scope).tolist():
        return "open", rows
    is_any_held = any(scope.allowed[row] for row in withheld) if scope else bool(withheld)
    return "all_claimed" if is_any_held else "exhausted", []
