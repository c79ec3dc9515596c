"""Reserving rows, so that two reviewers never look at the same one."""

from datetime import timedelta
from typing import Any

from oddsift_api.errors import ConflictError, NotFoundError
from oddsift_api.services.idempotency import is_repeat, keys_for
from oddsift_api.services.live_session import LiveSessions
from oddsift_api.services.records import Claim, now
from oddsift_api.services.serving import best_rows, queue_of
from oddsift_api.store.collection import attempts

MOST_CLAIMS = 2_000  # They travel with every label, so they must stay small.


class Claims:
    def __init__(self, live: LiveSessions) -> None:
        self._live = live

    def claim(
        self,
        session_id: str,
        reviewer: str,
        limit: int,
        ttl_seconds: float,
        request_key: str | None,
    ) -> dict[str, Any]:
        keys = keys_for(request_key, reviewer, limit, ttl_seconds)
        for _ in attempts():
            with self._live.open(session_id) as live:
                held = live.claims()
                if is_repeat(keys, {key for claim in held for key in claim.request_keys}):
                    mine = [claim for claim in held if claim.request_keys == keys]
                    state, top = "open", [claim.row for claim in mine]
                else:
                    if len(held) + limit > MOST_CLAIMS:
                        raise ConflictError(
                            f"A session holds at most {MOST_CLAIMS} claims, and has {len(held)}. "
                            "Label or release some first."
                        )
                    state, top = best_rows(live, limit, [claim.row for claim in held])
                    until = now() + timedelta(seconds=ttl_seconds)
                    mine = [
                        Claim(row=row, reviewer=reviewer, expires_at=until, request_keys=keys)
                        for row in top
                    ]
                    held += mine
                if not mine or live.commit(claims=held):
                    queue = queue_of(live, state, top)
                    break
        return queue | {"expires_at": mine[0].expires_at if mine else None}

    def release(self, session_id: str, row_id: str, reviewer: str | None) -> None:
        for _ in attempts():
            with self._live.open(session_id) as live:
                leader_of = live.review.ranking.leader_of
                leader, held = leader_of(live.dataset.row_at(row_id)), live.claims()
                claim = next((each for each in held if leader_of(each.row) == leader), None)
                if claim is None:
                    raise NotFoundError(f"Row {row_id!r} is not claimed.")
                if reviewer not in (None, claim.reviewer):
                    raise ConflictError(f"Row {row_id!r} is now claimed by {claim.reviewer!r}.")
                if live.commit(claims=[each for each in held if each != claim]):
                    return

    def held(self, session_id: str, reviewer: str | None) -> list[dict[str, Any]]:
        with self._live.open(session_id) as live:
            claims = [claim for claim in live.claims() if reviewer in (None, claim.reviewer)]
            row_ids = live.dataset.row_ids([claim.row for claim in claims])
        return [
            {"row_id": row_id, "reviewer": claim.reviewer, "expires_at": claim.expires_at}
            for claim, row_id in zip(claims, row_ids, strict=True)
        ]
