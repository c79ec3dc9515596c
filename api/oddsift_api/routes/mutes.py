"""Mutes: rows that are never served or alerted."""

from datetime import UTC
from typing import Any

import marshmallow as ma
from marshmallow import fields

from oddsift_api.http.blueprint import Blueprint, located, services, signed_caller
from oddsift_api.http.fields import PageQuery, about, page_of, text
from oddsift_api.routes.where import conditions
from oddsift_api.services.pages import paged

blueprint = Blueprint("mutes", __name__, url_prefix="/v1/sessions", description=__doc__)
_EXAMPLE = {"where": [{"column": "temp", "op": "gt", "value": 60}]}


class NewMute(ma.Schema):
    where = conditions("Rows that meet all of these are muted.", required=True)
    until = fields.AwareDateTime(
        default_timezone=UTC, allow_none=True, metadata=about("For good by default.")
    )
    note = text(1_000)


class Mute(NewMute):
    id = fields.String(required=True, metadata=about(example="mute_41c7a0d95e3b2f68"))
    created_at = fields.DateTime(required=True)
    created_by = fields.String(
        required=True, allow_none=True, metadata=about("The API key's name.")
    )
    row_count = fields.Integer(required=True, metadata=about("Rows that it matches now.", 40))


@blueprint.operation("POST", "/<session_id>/mutes", access="review", errors=[409], idempotent=True)
@blueprint.arguments(NewMute, example=_EXAMPLE)
@blueprint.response(201, Mute)
def create_mute(body: dict[str, Any], session_id: str) -> Any:
    """Stop serving and alerting on the rows that meet some conditions"""
    mute = services().mutes.create(session_id, signed_caller(), **body)
    return mute, located(f"/v1/sessions/{session_id}/mutes/{mute.id}")


@blueprint.operation("GET", "/<session_id>/mutes", access="read")
@blueprint.arguments(PageQuery, location="query", as_kwargs=True)
@blueprint.response(200, page_of(Mute))
def list_mutes(session_id: str, limit: int, offset: int) -> Any:
    """List the mutes in force, oldest first"""
    return paged(services().mutes.in_force(session_id), limit, offset)


@blueprint.operation("GET", "/<session_id>/mutes/<mute_id>", access="read")
@blueprint.response(200, Mute)
def get_mute(session_id: str, mute_id: str) -> Any:
    """Read a mute"""
    return services().mutes.get(session_id, mute_id)


@blueprint.operation("DELETE", "/<session_id>/mutes/<mute_id>", access="review")
@blueprint.response(204)
def delete_mute(session_id: str, mute_id: str) -> None:
    """End a mute; its rows join the queue again"""
    services().mutes.delete(session_id, mute_id)
