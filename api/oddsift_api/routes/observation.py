"""Request ids, the request log and Prometheus metrics."""

import logging
import os
import re
import time
from collections import Counter as Tally
from collections.abc import Iterator

from flask import Flask, Response, g, request
from prometheus_client import CollectorRegistry, Histogram, generate_latest, multiprocess
from prometheus_client.core import GaugeMetricFamily, Metric

from oddsift_api import logs
from oddsift_api.errors import StoreUnavailableError
from oddsift_api.routes.blueprint import Blueprint, services
from oddsift_api.store.base import new_token
from oddsift_core.labels import LABELS

blueprint = Blueprint("metrics", __name__, description="Prometheus metrics.")
log = logging.getLogger(__name__)
_METRICS = {
    200: {
        "description": "Prometheus text.",
        "content": {"text/plain": {"schema": {"type": "string"}}},
    }
}
_SAFE_ID = re.compile(r"[\w.:-]{1,100}", re.ASCII)
_QUIET = {"check_alive", "check_ready", "get_metrics"}
_durations = Histogram(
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
    _durations.labels(operation, status).observe(seconds)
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


class _Stored:
    """Read from the store, so every worker and every host reports the same."""

    def collect(self) -> Iterator[Metric]:
        records = services().records
        try:
            datasets, sessions, models = (
                records.datasets.all(),
                records.sessions.all(),
                records.models.all(),
            )
        except StoreUnavailableError:
            yield GaugeMetricFamily("oddsift_store_up", "Whether the store answers.", 0)
            return
        yield GaugeMetricFamily("oddsift_store_up", "Whether the store answers.", 1)
        yield GaugeMetricFamily("oddsift_datasets", "Datasets.", len(datasets))
        yield GaugeMetricFamily(
            "oddsift_rows", "Rows in all datasets.", sum(each.rows for each in datasets)
        )
        yield GaugeMetricFamily("oddsift_sessions", "Sessions.", len(sessions))
        yield GaugeMetricFamily(
            "oddsift_model_bytes", "Built models' size.", sum(each.model_bytes for each in models)
        )
        labels = GaugeMetricFamily("oddsift_labels", "Labels in force.", labels=["label"])
        for label in LABELS:
            labels.add_metric([label], sum(each.counts.get(label, 0) for each in sessions))
        yield labels
        statuses = Tally(each.status for each in models)
        by_status = GaugeMetricFamily("oddsift_models", "Models.", labels=["status"])
        for status in ("queued", "building", "ready", "failed"):
            by_status.add_metric([status], statuses[status])
        yield by_status


@blueprint.operation("GET", "/metrics", access="read")
@blueprint.doc(responses=_METRICS)
def get_metrics() -> Response:
    """Read this server's request metrics, summed over its workers, and the store's totals"""
    registry = CollectorRegistry()
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        multiprocess.MultiProcessCollector(registry)
    else:
        registry.register(_durations)
    registry.register(_Stored())
    return Response(
        generate_latest(registry), content_type="text/plain; version=0.0.4; charset=utf-8"
    )
