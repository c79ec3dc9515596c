"""The queue: the rows to look at next."""

from typing import Any

import marshmallow as ma
from marshmallow import fields

from oddsift_api.routes.blueprint import Blueprint, services
from oddsift_api.routes.fields import MOST_ITEMS, Row, about, choice, integer
from oddsift_api.services.serving import MOST_LISTED_IDS, next_rows

blueprint = Blueprint("queue", __name__, url_prefix="/v1/sessions", description=__doc__)
STATES = ["open", "exhausted", "budget_spent", "all_claimed"]


class Item(Row):
    score = fields.Float(required=True, metadata=about("Higher is more anomalous.", 0.71))
    row_count = fields.Integer(required=True, metadata=about("Rows that its label covers.", 1))
    row_ids = fields.List(
        fields.String(), required=True, metadata=about(f"The first {MOST_LISTED_IDS}.", ["17"])
    )


class Queue(ma.Schema):
    state = choice(STATES, required=True)
    version = fields.Integer(required=True, metadata=about(example=11))
    items = fields.List(fields.Nested(Item), required=True)


class NextQuery(ma.Schema):
    limit = integer(1, MOST_ITEMS, strict=False, load_default=1)


@blueprint.operation("GET", "/<session_id>/next", access="read", errors=[409])
@blueprint.arguments(NextQuery, location="query", as_kwargs=True)
@blueprint.response(200, Queue)
def get_next(session_id: str, limit: int) -> Any:
    """Get the most anomalous rows that have no label"""
    with services().live.open(session_id) as live:
        return next_rows(live, limit)
