"""Claims: rows reserved for one reviewer."""

from typing import Any

import marshmallow as ma
from marshmallow import fields, validate

from oddsift_api.http.blueprint import Blueprint, caller, request_key, services
from oddsift_api.http.fields import MOST_ITEMS, Number, PageQuery, about, integer, page_of, text
from oddsift_api.routes.labels import ReviewerQuery
from oddsift_api.routes.queue import Queue
from oddsift_api.routes.where import WhereQuery, conditions
from oddsift_api.services.pages import paged
from oddsift_core.errors import InvalidInputError
from oddsift_core.tables.where import Where

blueprint = Blueprint("claims", __name__, url_prefix="/v1/sessions", description=__doc__)


def seconds_to_hold(default: float) -> Number:
    within = validate.Range(0.001, 90 * 86_400)
    return Number(load_default=default, validate=within, metadata=about("For how long."))


def claimant(reviewer: str | None) -> str:
    if not (reviewer := reviewer or caller()):
        raise InvalidInputError("reviewer: Missing. Say who claims the rows.")
    return reviewer


class NewClaim(ma.Schema):
    reviewer = text(200, "The API key's name by default.", "day-shift")
    limit = integer(1, MOST_ITEMS, "How many more rows to reserve.", load_default=1)
    ttl_seconds = seconds_to_hold(900)
    where = conditions("Only rows that meet all of these.", least=0)


class Claimed(Queue):
    expires_at = fields.DateTime(required=True, allow_none=True)


class Claim(ma.Schema):
    row_id = fields.String(required=True, metadata=about(example="17"))
    reviewer = fields.String(required=True)
    expires_at = fields.DateTime(required=True)
    is_offer = fields.Boolean(required=True, metadata=about("It holds an offer's other rows too."))


class ClaimQuery(PageQuery, ReviewerQuery):
    pass


@blueprint.operation("POST", "/<session_id>/claims", access="review", errors=[409], idempotent=True)
@blueprint.arguments(NewClaim, example={"reviewer": "day-shift", "limit": 5})
@blueprint.arguments(WhereQuery, location="query", as_kwargs=True)
@blueprint.response(201, Claimed)
@blueprint.alt_response(200, schema=Claimed, success=True, description="No row was free.")
def create_claim(body: dict[str, Any], session_id: str, where: Where) -> Any:
    """Reserve the top rows until they are labelled, released or expired"""
    reviewer, where = claimant(body.get("reviewer")), [*where, *body.get("where", ())]
    queue = services().claims.claim(
        session_id, reviewer, body["limit"], body["ttl_seconds"], request_key(), where
    )
    return queue, 201 if queue.items else 200


@blueprint.operation("GET", "/<session_id>/claims", access="read", errors=[409])
@blueprint.arguments(ClaimQuery, location="query", as_kwargs=True)
@blueprint.response(200, page_of(Claim))
def list_claims(session_id: str, limit: int, offset: int, reviewer: str | None = None) -> Any:
    """List the claims that are held"""
    return paged(services().claims.held(session_id, reviewer), limit, offset)


@blueprint.operation("DELETE", "/<session_id>/claims/<text:row_id>", access="review", errors=[409])
@blueprint.arguments(ReviewerQuery, location="query", as_kwargs=True)
@blueprint.response(204)
def release_claim(session_id: str, row_id: str, reviewer: str | None = None) -> None:
    """Release a row; with `reviewer`, only if that reviewer holds it"""
    services().claims.release(session_id, row_id, reviewer)
