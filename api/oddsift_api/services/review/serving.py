"""Offering rows to a reviewer."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from oddsift_api.services.review.episodes import episode_of
from oddsift_api.services.review.references import reference_for
from oddsift_api.services.sessions.live import LiveSession
from oddsift_core.numeric.jit import Indices
from oddsift_core.reports.explanation import explanations

MOST_LISTED_IDS = 100


def next_rows(live: LiveSession, limit: int, reviewer: str | None = None) -> dict[str, Any]:
    """Offer the best rows that no one else has claimed."""
    withheld = [claim.row for claim in live.claims() if claim.reviewer != reviewer]
    return queue_of(live, *best_rows(live, limit, withheld))


def best_rows(live: LiveSession, limit: int, withheld: Sequence[int]) -> tuple[str, list[int]]:
    """Return the queue's state and its first rows."""
    if (budget := live.info.budget) is not None:
        if (left := budget - live.review.ledger.reviews) <= 0:
            return "budget_spent", []
        limit = min(limit, left - len(withheld))
    top = live.review.top(limit, withheld=withheld) if limit > 0 else []
    return "open" if top else "all_claimed" if withheld else "exhausted", [row for row, _ in top]


def queue_of(live: LiveSession, state: str, rows: list[int]) -> dict[str, Any]:
    return {
        "state": state,
        "version": live.info.version,
        "items": _items(live, rows) if rows else [],
    }


def _items(live: LiveSession, rows: list[int]) -> list[dict[str, Any]]:
    ranking, frame, wanted = live.review.ranking, live.dataset.take(rows), np.array(rows, np.int32)
    values, features = frame.to_dicts(), ranking.model.feature_map.measure(frame)
    told = explanations(
        live.review,
        frame,
        values,
        features,
        ranking.encoded(wanted),
        ranking.novelty(wanted),
        wanted,
    )
    items, sizes = [], ranking.case_sizes(wanted)
    for number, (row, explanation) in enumerate(zip(rows, told, strict=True)):
        row_id = live.dataset.row_id(row, values[number])
        members = wanted[number : number + 1]
        if sizes[number] > 1:
            members = np.append(members, live.review.cases.others_covered_by(row))
        about_case = {
            "reference": reference_for(live.info.id, row),
            "row_count": len(members),
            "row_ids": [row_id],
            "shared_columns": [],
            "differing_columns": [],
            "episode": None,
        }
        if len(members) > 1:
            about_case |= _about_group(live, members)
        if ranking.model.feature_map.in_time:
            column = explanation["reasons"][0]["column"] if explanation["reasons"] else ""
            about_case["episode"] = episode_of(live, members, frame[number], column)
        items.append({"row_id": row_id, "values": values[number]} | explanation | about_case)
    return items


def _about_group(live: LiveSession, members: Indices) -> dict[str, Any]:
    """Only the listed rows are read. Beyond them, a column is shared if grouping requires it."""
    listed = members[:MOST_LISTED_IDS].tolist()
    distinct = live.dataset.take(listed).select(pl.all().n_unique()).row(0, named=True)
    required = live.review.ranking.model.grouping_columns
    return {
        "row_ids": live.dataset.row_ids(listed),
        "shared_columns": [
            name
            for name, count in distinct.items()
            if count == 1 and (len(listed) == len(members) or name in required)
        ],
        "differing_columns": [name for name, count in distinct.items() if count > 1],
    }
