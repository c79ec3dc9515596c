"""Sessions: one review of one dataset."""

from typing import Any, get_args

import marshmallow as ma
from marshmallow import fields

from oddsift_api.http.blueprint import Blueprint, located, request_key, services
from oddsift_api.http.fields import Flag, Number, PageQuery, about, choice, integer, page_of, text
from oddsift_api.http.guard import require_role
from oddsift_core.detectors import AUTO, DETECTORS
from oddsift_core.review.loop import Order
from oddsift_core.strategies import DEFAULT_STRATEGY, STRATEGIES

blueprint = Blueprint("sessions", __name__, url_prefix="/v1/sessions", description=__doc__)


def _strategy_options() -> dict[str, Any]:
    """Make a field of each option that a strategy declares. The core checks their ranges."""
    uses: dict[str, list[str]] = {}
    whole = set()
    for strategy_name, strategy in STRATEGIES.items():
        for name, option in strategy.OPTIONS.items():
            uses.setdefault(name, []).append(
                f"For `{strategy_name}`: {option.description} From {option.minimum} to "
                f"{option.maximum}; {option.default} by default."
            )
            if isinstance(option.default, int):
                whole.add(name)
    return {
        name: fields.Integer(strict=True, metadata=metadata)
        if name in whole
        else Number(metadata=metadata)
        for name, metadata in ((name, about(" ".join(texts))) for name, texts in uses.items())
    }


class SessionChange(ma.Schema):
    name = text(200)
    order = choice(
        get_args(Order),
        "`likeliest`, the default, serves the likeliest anomaly. `varied` serves the likeliest "
        "of a "
        "kind that is not yet confirmed.",
    )
    budget = integer(1, 2**31, "Stop serving after this many verdicts.", allow_none=True)


class NewSession(SessionChange):
    class Meta:
        include = _strategy_options()

    dataset_id = fields.String(required=True)
    strategy = choice(STRATEGIES, "How to learn from labels.", load_default=DEFAULT_STRATEGY)
    detector = choice(
        [AUTO, *DETECTORS],
        "The score before any label. `auto` takes time-series for readings, and else the forest.",
        load_default=AUTO,
    )
    score_column = fields.String(metadata=about("Your own score, higher for an anomaly."))
    seed = integer(0, 2**32 - 1, "The same data, seed and labels give the same order.")
    group_duplicates = Flag(
        load_default=True, metadata=about("Serve identical rows once, under one label.")
    )
    ignore = fields.List(
        fields.String(), metadata=about("Columns that this session does not score.")
    )
    label_column = fields.String(metadata=about("Start from the labels in it. It is not scored."))
    positive_values = fields.List(
        fields.String(),
        metadata=about("That column's words for an anomaly, if not the usual ones."),
    )
    from_session = fields.String(
        metadata=about("Start from what that session learned, on this dataset or a similar one.")
    )


class Counts(ma.Schema):
    true_positive = fields.Integer(required=True, metadata=about(example=7))
    false_positive = fields.Integer(required=True, metadata=about(example=4))
    skip = fields.Integer(required=True, metadata=about(example=0))


class Build(ma.Schema):
    status = choice(["building", "ready", "failed"], required=True)
    progress = fields.Float(required=True, metadata=about("Of the build, from 0 to 1.", 1))
    error = fields.String(required=True, allow_none=True, metadata=about("Why the build failed."))


class Session(Build):
    id = fields.String(required=True, metadata=about(example="ses_9a0b6e42c7d3f815"))
    name = fields.String(required=True, allow_none=True)
    dataset_id = fields.String(required=True, metadata=about(example="ds_5f1c0d7be2a94c31"))
    created_at = fields.DateTime(required=True)
    fitted_rows = fields.Integer(required=True, metadata=about("The model was fitted on these."))
    rebuild = fields.Nested(Build, required=True, allow_none=True)
    strategy = fields.String(required=True, metadata=about(example=DEFAULT_STRATEGY))
    detector = fields.String(required=True, metadata=about(example="isolation-forest"))
    score_column = fields.String(required=True, allow_none=True)
    seed = fields.Integer(required=True)
    group_duplicates = fields.Boolean(required=True)
    options = fields.Dict(required=True, metadata=about("The strategy's, defaults included."))
    ignore = fields.List(fields.String(), required=True)
    budget = fields.Integer(required=True, allow_none=True)
    order = choice(get_args(Order), required=True)
    examples = fields.Integer(required=True, metadata=about("Learned from other datasets.", 0))
    version = fields.Integer(required=True, metadata=about("Changes to labels so far.", 11))
    counts = fields.Nested(Counts, required=True)


class SessionQuery(PageQuery):
    dataset_id = fields.String(metadata=about("Only this dataset's."))


@blueprint.operation("POST", "", access="admin", errors=[404], idempotent=True)
@blueprint.arguments(NewSession, example={"dataset_id": "ds_5f1c0d7be2a94c31"})
@blueprint.response(201, Session, description="Ready to review.")
@blueprint.alt_response(202, schema=Session, success=True, description="Still building.")
def create_session(body: dict[str, Any]) -> Any:
    """Start a session"""
    session = services().sessions.create(**body, request_key=request_key())
    status = 202 if session.status == "building" else 201
    return session, status, located(f"/v1/sessions/{session.id}")


@blueprint.operation("GET", "", access="read")
@blueprint.arguments(SessionQuery, location="query", as_kwargs=True)
@blueprint.response(200, page_of(Session))
def list_sessions(limit: int, offset: int, dataset_id: str | None = None) -> Any:
    """List sessions, oldest first"""
    return services().sessions.page(limit, offset, dataset_id)


@blueprint.operation("GET", "/<session_id>", access="read")
@blueprint.response(200, Session)
def get_session(session_id: str) -> Any:
    """Read a session"""
    return services().sessions.get(session_id)


@blueprint.operation("PATCH", "/<session_id>", access="review")
@blueprint.arguments(SessionChange, example={"order": "varied"})
@blueprint.response(200, Session)
def change_session(body: dict[str, Any], session_id: str) -> Any:
    """Switch a session's order or rename it; an admin may also change its budget"""
    if "budget" in body:
        require_role("admin")
    return services().sessions.change(session_id, **body)


@blueprint.operation("POST", "/<session_id>/rebuild", access="admin")
@blueprint.response(200, Session, description="Rebuilt, or there were no new rows.")
@blueprint.alt_response(
    202, schema=Session, success=True, description="The old model still serves."
)
def rebuild_session(session_id: str) -> Any:
    """Fit the model again on all rows, and replay the labels"""
    session = services().sessions.rebuild(session_id)
    return session, 202 if session.is_building else 200


@blueprint.operation("DELETE", "/<session_id>", access="admin")
@blueprint.response(204)
def delete_session(session_id: str) -> None:
    """Delete a session and its labels"""
    services().sessions.delete(session_id)
