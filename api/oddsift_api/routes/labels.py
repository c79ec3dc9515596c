"""Labels: what reviewers say of rows."""

from datetime import UTC
from typing import Any, get_args

import marshmallow as ma
from flask import jsonify
from marshmallow import fields, validate
from msgspec.structs import asdict

from oddsift_api.http.blueprint import (
    Blueprint,
    OptionalBody,
    caller,
    services,
    signed_caller,
)
from oddsift_api.http.fields import PageQuery, RowId, about, choice, page_of, text
from oddsift_api.routes.items import STATES, Item
from oddsift_api.routes.where import WhereQuery
from oddsift_api.services.review.labelling import Caller
from oddsift_api.services.sessions.known_labels import MOST_LABELS
from oddsift_core.review.labels import LABELS
from oddsift_core.review.log import Source
from oddsift_core.review.verdicts import Outcome, Verdict
from oddsift_core.tables.where import Where

blueprint = Blueprint("labels", __name__, url_prefix="/v1/sessions", description=__doc__)


class NewLabel(ma.Schema):
    row_id = RowId(required=True)
    label = choice(LABELS, "A skip sets the row aside and teaches nothing.", required=True)
    expected = choice(
        LABELS,
        "The label that you believe the row has, or null for none. Any other is a 409.",
        allow_none=True,
    )
    reviewer = text(200, "The API key's name by default.")
    note = text(10_000)
    reference = text(500, "Such as a ticket's number.")
    decided_at = fields.AwareDateTime(
        default_timezone=UTC,
        metadata=about(
            "For a verdict that arrives late. One decided later stands. A future time is now."
        ),
    )


class NewLabels(ma.Schema):
    labels = fields.Nested(
        NewLabel, many=True, required=True, validate=validate.Length(1, MOST_LABELS)
    )


class Undo(OptionalBody):
    reviewer = text(200, "Whose last decision to take back. The API key's name by default.")


class Progress(ma.Schema):
    version = fields.Integer(required=True, metadata=about(example=12))
    state = choice([*STATES, "building"], required=True)
    next = fields.Nested(Item, required=True, allow_none=True, metadata=about("The new top row."))


class Labelled(Progress):
    lookalikes_kept = fields.Integer(
        required=True,
        metadata=about("Rows that keep, in bulk, the verdict that this call changed.", 0),
    )


class LabelReply(Labelled):
    row_id = fields.String(required=True, metadata=about(example="17"))
    label = choice(LABELS, required=True)
    outcome = choice(get_args(Outcome), required=True)
    replaced = choice(LABELS, "The other label that the row had.", required=True, allow_none=True)
    replaced_reviewer = fields.String(
        required=True, allow_none=True, metadata=about("Who gave it.")
    )


class RowLabel(ma.Schema):
    row_id = fields.String(required=True, metadata=about(example="17"))
    label = choice(LABELS, required=True, allow_none=True)
    reviewer = fields.String(required=True, allow_none=True)


class UndoReply(Progress):
    restored = fields.List(
        fields.Nested(RowLabel), required=True, metadata=about("Each row, with its earlier label.")
    )
    kept = fields.List(
        fields.Nested(RowLabel), required=True, metadata=about("Changed by others since, and left.")
    )


class BatchReply(Labelled):
    recorded = fields.Integer(required=True, metadata=about("Labels that were new or corrected."))
    replaced = fields.Integer(required=True, metadata=about("Those of them that were corrected."))
    unchanged = fields.Integer(required=True)
    superseded = fields.Integer(required=True, metadata=about("Older than its verdict, or a skip."))


class Label(ma.Schema):
    row_id = fields.String(required=True, metadata=about(example="17"))
    label = choice(LABELS, required=True)
    reviewer = fields.String(required=True, allow_none=True)
    note = fields.String(required=True, allow_none=True)
    reference = fields.String(required=True, allow_none=True)
    source = choice(get_args(Source), required=True)
    recorded_at = fields.DateTime(required=True)
    decided_at = fields.DateTime(required=True, allow_none=True)
    lookalike_of = fields.String(
        required=True, allow_none=True, metadata=about("If it was given in bulk, with that row.")
    )
    row_count = fields.Integer(required=True, metadata=about("Rows that it covers.", 1))
    row_ids = fields.List(fields.String(), required=True, metadata=about("The first 100.", ["17"]))


class LabelInForce(Label):
    values = fields.Dict(required=True, allow_none=True, metadata=about("If asked for."))


class Change(Label):
    version = fields.Integer(required=True, metadata=about("The version that it made.", 12))
    label = fields.String(required=True, allow_none=True, metadata=about("Null: taken back."))
    key = fields.String(required=True, allow_none=True, metadata=about("The API key's name."))
    undoes = fields.Integer(
        required=True,
        allow_none=True,
        metadata=about("For an undo, the version that it took back."),
    )


class LabelQuery(PageQuery):
    label = fields.List(choice(LABELS), load_default=list)
    values = fields.Boolean(load_default=False, metadata=about("Include each row's values."))


class HistoryQuery(PageQuery):
    row_id = fields.String()


class ReviewerQuery(ma.Schema):
    reviewer = fields.String(validate=validate.Length(max=200))


def _verdicts(bodies: list[dict[str, Any]]) -> list[Verdict]:
    name = caller()
    return [Verdict(reviewer=body.pop("reviewer", None) or name, **body) for body in bodies]


@blueprint.operation("POST", "/<session_id>/labels", access="review", errors=[409], idempotent=True)
@blueprint.arguments(NewLabel, example={"row_id": "17", "label": "true_positive"})
@blueprint.arguments(WhereQuery, location="query", as_kwargs=True)
@blueprint.response(201, LabelReply, description="Stored and learned.")
@blueprint.alt_response(200, schema=LabelReply, success=True, description="Nothing to change.")
def create_label(body: dict[str, Any], session_id: str, where: Where) -> Any:
    """Label a row, or correct its label, and get the next row"""
    [(outcome, replaced)], progress = services().labelling.record(
        session_id, _verdicts([body]), signed_caller(), where
    )
    response = jsonify(
        row_id=body["row_id"],
        label=body["label"],
        outcome=outcome,
        replaced=replaced and replaced.label,
        replaced_reviewer=replaced and replaced.reviewer,
        **asdict(progress),
    )
    response.status_code = 201 if outcome == "recorded" else 200
    return response


@blueprint.operation(
    "POST", "/<session_id>/labels/batch", access="review", errors=[409], idempotent=True
)
@blueprint.arguments(NewLabels, example={"labels": [{"row_id": "17", "label": "true_positive"}]})
@blueprint.arguments(WhereQuery, location="query", as_kwargs=True)
@blueprint.response(200, BatchReply)
def create_labels(body: dict[str, Any], session_id: str, where: Where) -> Any:
    """Label many rows, in order: all of them or none"""
    results, progress = services().labelling.record(
        session_id, _verdicts(body["labels"]), signed_caller(), where
    )
    outcomes = [result.outcome for result in results]
    counts = {outcome: outcomes.count(outcome) for outcome in get_args(Outcome)}
    return (
        asdict(progress) | counts | {"replaced": sum(bool(result.replaced) for result in results)}
    )


@blueprint.operation("POST", "/<session_id>/undo", access="review", errors=[409], idempotent=True)
@blueprint.arguments(Undo, as_kwargs=True, example={"reviewer": "day-shift"})
@blueprint.arguments(WhereQuery, location="query", as_kwargs=True)
@blueprint.response(200, UndoReply)
def undo_decision(session_id: str, where: Where, reviewer: str | None = None) -> Any:
    """Take back a reviewer's last decision, whole, and restore what it replaced"""
    return services().labelling.undo(session_id, reviewer or caller(), signed_caller(), where)


@blueprint.operation("GET", "/<session_id>/labels", access="read", errors=[409])
@blueprint.arguments(LabelQuery, location="query", as_kwargs=True)
@blueprint.response(200, page_of(LabelInForce))
def list_labels(session_id: str, label: list[str], values: bool, limit: int, offset: int) -> Any:
    """List the labels in force, oldest first"""
    return services().history.in_force(session_id, label, slice(offset, offset + limit), values)


@blueprint.operation("DELETE", "/<session_id>/labels/<text:row_id>", access="review", errors=[409])
@blueprint.arguments(ReviewerQuery, location="query", as_kwargs=True)
@blueprint.response(200, Labelled)
def delete_label(session_id: str, row_id: str, reviewer: str | None = None) -> Any:
    """Take a label back, or bring back a skipped row"""
    return services().labelling.take_back(
        session_id, row_id, reviewer or caller(), Caller(caller())
    )


@blueprint.operation("GET", "/<session_id>/history", access="read", errors=[409])
@blueprint.arguments(HistoryQuery, location="query", as_kwargs=True)
@blueprint.response(200, page_of(Change))
def list_history(session_id: str, limit: int, offset: int, row_id: str | None = None) -> Any:
    """List every change to the labels, oldest first"""
    return services().history.changes(session_id, row_id, slice(offset, offset + limit))
