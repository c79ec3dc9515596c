"""What a browser loads. Every file comes from this server, so none of it needs the internet."""

from collections.abc import Callable
from importlib.metadata import distribution
from importlib.resources import files
from pathlib import Path
from typing import Any

from flask import Blueprint, Response, current_app, jsonify, send_from_directory

blueprint = Blueprint("pages", __name__)
_WEB = Path(str(files("oddsift_api") / "web"))
_SWAGGER_UI = Path(str(files("flask_swagger_ui") / "dist"))
_PLOTLY = Path(str(distribution("plotly").locate_file("plotly/package_data")))


def _public(rule: str) -> Callable[[Any], Any]:
    def declare(view: Any) -> Any:
        view.access = "public"
        return blueprint.get(rule)(view)

    return declare


@_public("/")
def review_page() -> Response:
    return send_from_directory(_WEB, "index.html")


@_public("/static/plotly.js")
def plotly_script() -> Response:
    return send_from_directory(_PLOTLY, "plotly.min.js")


@_public("/openapi.json")
def openapi() -> Response:
    return jsonify(current_app.extensions["oddsift_spec"])


@_public("/docs")
def docs() -> Response:
    return send_from_directory(_WEB, "docs.html")


@_public("/static/swagger-ui/<name>")
def swagger_ui_file(name: str) -> Response:
    return send_from_directory(_SWAGGER_UI, name)


@_public("/static/<path:name>")
def web_file(name: str) -> Response:
    return send_from_directory(_WEB, name)
