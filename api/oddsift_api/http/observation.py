"""Request ids, the request log and the time that requests take."""

import logging
import re
import time

from flask import Flask, Response, g, request
from prometheus_client import Histogram

from oddsift_api import logs
from oddsift_api.store.base import new_token

log = logging.getLogger(__name__)
_SAFE_ID = re.compile(r"[\w.:-]{1,100}", re.ASCII)
_QUIET = {"check_alive", "check_ready", "get_metrics"}
DURATIONS = Histogram(
    "oddsift_request_seconds",
    "Time to answer a request.",
    ["operation", "status"],
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.5, 2.5, 10),
    registry=None,
)


def observe(app: Flask) -> None:
    app.before_request(_begin)
    app.after_request(_end)


def _begin() -> None:
    sent = request.environ.get("HTTP_X_REQUEST_ID", "")
    logs.request_id.set(sent if _SAFE_ID.fullmatch(sent) else new_token())
    g.began = time.perf_counter()


def _end(response: Response) -> Response:
    """Neither headers nor bodies nor queries are logged, so no secret can be."""
    seconds, status = time.perf_counter() - g.began, response.status_code
    operation = (request.endpoint or "unknown").rpartition(".")[2]
    DURATIONS.labels(operation, status).observe(seconds)
    response.headers.add("X-Request-Id", logs.request_id.get() or "")
    level = (
        logging.WARNING if status >= 500 else logging.DEBUG if operation in _QUIET else logging.INFO
    )
    if log.isEnabledFor(level):
        fields = {
            "method": request.method,
            "path": request.path,
            "status": status,
            "milliseconds": round(1000 * seconds, 2),
            "key": g.get("key_name"),
            "problem": g.get("problem"),
        }
        log.log(level, operation, extra={"fields": fields})
    return response
