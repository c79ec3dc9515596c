"""Webhooks: labels that arrive from a ticketing system."""

from typing import Any

import marshmallow as ma
from flask import request
from marshmallow import fields, validate
from msgspec.structs import asdict

from oddsift_api.http.blueprint import Blueprint, located, request_key, services
from oddsift_api.http.fields import PageQuery, about, choice, page_of
from oddsift_api.services.pages import paged
from oddsift_api.services.webhooks.events import paths_of
from oddsift_api.services.webhooks.presets import PATHS, PRESETS
from oddsift_api.store.records import WebhookInfo
from oddsift_core.review.labels import LABELS

blueprint = Blueprint("webhooks", __name__, url_prefix="/v1", description=__doc__)
_ALL, _ONE = "/sessions/<session_id>/webhooks", "/sessions/<session_id>/webhooks/<webhook_id>"
_EVENT = {"required": True, "content": {"application/json": {"schema": {"type": "object"}}}}

Paths = ma.Schema.from_dict(
    {
        name: fields.String(validate=validate.Length(1, 1000), metadata=about(description))
        for name, description in PATHS.items()
    },
    name="Paths",
)


class WebhookChange(ma.Schema):
    secret = fields.String(
        validate=validate.Regexp(
            r"^[ -~]{8,500}$(?!\n)", error="Must be 8 to 500 ASCII characters."
        ),
        metadata=about("For a sender that makes its own. Otherwise one is made."),
    )
    labels = fields.Dict(
        keys=fields.String(),
        values=choice(LABELS),
        metadata=about("Your team's words for verdicts.", {"Won't Do": "false_positive"}),
    )
    paths = fields.Nested(Paths, metadata=about("JMESPath expressions that replace the preset's."))


class NewWebhook(WebhookChange):
    preset = choice(PRESETS, required=True)


class Webhook(ma.Schema):
    id = fields.String(required=True, metadata=about(example="wh_41c7a0d95e3b2f68"))
    session_id = fields.String(required=True)
    created_at = fields.DateTime(required=True)
    preset = choice(PRESETS, required=True)
    path = fields.String(
        required=True, metadata=about("Where to send events.", "/v1/webhooks/wh_41c7a0d95e3b2f68")
    )
    labels = fields.Dict(keys=fields.String(), values=choice(LABELS), required=True)
    paths = fields.Nested(Paths, required=True)


class CreatedWebhook(Webhook):
    secret = fields.String(
        required=True, allow_none=True, metadata=about("Shown only here, and only if made here.")
    )


class Delivery(ma.Schema):
    received_at = fields.DateTime(required=True)
    delivery_id = fields.String(required=True, allow_none=True)
    outcome = choice(["recorded", "unchanged", "superseded", "repeat", "ignored"], required=True)
    detail = fields.String(required=True, metadata=about(example="It holds no verdict."))
    row_id = fields.String(required=True, allow_none=True)
    label = fields.String(required=True, allow_none=True)
    ticket = fields.String(required=True, allow_none=True)


def _described(webhook: WebhookInfo, secret: str | None = None) -> dict[str, Any]:
    return asdict(webhook) | {
        "path": f"/v1/webhooks/{webhook.id}",
        "paths": paths_of(webhook),
        "secret": secret,
    }


@blueprint.operation("POST", _ALL, access="admin", idempotent=True)
@blueprint.arguments(NewWebhook, example={"preset": "github"})
@blueprint.response(201, CreatedWebhook)
def create_webhook(body: dict[str, Any], session_id: str) -> Any:
    """Let a ticketing system label this session's rows"""
    webhook, secret = services().webhooks.create(session_id, request_key(), **body)
    location = f"/v1/sessions/{webhook.session_id}/webhooks/{webhook.id}"
    return _described(webhook, secret), located(location)


@blueprint.operation("GET", _ALL, access="read")
@blueprint.arguments(PageQuery, location="query", as_kwargs=True)
@blueprint.response(200, page_of(Webhook))
def list_webhooks(session_id: str, limit: int, offset: int) -> Any:
    """List a session's webhooks"""
    return paged(list(map(_described, services().webhooks.of_session(session_id))), limit, offset)


@blueprint.operation("GET", _ONE, access="read")
@blueprint.response(200, Webhook)
def get_webhook(session_id: str, webhook_id: str) -> Any:
    """Read a webhook"""
    return _described(services().webhooks.get(session_id, webhook_id))


@blueprint.operation("PATCH", _ONE, access="admin")
@blueprint.arguments(WebhookChange, example={"labels": {"Done": "true_positive"}})
@blueprint.response(200, Webhook)
def change_webhook(body: dict[str, Any], session_id: str, webhook_id: str) -> Any:
    """Replace a webhook's secret, words or paths"""
    return _described(services().webhooks.change(session_id, webhook_id, **body))


@blueprint.operation("DELETE", _ONE, access="admin")
@blueprint.response(204)
def delete_webhook(session_id: str, webhook_id: str) -> None:
    """Delete a webhook; its labels stay"""
    services().webhooks.delete(session_id, webhook_id)


@blueprint.operation("GET", f"{_ONE}/deliveries", access="read")
@blueprint.arguments(PageQuery, location="query", as_kwargs=True)
@blueprint.response(200, page_of(Delivery))
def list_deliveries(session_id: str, webhook_id: str, limit: int, offset: int) -> Any:
    """See what became of each event, newest first"""
    return services().webhooks.deliveries(session_id, webhook_id, limit, offset)


@blueprint.operation("POST", "/webhooks/<webhook_id>", access="public", errors=[401, 409, 503])
@blueprint.doc(requestBody=_EVENT)
@blueprint.response(200, Delivery)
def receive_event(webhook_id: str) -> Any:
    """Take in a sender's event, which carries a signature and no API key"""
    return services().webhooks.receive(webhook_id, request.headers.get, request.get_data())
