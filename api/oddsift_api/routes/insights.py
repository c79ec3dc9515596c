"""Insights: scoring new rows, drift, and what a session has learned."""

from typing import Any

import marshmallow as ma
from flask import jsonify
from marshmallow import fields, validate

from oddsift_api.http.blueprint import Blueprint, services
from oddsift_api.http.fields import PageQuery, about, choice, page_of
from oddsift_api.routes.items import Scored
from oddsift_api.routes.where import Described
from oddsift_api.services.pages import paged

blueprint = Blueprint("insights", __name__, url_prefix="/v1/sessions", description=__doc__)
_MOST_ROWS = 10_000


class NewRows(ma.Schema):
    rows = fields.List(fields.Dict(), required=True, validate=validate.Length(1, _MOST_ROWS))


class Scores(ma.Schema):
    version = fields.Integer(required=True)
    items = fields.List(fields.Nested(Scored), required=True, metadata=about("In the rows' order."))


class MovedColumn(ma.Schema):
    name = fields.String(required=True, metadata=about(example="water_temp"))
    distance = fields.Float(required=True, metadata=about("Kolmogorov's, from 0 to 1.", 0.42))


class Drift(ma.Schema):
    drifted = fields.Boolean(required=True)
    summary = fields.String(required=True)
    fitted_rows = fields.Integer(required=True)
    new_rows = fields.Integer(required=True, metadata=about("Appended since the model was fitted."))
    compared_rows = fields.Integer(required=True, metadata=about("The newest of those."))
    columns = fields.List(fields.Nested(MovedColumn), required=True)


class Rule(Described):
    effect = choice(["favoured", "suppressed"], required=True)
    text = fields.String(
        required=True, metadata=about(example="water_temp above 62: 6 of 6 were false positives")
    )
    true_positives = fields.Integer(required=True, metadata=about("Labels that it covers."))
    false_positives = fields.Integer(required=True)


@blueprint.operation("POST", "/<session_id>/score", access="read", errors=[409])
@blueprint.arguments(NewRows, as_kwargs=True, example={"rows": [{"temp": 66.2, "power": 3.9}]})
@blueprint.response(200, Scores)
def score_rows(session_id: str, rows: list[dict[str, Any]]) -> Any:
    """Score rows without storing them"""
    return jsonify(services().insights.score(session_id, rows))


@blueprint.operation("GET", "/<session_id>/drift", access="read", errors=[409])
@blueprint.response(200, Drift)
def get_drift(session_id: str) -> Any:
    """See whether appended rows still resemble the fitted ones"""
    return services().insights.drift(session_id)


@blueprint.operation("GET", "/<session_id>/rules", access="read", errors=[409])
@blueprint.arguments(PageQuery, location="query", as_kwargs=True)
@blueprint.response(200, page_of(Rule))
def list_rules(session_id: str, limit: int, offset: int) -> Any:
    """List the regions that the session favours and suppresses"""
    return paged(services().insights.rules(session_id), limit, offset)
