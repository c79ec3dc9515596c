"""The Flask application. Run as a module, this prints the OpenAPI document."""

import json
import sys
from typing import Any

import msgspec
from flask import Flask, Response
from flask.json.provider import JSONProvider

from oddsift_api.http import problems
from oddsift_api.http.guard import guard
from oddsift_api.http.observation import observe
from oddsift_api.http.spec import Api
from oddsift_api.logs import configure_logs
from oddsift_api.routes import RESOURCES, pages
from oddsift_api.services import Services
from oddsift_api.settings import Settings
from oddsift_core.errors import OddsiftError

_MOST_JSON_BYTES = 32 * 2**20
_SAFE_HEADERS = {
    # Swagger UI and the charts set styles inline. Scripts come only from this server.
    "Content-Security-Policy": "default-src 'self'; script-src 'self'; object-src 'none'; "
    "style-src 'self' 'unsafe-inline'; img-src 'self' data:; base-uri 'none'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


def create_app(services: Services | None = None, *, keyless_on_loopback: bool = False) -> Flask:
    """Only `oddsift serve` knows that it is bound to loopback, so any other host needs a key."""
    if services is None:
        services = Services(Settings.from_environment())
        configure_logs(services.settings.log_level)
        if not keyless_on_loopback:
            prepare_store(services, needs_key=True)
    app = Flask(__name__, static_folder=None)
    app.json = _FastJson(app)
    app.config.update(KEYLESS_ON_LOOPBACK=keyless_on_loopback, MAX_CONTENT_LENGTH=_MOST_JSON_BYTES)
    app.extensions["oddsift"] = services
    app.extensions["oddsift_spec"] = Api(app, RESOURCES).spec.to_dict()
    app.register_blueprint(pages.blueprint)
    app.register_error_handler(OddsiftError, problems.from_error)
    observe(app)
    app.before_request(guard)
    app.after_request(_finish_headers)
    return app


def prepare_store(services: Services, *, needs_key: bool) -> None:
    """Refuse a store that is unfit, and make the first key if one is needed."""
    services.store.check()
    if needs_key and (secret := services.keys.create_first()):
        print(f"Your API key, shown only this once: {secret}", file=sys.stderr, flush=True)


def _finish_headers(response: Response) -> Response:
    response.headers.extend(_SAFE_HEADERS)
    if response.status_code == 204:
        del response.headers["Content-Type"]  # Or clients try to parse the empty body.
    return response


class _FastJson(JSONProvider):
    def dumps(self, obj: Any, **_: Any) -> str:
        return msgspec.json.encode(obj).decode()

    def loads(self, s: str | bytes, **_: Any) -> Any:
        return msgspec.json.decode(s)


if __name__ == "__main__":
    print(json.dumps(Api(Flask(__name__), RESOURCES).spec.to_dict(), indent=1, ensure_ascii=False))
