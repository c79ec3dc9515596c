"""Health checks."""

from typing import Any

import marshmallow as ma

from oddsift_api.http.blueprint import Blueprint, services
from oddsift_api.http.fields import choice

blueprint = Blueprint("health", __name__, description=__doc__)


class Health(ma.Schema):
    status = choice(["ok"], required=True)


@blueprint.operation("GET", "/healthz", access="public")
@blueprint.response(200, Health)
def check_alive() -> Any:
    """Is the process alive?"""
    return {"status": "ok"}


@blueprint.operation("GET", "/readyz", access="public", errors=[503])
@blueprint.response(200, Health)
def check_ready() -> Any:
    """Does the store answer?"""
    services().store.check()
    return {"status": "ok"}
