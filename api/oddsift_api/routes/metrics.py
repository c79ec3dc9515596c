"""Prometheus metrics."""

import os
from collections import Counter as Tally
from collections.abc import Iterator

from flask import Response
from prometheus_client import CollectorRegistry, generate_latest, multiprocess
from prometheus_client.core import GaugeMetricFamily, Metric

from oddsift_api.errors import StoreUnavailableError
from oddsift_api.http.blueprint import Blueprint, services
from oddsift_api.http.observation import DURATIONS
from oddsift_core.review.labels import LABELS

blueprint = Blueprint("metrics", __name__, description=__doc__)
_METRICS = {
    200: {
        "description": "Prometheus text.",
        "content": {"text/plain": {"schema": {"type": "string"}}},
    }
}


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
        registry.register(DURATIONS)
    registry.register(_Stored())
    return Response(
        generate_latest(registry), content_type="text/plain; version=0.0.4; charset=utf-8"
    )
