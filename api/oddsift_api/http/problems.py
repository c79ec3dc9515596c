"""Every error as application/problem+json (RFC 9457), with its status decided here alone."""

from http import HTTPStatus

import marshmallow as ma
from flask import Response, g, jsonify, request
from marshmallow import fields
from werkzeug.exceptions import HTTPException

from oddsift_api import errors
from oddsift_api.http.fields import about
from oddsift_core.errors import ConflictError, InvalidInputError, OddsiftError, TooLargeError

MEDIA_TYPE = "application/problem+json"
_RETRY = {"Retry-After": "1"}
_REPLIES: dict[type, tuple[int, dict[str, str]]] = {
    errors.BadRequestError: (400, {}),
    errors.UnauthorizedError: (401, {"WWW-Authenticate": "Bearer"}),
    errors.ForbiddenError: (403, {}),
    errors.NotFoundError: (404, {}),
    ConflictError: (409, {}),
    errors.BuildingError: (409, _RETRY),
    TooLargeError: (413, {}),
    InvalidInputError: (422, {}),
    OddsiftError: (500, {}),
    errors.StoreUnavailableError: (503, _RETRY),
    errors.StoreFullError: (507, {}),
}


class Problem(ma.Schema):
    type = fields.String(required=True, metadata=about(example="about:blank"))
    title = fields.String(required=True, metadata=about(example="Not Found"))
    status = fields.Integer(required=True, metadata=about(example=404))
    detail = fields.String(
        required=True,
        metadata=about("The cause and the cure.", "There is no session 'ses_1'. Check the id."),
    )


def from_error(error: OddsiftError) -> Response:
    status, headers = next(_REPLIES[kind] for kind in type(error).__mro__ if kind in _REPLIES)
    g.problem = str(error) if status >= 500 else None  # For the log. A 4xx may quote user data.
    return _problem(status, str(error), headers)


def from_http_exception(error: HTTPException) -> Response:
    status = error.code or 500
    headers = {name: value for name, value in error.get_headers() if name != "Content-Type"}
    details = {
        404: f"There is nothing at {request.path}. /docs lists every path.",
        405: f"{request.method} is not allowed here. Use one of {headers.get('Allow')}.",
        413: f"The body is over the limit of {request.max_content_length} bytes. Send less.",
        500: "The server met an unexpected error. Its log has the cause.",
    }
    return _problem(status, details.get(status, error.description or ""), headers)


def body_of(status: int, detail: str) -> dict[str, str | int]:
    title = HTTPStatus(status).phrase
    return {"type": "about:blank", "title": title, "status": status, "detail": detail}


def _problem(status: int, detail: str, headers: dict[str, str]) -> Response:
    response = jsonify(body_of(status, detail))
    response.status_code, response.content_type = status, MEDIA_TYPE
    response.headers.update(headers)
    return response
