"""The API as a whole, and its OpenAPI document."""

from collections.abc import Iterable
from typing import Any

import flask_smorest
from flask import Flask
from werkzeug.routing import BaseConverter

from oddsift_api import __version__
from oddsift_api.http import problems

_DESCRIPTION = (
    "Upload a table, start a session, then get the next row and label it. "
    "The ranking learns from each label at once."
)


class _AnyText(BaseConverter):
    """A row id in a path may hold any text, slashes too."""

    regex = r"[\s\S]+"
    part_isolating = False


class Api(flask_smorest.Api):
    ERROR_SCHEMA = problems.Problem
    DEFAULT_ERROR_RESPONSE_NAME = None

    def __init__(self, app: Flask, blueprints: Iterable[flask_smorest.Blueprint]) -> None:
        app.config["ETAG_DISABLED"] = True
        app.url_map.merge_slashes = False
        app.url_map.converters["text"] = _AnyText
        about = {
            "title": "oddsift",
            "version": __version__,
            "openapi_version": "3.1.0",
            "info": {"description": _DESCRIPTION},
            "security": [{"key": []}],
        }
        super().__init__(app, spec_kwargs=about)
        self.spec.components.security_scheme("key", {"type": "http", "scheme": "bearer"})
        for blueprint in blueprints:
            self.register_blueprint(blueprint)

    def handle_http_exception(self, error: Any) -> Any:
        return problems.from_http_exception(error)

    def _register_responses(self) -> None:
        """Document the errors, and only them, as problem+json."""
        self.DEFAULT_RESPONSE_CONTENT_TYPE = problems.MEDIA_TYPE
        super()._register_responses()
        del self.DEFAULT_RESPONSE_CONTENT_TYPE
