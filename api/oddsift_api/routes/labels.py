"""Labels: what reviewers say of rows."""

from typing import Any

import marshmallow as ma
from flask import g
from marshmallow import fields

from oddsift_api.routes.blueprint import Blueprint, request_key, services
from oddsift_api.routes.fields import RowId, about, choice, text
from oddsift_api.routes.queue import STATES, Item
from oddsift_api.services.labelling import Verdict
from oddsift_core.labels import LABELS

blueprint = Blueprint("labels", __name__, url_prefix="/v1/sessions", description=__doc__)


class NewLabel(ma.Schema):
    row_id = RowId(required=True)
    label = choice(LABELS, "A skip sets the row aside and teaches nothing.", required=True)
    reviewer = text(200, "The API key's name by default.")
    note = text(10_000)
    reference = text(500, "Such as a ticket's number.")


class Progress(ma.Schema):
    version = fields.Integer(required=True, metadata=about(example=12))
    state = choice(STATES, required=True)
    next = fields.Nested(Item, required=True, allow_none=True, metadata=about("The new top row."))


class LabelReply(Progress):
    row_id = fields.String(required=True, metadata=about(example="17"))
    label = choice(LABELS, required=True)


@blueprint.operation("POST", "/<session_id>/labels", access="review", errors=[409], idempotent=True)
@blueprint.arguments(NewLabel, example={"row_id": "17", "label": "true_positive"})
@blueprint.response(201, LabelReply, description="Stored and learned.")
@blueprint.alt_response(200, schema=LabelReply, success=True, description="It had that label.")
def create_label(body: dict[str, Any], session_id: str) -> Any:
    """Label a row, or correct its label, and get the next row"""
    verdict = Verdict(**body | {"reviewer": body.get("reviewer") or g.get("key_name")})
    reply = services().labelling.record(session_id, [verdict], request_key())
    status = 201 if reply["outcomes"] == ["recorded"] else 200
    return reply | {"row_id": verdict.row_id, "label": verdict.label}, status
